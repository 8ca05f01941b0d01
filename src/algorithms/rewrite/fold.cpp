#include "algorithms/rewrite/fold.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "algorithms/common/conv_kernel.hpp"
#include "algorithms/common/refusal.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core::rewrite {
namespace {

constexpr int64_t kLeastPhases = 5;  // up to 2x2, a GEMM for each phase does as well
constexpr int64_t kMostBandedChannels = 32, kLeastBandedTaps = 16;
constexpr int kNarrowestBand = 16, kWidestBand = 128;  // in channels
constexpr double kMostElements = 1e15;
constexpr double kStretchInstructions = 80;  // with the cache lines that a wave's read touches

/// How one tensor's positions become channels; see cl_kernels/expand/folding.cl.
struct Runs {
  AxisValues lengths = {1, 1, 1};
  int64_t channels = 1;
  bool phases_are_fastest = true;

  int64_t phases() const { return lengths[0] * lengths[1] * lengths[2]; }
};

void describe(const Runs& runs, std::string_view instance, KernelBuilder& kernel) {
  const KernelBuilder::Side side = kernel.side(instance);
  side.define("SIDE_RUNS", digits_of(runs.lengths, runs.channels));
  side.define("SIDE_PHASES_ARE_FASTEST", runs.phases_are_fastest);
}

/// The channels of a group stay together, and otherwise the order is the tensor's own.
Runs runs_of(const Conv& conv, const Tensor& image, const AxisValues& lengths) {
  const Dim& channels = image.dims[kChannel];
  return {lengths, channels.size, conv.groups > 1 || channels.stride != 1};
}

/// The positions of x that become channels: those from one run of y to the next, or all that a lone one reads.
int64_t x_run_of(const Axis& axis, int band) {
  const bool is_dense = axis.upsample == 1 && axis.dilation == 1;
  if (is_dense && band == 1 && axis.out == 1) return axis.filter;
  return is_dense && axis.stride <= axis.filter ? axis.stride * band : 1;
}

AxisValues x_runs_of(const Conv& conv, const Folding& folding) {
  AxisValues runs = {1, 1, 1};
  for (int index = 3 - folding.axes; index < 3; ++index) {
    runs.at(index) = x_run_of(conv.axes.at(index), index == 2 ? folding.band : 1);
  }
  return runs;
}

/// The first run starts `leading` positions before x, so that the padding is of whole runs.
Axis folded_axis(const Axis& axis, int64_t x_run, int64_t y_run, int64_t& leading) {
  Axis folded{.out = ceil_div(axis.out, y_run),
              .filter = ceil_div(axis.filter + (y_run - 1) * axis.stride, x_run),
              .pad = floor_div(axis.pad, x_run)};
  leading = axis.pad - folded.pad * x_run;
  const int64_t read = folded.out + folded.filter - 1 - folded.pad;
  folded.in = std::max<int64_t>(std::min(ceil_div(axis.in + leading, x_run), read), 1);
  folded.pad_end = read - folded.in;
  return folded;
}

/// `tensor` with runs for channels and so many of them along each axis, if those channels lie evenly apart.
std::optional<Tensor> seen_folded(const Tensor& tensor, const Runs& runs, const Tensor& shape) {
  std::vector<Dim> digits;  // fastest first
  for (int index = 2; index >= 0; --index) {
    digits.push_back(tensor.dims.at(kDepth + index));
    digits.back().size = runs.lengths.at(index);
  }
  digits.insert(runs.phases_are_fastest ? digits.end() : digits.begin(), tensor.dims[kChannel]);
  std::erase_if(digits, [](const Dim& digit) { return digit.size == 1; });
  for (size_t i = 1; i < digits.size(); ++i) {
    if (digits[i].stride != digits[i - 1].size * digits[i - 1].stride) return std::nullopt;
  }

  Tensor view = tensor;
  view.dims[kChannel] = {shape.dims[kChannel].size, digits.front().stride, false, digits.front().stride_varies};
  for (int index = 0; index < 3; ++index) {
    const int64_t length = runs.lengths.at(index), count = shape.dims.at(kDepth + index).size;
    Dim& dim = view.dims.at(kDepth + index);
    if (length == 1) continue;
    if (count * length > dim.size) return std::nullopt;
    dim = count == 1 ? Dim{} : Dim{count, dim.stride * length, dim.size_varies, dim.stride_varies};
  }
  return view;
}

bool reads_channels(const Epilogue& epilogue) {
  return epilogue.bias || epilogue.scales || epilogue.act.kind == Activation::prelu;
}

/// Gives `rest` a view of the tensor, where that is possible. A result must be seen whole, and a view has lost the
/// channels by which an epilogue reads its tensors.
bool take_view(const Conv& conv, Conv& rest, Tensor Conv::* member, const Runs& runs) {
  const Tensor& tensor = conv.*member;
  const std::optional<Tensor> view = seen_folded(tensor, runs, rest.*member);
  if (!view) return false;
  if (&tensor == &conv.result()) {
    const std::optional<Tensor> residual = seen_folded(conv.residual, runs, rest.*member);
    if (reads_channels(conv.epilogue) || !residual || view->elements() != tensor.elements()) return false;
    rest.residual = *residual;
  }
  rest.*member = *view;
  return true;
}

expand::Gather take_copy(const Conv& conv, Conv& rest, Tensor Conv::* member, Recipe& recipe) {
  const auto& dims = (rest.*member).dims;
  require(product(dims[0].size, dims[1].size, dims[2].size, dims[3].size, dims[4].size) < kMostElements,
          "would need too large a copy");
  expand::Gather gather = expand::trade_for_copy(conv, rest, member, kChannelsLast, recipe);
  gather.instructions = kStretchInstructions;
  gather.stretch = 1;
  return gather;
}

void describe_map(std::string_view file, bool to_copy, KernelBuilder& kernel) {
  kernel.define("MAP", file);
  kernel.define("TO_COPY", to_copy);
}

/// Sees the channels of a packed channels-last image as a part of its width, which makes longer stretches.
void spread_channels(expand::Gather& gather, Runs& runs, AxisValues& leading) {
  std::vector<Tensor*> images = {&gather.from};
  if (gather.is_of_result) images = {&gather.to.tensor, &gather.to.residual};
  const auto is_packed = [&](const Tensor* image) {
    return image->dims[kChannel].stride == 1 && image->dims[kWidth].stride == runs.channels;
  };
  if (runs.phases_are_fastest || reads_channels(gather.to.epilogue) || !std::ranges::all_of(images, is_packed)) return;
  for (Tensor* image : images) {
    image->dims[kWidth] = {image->dims[kWidth].size * runs.channels, 1, true};
    image->dims[kChannel] = {};
  }
  leading[2] *= runs.channels;
  runs.lengths[2] *= std::exchange(runs.channels, 1);
  runs.phases_are_fastest = true;
}

/// How many neighbours of the result are one aligned read: along the image's width, or along the copy's channels.
int stretch_of(const expand::Gather& gather, const Runs& runs, int64_t leading) {
  const int64_t along_width = runs.phases_are_fastest ? std::gcd(runs.lengths[2], leading) : 1;
  if (!gather.is_of_result) return vector_along(gather.from, kWidth, along_width);
  const int64_t along_channels = runs.phases_are_fastest ? 1 : runs.channels;
  return vector_along(gather.from, kChannel,
                      gather.to.tensor.dims[kChannel].stride == 1 ? along_channels : along_width);
}

void fold_image(const Conv& conv, Tensor Conv::* member, Runs runs, AxisValues leading, Folded& folded,
                Recipe& recipe) {
  if (runs.phases() == 1 || (leading == AxisValues{} && take_view(conv, folded.rest, member, runs))) return;
  expand::Gather gather = take_copy(conv, folded.rest, member, recipe);
  spread_channels(gather, runs, leading);
  gather.stretch = stretch_of(gather, runs, leading[2]);
  gather.describe_map = [=, to_copy = !gather.is_of_result](KernelBuilder& kernel) {
    describe_map("expand/map_folded_image.cl", to_copy, kernel);
    kernel.define("LEADING", digits_of(leading, 0));
    describe(runs, "image_", kernel);
  };
  folded.gathers.push_back(gather);
}

void fold_filter(const Conv& conv, Runs x_runs, const Runs& y_runs, Folded& folded, Recipe& recipe) {
  x_runs.channels = conv.group_c();
  if (y_runs.phases() == 1 && take_view(conv, folded.rest, &Conv::w, x_runs)) return;
  expand::Gather gather = take_copy(conv, folded.rest, &Conv::w, recipe);
  if (gather.is_of_result) gather.instructions *= product(y_runs.phases());
  gather.describe_map = [=, to_copy = !gather.is_of_result, stride = conv.width().stride](KernelBuilder& kernel) {
    describe_map("expand/map_folded_filter.cl", to_copy, kernel);
    kernel.define("STRIDE", stride);
    describe(x_runs, "x_", kernel);
    describe(y_runs, "y_", kernel);
  };
  folded.gathers.push_back(gather);
}

}  // namespace

