// What every C entry point needs: its handles, and the ways across the boundary for errors, structs and text.
#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>

#include "base/error.hpp"
#include "clconv/clconv.h"
#include "problem/problem.hpp"

namespace clconv::core {
class Engine;
struct PlanOptions;
}  // namespace clconv::core

struct clconv_problem {
  clconv::core::Problem problem;
};

struct clconv_engine {
  std::shared_ptr<clconv::core::Engine> engine;
};

namespace clconv::core {

/// To be called in a catch block. Keeps the message for clconv_last_error().
clconv_status status_of_current_exception() noexcept;

template <typename Body>
clconv_status guarded(const Body& body) noexcept {
  try {
    body();
    return CLCONV_SUCCESS;
  } catch (...) {
    return status_of_current_exception();
  }
}

template <typename T>
T& required(T* pointer, std::string_view name) {
  if (pointer == nullptr) fail(Status::invalid_argument, "the argument `", name, "` is null");
  return *pointer;
}

template <typename T>
std::span<const T> array_of(const T* items, size_t count, std::string_view name) {
  return count == 0 ? std::span<const T>() : std::span(&required(items, name), count);
}

/// The place for a new handle or text, which holds null if the call goes on to fail.
template <typename T>
T*& cleared(T** pointer, std::string_view name) {
  return required(pointer, name) = nullptr;
}

/// A C caller may have put any number in an enum.
template <typename Enum>
int number_of(const Enum& value) {
  std::underlying_type_t<Enum> number{};
  std::memcpy(&number, &value, sizeof number);
  return static_cast<int>(number);
}

/// For clconv_text_release().
char* export_text(std::string_view text);

inline std::string_view text_or_empty(const char* text) { return text != nullptr ? text : ""; }

/// How many bytes the caller's struct has in common with ours, of `known` bytes.
size_t common_size(const void* tagged, size_t known, std::string_view name);

/// Throws if a struct from a newer header sets an option that this library does not know.
void refuse_unknown_options(const void* tagged, size_t known);

/// The options that the caller's header knows, over the defaults.
template <typename Options>
Options read_options(const Options* given, Options defaults) {
  if (given == nullptr) return defaults;
  std::memcpy(&defaults, given, common_size(given, sizeof(Options), "options"));
  refuse_unknown_options(given, sizeof(Options));
  return defaults;
}

/// Fills in the members that both sides know, and leaves `size` alone.
template <typename Info>
void write_info(Info* target, Info value) {
  const size_t bytes = common_size(&required(target, "info"), sizeof(Info), "info");
  std::memcpy(&value.size, target, sizeof value.size);
  std::memcpy(target, &value, bytes);
}

PlanOptions plan_options(const clconv_plan_options* given);

inline constexpr double kMicro = 1e6;

}  // namespace clconv::core
