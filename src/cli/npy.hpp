// NumPy's .npy format, versions 1 to 3.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <span>
#include <string>
#include <vector>

#include "base/element.hpp"

namespace clconv::cli {

struct NpyArray {
  char kind = 'f';  // b, i, u or f, as in NumPy
  size_t item_bytes = 4;
  bool fortran_order = false;
  std::vector<int64_t> shape;
  std::string data;  // in the host's byte order

  /// Zeros in C order. bf16, which NumPy lacks, becomes f32.
  static NpyArray zeros(core::Type type, std::vector<int64_t> shape);

  /// The type that stands for `type` in a file.
  static core::Type stored_type(core::Type type);

  bool holds(core::Type type) const;

  /// In elements, for each axis of `shape`.
  std::vector<int64_t> strides() const;
  double at(int64_t offset) const;
};

/// Reads an array of booleans, integers or reals. Throws Status::file_error for anything else, and never allocates
/// for data that the stream does not have.
NpyArray read_npy(std::istream& stream);

/// The contents of a file.
std::string npy_bytes(const NpyArray& array);

/// As Python prints it, such as "(2, 3)" or "(5,)".
std::string shape_text(std::span<const int64_t> shape);

}  // namespace clconv::cli
