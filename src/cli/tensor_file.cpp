#include "cli/tensor_file.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/paths.hpp"
#include "formats/input_file.hpp"
#include "problem/fields.hpp"
#include "problem/shapes.hpp"
#include "reference/convert.hpp"

namespace clconv::cli {
namespace {

/// A tensor of the problem, with its axes in the order of a file.
core::TensorShape filed_shape(const core::Problem& problem, core::Role role) {
  const std::optional<core::TensorShape> shape = core::shape_of(problem, role);
  if (!shape) core::fail(core::Status::invalid_argument, "this problem has no ", core::name_of(role), "; leave it out");
  core::TensorShape filed = *shape;
  const std::vector<int> order = core::axis_order(problem, role);
  for (size_t axis = 0; axis < order.size(); ++axis) {
    filed.sizes.at(axis) = shape->sizes.at(static_cast<size_t>(order[axis]));
    filed.strides.at(axis) = shape->strides.at(static_cast<size_t>(order[axis]));
  }
  return filed;
}

/// Calls `visit(offset in the buffer, offset in the array)` for every element.
template <typename Visit>
void for_each_element(const core::TensorShape& shape, const std::vector<int64_t>& array_strides, Visit visit) {
  std::vector<int64_t> index(shape.sizes.size());
  int64_t in_buffer = 0;
  int64_t in_array = 0;
  for (int64_t left = shape.elements; left > 0; --left) {
    visit(in_buffer, in_array);
    for (size_t axis = index.size(); axis-- > 0;) {
      const int64_t next = index[axis] + 1 < shape.sizes[axis] ? index[axis] + 1 : 0;
      in_buffer += (next - index[axis]) * shape.strides[axis];
      in_array += (next - index[axis]) * array_strides[axis];
      index[axis] = next;
      if (next != 0) break;
    }
  }
}

double value_for(core::Type type, const TensorFile& file, int64_t offset) {
  const double value = file.array.at(offset);
  if (core::is_integer(type) && core::round_to(type, value) != value) {
    core::fail(core::Status::invalid_argument, file.label, " holds ", value, ", which is not ",
               type == core::Type::u8 ? "a " : "an ", core::name_of(type), "; round and clip the array first");
  }
  return value;
}

}  // namespace

TensorFile TensorFile::read(std::string_view option, const std::string& path, core::Role role) {
  const std::string label = core::concat(option, ' ', path);
  std::ifstream stream = core::open_input_file(core::native(path), label);
  try {
    return {label, role, read_npy(stream)};
  } catch (const core::Error& error) {
    core::fail(error.status(), label, ": ", error.what());
  }
}

TensorFile TensorFile::read_or_parse(std::string_view option, const std::string& path_or_number, core::Role role) {
  const std::optional<double> number = core::parse_real(path_or_number);
  if (!number) return read(option, path_or_number, role);
  TensorFile file{core::concat(option, ' ', path_or_number), role, NpyArray::zeros(core::Type::f32, {})};
  core::store_element(core::Type::f32, file.array.data.data(), 0, *number);
  return file;
}

std::optional<core::Type> TensorFile::byte_type() const {
  for (const core::Type type : {core::Type::i8, core::Type::u8}) {
    if (array.holds(type)) return type;
  }
  return std::nullopt;
}

void check_shape(const core::Problem& problem, const TensorFile& file) {
  const std::vector<int64_t> wanted = filed_shape(problem, file.role).sizes;
  std::vector<int64_t> given = file.array.shape;
  if (wanted.size() == 1) {  // a value per channel may come shaped for broadcasting, as (1, K, 1, 1)
    std::erase(given, 1);
    if (given.empty()) given = {1};
  }
  const bool is_of_affine = file.role == core::Role::in_scales || file.role == core::Role::in_shifts;
  while (is_of_affine && given.size() > wanted.size() && given.back() == 1) given.pop_back();  // as in (N, C, 1, 1)
  if (given == wanted) return;
  if (is_of_affine) {
    core::fail(core::Status::invalid_argument, file.label, " has the shape ", shape_text(file.array.shape),
               "; give a value for each image and channel, as ", shape_text(wanted));
  }
  if (wanted.size() == 1) {
    core::fail(core::Status::invalid_argument, file.label, " has the shape ", shape_text(file.array.shape),
               ", but the words and the other files call for ", shape_text(wanted), "; correct the words or the array");
  }
  core::fail(core::Status::invalid_argument, file.label, " has the shape ", shape_text(file.array.shape),
             ", but the words and the other files call for ", shape_text(wanted),
             " with layout=", core::name_of(problem.layout),
             " filter_layout=", core::name_of(core::filter_layout_of(problem)),
             "; correct the words, or transpose the array");
}

std::string buffer_from(const core::Problem& problem, const TensorFile& file) {
  const core::TensorShape shape = filed_shape(problem, file.role);
  std::string buffer(static_cast<size_t>(shape.bytes), '\0');
  const std::vector<int64_t> strides = shape.sizes.size() == 1 ? std::vector<int64_t>{1} : file.array.strides();
  for_each_element(shape, strides, [&](int64_t in_buffer, int64_t in_array) {
    core::store_element(shape.type, buffer.data(), in_buffer, value_for(shape.type, file, in_array));
  });
  return buffer;
}

NpyArray array_from(const core::Problem& problem, core::Role role, std::string_view buffer) {
  const core::TensorShape shape = filed_shape(problem, role);
  NpyArray array = NpyArray::zeros(shape.type, shape.sizes);
  const core::Type stored = NpyArray::stored_type(shape.type);
  for_each_element(shape, array.strides(), [&](int64_t in_buffer, int64_t in_array) {
    core::store_element(stored, array.data.data(), in_array, core::load_element(shape.type, buffer.data(), in_buffer));
  });
  return array;
}

std::vector<int32_t> shifts_from(const core::Problem& problem, const TensorFile& file) {
  const std::vector<int64_t> wanted = {problem.c.value_or(0), 2};
  if (file.array.shape != wanted) {
    core::fail(core::Status::invalid_argument, file.label, " has the shape ", shape_text(file.array.shape),
               "; give dh and dw for each channel, as ", shape_text(wanted));
  }
  const std::vector<int64_t> strides = file.array.strides();
  std::vector<int32_t> shifts;
  shifts.reserve(2 * static_cast<size_t>(wanted[0]));
  for (int64_t i = 0; i < 2 * wanted[0]; ++i) {
    shifts.push_back(core::to_i32(value_for(core::Type::i32, file, (i / 2 * strides[0]) + (i % 2 * strides[1]))));
  }
  core::validate_shifts(problem, shifts);
  return shifts;
}

}  // namespace clconv::cli
