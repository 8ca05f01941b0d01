// The entry point that libFuzzer calls. Each program includes this once, and defines `fuzz`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "base/error.hpp"

namespace clconv::core {

/// A crash, or any exception that leaves it, is a finding.
void fuzz(std::string_view input);

inline void require(bool holds) {
  if (!holds) std::abort();
}

/// Whether the action ended without refusing its input.
template <typename Action>
bool accepts(const Action& action) {
  try {
    action();
    return true;
  } catch (const Error& error) {
    require(error.status() == Status::invalid_problem || error.status() == Status::file_error);
    return false;
  }
}

}  // namespace clconv::core

// NOLINTNEXTLINE(misc-definitions-in-headers,readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  clconv::core::fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
