// Part of clconv.hpp: enums, errors and what the other parts share.
#ifndef CLCONV_CXX_COMMON_HPP
#define CLCONV_CXX_COMMON_HPP

#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include "clconv/clconv.h"

namespace clconv {

// The values of these enums are those of their namesakes in clconv.h.
enum class Status {
  invalid_argument = 1,
  invalid_problem,
  unsupported,
  build_failed,
  device_error,
  out_of_memory,
  file_error,
  internal_error,
};
enum class Pass { fwd, bwd_data, bwd_weights };
enum class Type { f32, f16, bf16, i8, i32, u8 };
enum class Layout { nchw, nhwc, chwn };
enum class FilterLayout { kcrs, krsc, crsk, rsck };
enum class Residual { none, pre, post };
enum class Activation {
  none,
  relu,
  relu6,
  leaky_relu,
  prelu,
  gelu,
  gelu_tanh,
  silu,
  sigmoid,
  tanh,
  hardswish,
  hardsigmoid,
  mish,
  softplus,
  elu,
  clip
};
enum class Math { standard, strict, tf32, bf16x3 };  // `standard` is math=default
enum class Op { conv, shift };
enum class Edge { zero, keep };
enum class PadMode { zeros, reflect, replicate, circular };
enum class FilterZero { none, tensor, channel };
enum class Role { x, w, y, bias, scales, slopes, residual, in_scales, in_shifts, x_zero, w_zero, y_zero };
enum class Origin { modelled, tuned, forced };
enum class LogLevel { warning, info };

class Error : public std::runtime_error {
 public:
  Error(Status status, const std::string& message) : std::runtime_error(message), status_(status) {}
  Status status() const noexcept { return status_; }

 private:
  Status status_;
};

/// A parameter that takes one value, a braced list or a contiguous container. It borrows them, so do not keep it.
template <typename T>
class List {
 public:
  List() = default;
  List(const T& value) : List(&value, 1) {}
  List(std::initializer_list<T> values) : List(values.begin(), values.size()) {}
  List(const T* data, size_t size) : data_(size == 0 ? nullptr : data), size_(size) {}
  template <typename Range, typename = decltype(static_cast<const T*>(std::data(std::declval<const Range&>())))>
  List(const Range& values) : List(std::data(values), std::size(values)) {}

  const T* data() const noexcept { return data_; }
  size_t size() const noexcept { return size_; }

 private:
  const T* data_ = nullptr;
  size_t size_ = 0;
};

namespace detail {

inline void check(clconv_status status) {
  if (status != CLCONV_SUCCESS) throw Error(static_cast<Status>(status), clconv_last_error());
}

/// Calls a C function whose last parameter receives a handle.
template <typename Handle, typename Create, typename... Arguments>
std::unique_ptr<Handle, void (*)(Handle*)> create(void (*release)(Handle*), Create function, Arguments... arguments) {
  Handle* handle = nullptr;
  check(function(arguments..., &handle));
  return {handle, release};
}

template <typename Function, typename... Arguments>
std::string text(Function function, Arguments... arguments) {
  return create(clconv_text_release, function, arguments...).get();
}

/// Calls a C function whose last parameter is a size-tagged struct to fill in.
template <typename Info, typename Function, typename... Arguments>
Info info(Function function, Arguments... arguments) {
  Info filled{};
  filled.size = sizeof(Info);
  check(function(arguments..., &filled));
  return filled;
}

inline const char* or_null(const std::optional<std::string>& text) { return text ? text->c_str() : nullptr; }
inline const char* or_null(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }

}  // namespace detail

inline std::string version() { return clconv_version(); }

}  // namespace clconv

#endif  // CLCONV_CXX_COMMON_HPP