std::vector<Folding> worthwhile_foldings(const Conv& conv) {
  std::vector<Folding> foldings;
  int64_t phases = 1;
  bool overlaps = false;
  for (int axes = 1; axes <= conv.rank; ++axes) {
    const Axis& axis = conv.axes.at(3 - axes);
    const int64_t run = x_run_of(axis, 1);
    phases *= run;
    overlaps = overlaps || axis.filter > run;
    if (run > 1 && (phases >= kLeastPhases || (!overlaps && axes == conv.rank))) foldings.push_back({axes});
  }

  const Axis& width = conv.width();
  const int64_t taps = width.filter / width.stride;
  const auto [fewer, more] = std::minmax({conv.group_c(), conv.group_k()});
  if (more > kMostBandedChannels || taps < kLeastBandedTaps) return foldings;
  for (int band = 2; band <= 2 * taps && band * fewer <= kWidestBand; band *= 2) {
    if (band * fewer >= kNarrowestBand && x_run_of(width, band) > 1) foldings.push_back({1, band});
  }
  return foldings;
}

Folded fold(const Conv& conv, const Folding& folding, Recipe& recipe) {
  require(folding.axes <= conv.rank && folding.band <= (folding.axes > 0 ? kWidestBand : 1),
          "folds only the axes that the layer has, in bands of at most ", kWidestBand);
  Folded folded{conv};
  if (folding.axes == 0) return folded;
  const Runs x_runs = runs_of(conv, conv.x, x_runs_of(conv, folding));
  const Runs y_runs = runs_of(conv, conv.y, {1, 1, folding.band});
  require(x_runs.phases() > 1 && x_runs.lengths[2] >= folding.band,
          "folds only axes with no dilation or upsampling, and with a stride of at most the filter");
  require(folding.band == 1 || conv.pass != Pass::bwd_weights || !conv.has_f32_bound,
          "adds up a band's diagonals, which the bound of f32 has no room for");

  Conv& rest = folded.rest;
  AxisValues leading{};
  for (int index = 0; index < 3; ++index) {
    const int64_t run = x_runs.lengths.at(index);
    if (run == 1) continue;
    const Axis& plain = conv.axes.at(index);
    const Axis& axis = rest.axes.at(index) = folded_axis(plain, run, y_runs.lengths.at(index), leading.at(index));
    require(conv.math != Math::strict || axis.filter * run == plain.filter,
            "would add taps of zero, which spread a NaN, and math=strict forbids that");
    rest.x.dims.at(kDepth + index).size = axis.in;
    rest.w.dims.at(kDepth + index).size = axis.filter;
    rest.y.dims.at(kDepth + index).size = axis.out;
  }
  rest.x.dims[kChannel].size = rest.c *= x_runs.phases();
  rest.y.dims[kChannel].size = rest.w.dims[kOuter].size = rest.k *= folding.band;
  rest.w.dims[kChannel].size = rest.group_c();

  fold_filter(conv, x_runs, y_runs, folded, recipe);
  fold_image(conv, &Conv::x, x_runs, leading, folded, recipe);
  fold_image(conv, &Conv::y, y_runs, {}, folded, recipe);
  return folded;
}

}  // namespace clconv::core::rewrite
