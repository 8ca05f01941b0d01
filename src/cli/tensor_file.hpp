// Tensors between .npy files, which are in the layout's axis order, and buffers, which follow the problem's strides.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/npy.hpp"
#include "problem/problem.hpp"

namespace clconv::cli {

struct TensorFile {
  /// Throws Status::file_error with the option and the path.
  static TensorFile read(std::string_view option, const std::string& path, core::Role role);

  /// The same, but a number stands for a file that holds just that.
  static TensorFile read_or_parse(std::string_view option, const std::string& path_or_number, core::Role role);

  /// i8 or u8, if the file holds one of them.
  std::optional<core::Type> byte_type() const;

  std::string label;  // such as "--x photo.npy"
  core::Role role = core::Role::x;
  NpyArray array;
};

/// Throws unless the file has the shape that the problem gives its role.
void check_shape(const core::Problem& problem, const TensorFile& file);

/// The contents of the tensor's buffer. Reals are rounded to its type; integers must fit as they are.
std::string buffer_from(const core::Problem& problem, const TensorFile& file);
NpyArray array_from(const core::Problem& problem, core::Role role, std::string_view buffer);

std::vector<int32_t> shifts_from(const core::Problem& problem, const TensorFile& file);

}  // namespace clconv::cli
