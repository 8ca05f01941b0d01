#include "cli/infer_sizes.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "problem/fields.hpp"
#include "problem/problem_text.hpp"
#include "problem/shapes.hpp"

namespace clconv::cli {
namespace {

using core::PerAxis;

constexpr int64_t kLargestSize = int64_t{1} << 31U;  // keeps the arithmetic below from overflowing

/// A file's sizes, whatever its layout.
struct Sizes {
  int64_t outer = 0, channels = 0;
  PerAxis spatial;
};

Sizes sizes_of(const TensorFile& file, const TensorFile& image, core::Problem layouts) {
  const size_t axes = image.array.shape.size();
  if (axes < 3 || axes > 5) {
    core::refuse_argument(image.label, " has the shape ", shape_text(image.array.shape),
                          "; give it a batch axis, a channel axis, and 1 to 3 spatial axes");
  }
  layouts.in.assign(axes - 2, 1);
  const std::vector<int> order = core::axis_order(layouts, file.role);
  if (file.array.shape.size() != order.size()) {
    core::refuse_argument(file.label, " has the shape ", shape_text(file.array.shape), "; with ", image.label,
                          " it needs ", order.size(), " axes");
  }
  std::vector<int64_t> sizes(order.size());
  for (size_t axis = 0; axis < order.size(); ++axis) sizes[static_cast<size_t>(order[axis])] = file.array.shape[axis];
  if (std::ranges::max(sizes) >= kLargestSize) {
    core::refuse_argument(file.label, " has the shape ", shape_text(file.array.shape), "; split it into axes below ",
                          kLargestSize);
  }
  return {sizes[0], sizes[1], {sizes.begin() + 2, sizes.end()}};
}

/// Along one axis, the sizes that give an output satisfy
///   lowest <= per_input * in + per_tap * filter <= highest.
struct Relation {
  int64_t per_input = 1, per_tap = 0, lowest = 0, highest = 0;
};

int64_t on_axis(const core::Problem& problem, core::Field field, size_t axis, int64_t unset, int64_t least) {
  const PerAxis values = core::get_field(problem, field);
  const int64_t value = values.empty() ? unset : values[std::min(axis, values.size() - 1)];
  if (value < least || value >= kLargestSize) {
    core::refuse_argument(core::name_of(field), '=', core::join(values, "x"), " is out of range; give values from ",
                          least, " to ", kLargestSize - 1);
  }
  return value;
}

/// The sizes of dy, as they were before the pixel shuffle.
Sizes unshuffled(Sizes sizes, const core::Problem& problem, const TensorFile& dy) {
  const int64_t side = on_axis(problem, core::Field::pixel_shuffle, 0, 1, 1);
  for (int64_t& size : sizes.spatial) {
    if (size % side != 0) {
      core::refuse_argument("pixel_shuffle=", side, " does not divide the size ", size, " of ", dy.label,
                            "; dy has the shuffled shape, so check it and the layout");
    }
    size /= side;
  }
  sizes.channels *= std::min(side * side, kLargestSize);
  return sizes;
}

Relation relation_of(const core::Problem& problem, size_t axis, int64_t out) {
  using core::Field;
  const int64_t stride = on_axis(problem, Field::stride, axis, 1, 1);
  const int64_t dilation = problem.op == core::Op::shift ? 0 : on_axis(problem, Field::dilation, axis, 1, 1);
  const int64_t pad = on_axis(problem, Field::pad, axis, 0, -kLargestSize);
  const int64_t pads = pad + on_axis(problem, Field::pad_end, axis, pad, -kLargestSize);
  if (problem.transposed) {
    // out = (in - 1) * stride + (filter - 1) * dilation + 1 - pads + output_pad
    const int64_t only = out + stride + dilation - 1 + pads - on_axis(problem, Field::output_pad, axis, 0, 0);
    return {stride, dilation, only, only};
  }
  // An element is followed by zeros or repeated, but not both.
  const int64_t spacing =
      std::max(on_axis(problem, Field::upsample, axis, 1, 1), on_axis(problem, Field::nearest, axis, 1, 1));
  // out = floor((in * spacing + pads - (filter - 1) * dilation - 1) / stride) + 1
  const int64_t lowest = ((out - 1) * stride) + 1 - pads - dilation;
  return {spacing, -dilation, lowest, lowest + stride - 1};
}

/// The least and the greatest positive value with lowest <= factor * value <= highest.
std::pair<int64_t, int64_t> solve(int64_t factor, int64_t lowest, int64_t highest) {
  if (factor < 0) lowest = -std::exchange(highest, -lowest);
  return {std::max<int64_t>(-core::floor_div(-lowest, std::abs(factor)), 1),
          core::floor_div(highest, std::abs(factor))};
}

/// `in` from the filter and dy, or `filter` from x and dy.
PerAxis solve_for(core::Field unknown, const core::Problem& problem, const TensorFile& dy, const PerAxis& out) {
  const bool is_input = unknown == core::Field::in;
  PerAxis least;
  PerAxis greatest;
  for (size_t axis = 0; axis < out.size(); ++axis) {
    const Relation relation = relation_of(problem, axis, out[axis]);
    const int64_t known = is_input ? relation.per_tap * on_axis(problem, core::Field::filter, axis, 1, 1)
                                   : relation.per_input * on_axis(problem, core::Field::in, axis, 1, 1);
    const auto [low, high] =
        solve(is_input ? relation.per_input : relation.per_tap, relation.lowest - known, relation.highest - known);
    if (low > high) {
      core::refuse_argument("no ", core::name_of(unknown), "= gives the ", core::join(out, "x"), " pixels of ",
                            dy.label, "; check stride, dilation, pad and layout");
    }
    least.push_back(low);
    greatest.push_back(high);
  }
  if (least != greatest) {
    const std::string_view key = core::name_of(unknown);
    core::refuse_argument(key, " is ambiguous: with this stride, anything from ", key, '=', core::join(least, "x"),
                          " to ", key, '=', core::join(greatest, "x"), " gives the ", core::join(out, "x"),
                          " pixels of ", dy.label, "; add the right one");
  }
  return least;
}

/// w has one channel count whole, and the other divided by the groups.
void take_filters(core::Problem& problem, const Sizes& w, const Operands& files) {
  std::optional<int64_t>& whole = problem.transposed ? problem.c : problem.k;
  std::optional<int64_t>& divided = problem.transposed ? problem.k : problem.c;
  const int64_t groups = on_axis(problem, core::Field::groups, 0, 1, 1);
  if (divided && *divided != w.channels * groups) {
    const bool could_group = w.channels > 0 && *divided % w.channels == 0 && problem.op == core::Op::conv;
    const TensorFile& image = files.x != nullptr ? *files.x : *files.y;
    core::refuse_argument(image.label, " has ", *divided, " channels, but ", files.w->label, " is for ", w.channels,
                          " in each of groups=", groups, "; ",
                          could_group ? core::concat("add groups=", *divided / w.channels, ", or ") : "",
                          "check that the files have layout=", core::name_of(problem.layout),
                          " filter_layout=", core::name_of(core::filter_layout_of(problem)));
  }
  divided = w.channels * groups;
  if (!whole) whole = w.outer;
  if (!w.spatial.empty()) problem.filter = w.spatial;
}

core::Type type_of(const Operands& files) {
  if (files.y == nullptr && files.x->byte_type() && files.w->byte_type())
    return files.x->byte_type().value_or(core::Type::i8);
  for (const core::Type type : {core::Type::f16, core::Type::i8}) {
    const auto agrees = [&](const TensorFile* file) { return file == nullptr || file->array.holds(type); };
    if (agrees(files.x) && agrees(files.w) && agrees(files.y)) return type;
  }
  return core::Type::f32;
}

}  // namespace

core::Problem infer_problem(std::string_view words, const Operands& files) {
  core::Problem problem = core::parse_problem(words);
  if (problem.op == core::Op::shift && problem.filter.empty())
    core::refuse_argument("op=shift needs its window; add filter=3x3");
  const TensorFile& image = files.x != nullptr ? *files.x : *files.y;
  problem.n = sizes_of(image, image, problem).outer;
  problem.type = type_of(files);
  if (files.x != nullptr) {
    const Sizes x = sizes_of(*files.x, image, problem);
    problem.c = x.channels;
    problem.in = x.spatial;
  }
  if (files.y != nullptr) problem.k = unshuffled(sizes_of(*files.y, image, problem), problem, *files.y).channels;
  if (files.w != nullptr) take_filters(problem, sizes_of(*files.w, image, problem), files);
  core::apply_words(problem, words);  // what the user said holds, and a file that disagrees is then refused
  if (files.y == nullptr && core::is_byte(problem.type) && !problem.w_type && files.w->byte_type() != problem.type) {
    problem.w_type = files.w->byte_type();
  }

  if (files.y != nullptr) {
    const PerAxis out = unshuffled(sizes_of(*files.y, image, problem), problem, *files.y).spatial;
    if (problem.in.empty()) problem.in = solve_for(core::Field::in, problem, *files.y, out);
    if (problem.filter.empty()) problem.filter = solve_for(core::Field::filter, problem, *files.y, out);
  }
  return problem;
}

}  // namespace clconv::cli
