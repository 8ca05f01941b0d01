#include "algorithms/planar/planar.hpp"

#include <algorithm>

#include "algorithms/common/split_sum.hpp"
#include "algorithms/planar/cost.hpp"
#include "algorithms/planar/search.hpp"
#include "base/text.hpp"

namespace clconv::core {
namespace planar {
namespace {

constexpr int64_t kMostChannelPairs = 64;  // of a group
constexpr int64_t kLeastTaps = 64, kLeastDeepTaps = 27, kLeastPhases = 16;

/// The digits of a plane's number, as plane.cl numbers them, in the order in which they lie in the image.
std::string fastest_first(const Job& job) {
  std::vector<int> digits;
  for (const int dim : job.image().order()) {
    if (dim == kHeight || dim == kDepth) continue;
    digits.insert(digits.begin(), dim == kWidth ? 0 : dim == kChannel ? 1 : 2);
  }
  return join(digits, ", ");
}

void describe_planes(const Job& job, KernelBuilder& kernel) {
  const auto of_axes = [&](int64_t PlaneAxis::* member) {
    return digits_of({job.axes[0].*member, job.axes[1].*member, job.axes[2].*member}, 1);
  };
  describe(job.sum, kernel);
  describe_phases(job.sum, kernel);
  kernel.define("PLANE_COUNT", Value{job.planes(), !job.sum.taps_are_rows});
  kernel.define("FASTEST_FIRST", fastest_first(job));
  kernel.define("TERM_CLASSES", of_axes(&PlaneAxis::term_classes));
  kernel.define("SLOT_STEPS", of_axes(&PlaneAxis::slot_step));
  kernel.define("REVERSES_FACTOR", job.conv.pass == Pass::bwd_data);
}

void describe(const Config& config, KernelBuilder& kernel) {
  kernel.define("PLANES", config.planes);
  kernel.define("SLICES", config.slices);
  kernel.define("TILE_D", config.tile[0]);
  kernel.define("TILE_H", config.tile[1]);
  kernel.define("TILE_W", config.tile[2]);
  kernel.define("PATCH_H", config.patch[1]);
  kernel.define("PATCH_W", config.patch[2]);
  kernel.define("PART_D", config.part[0]);
  kernel.define("PART_H", config.part[1]);
  kernel.define("PART_W", config.part[2]);
  kernel.define("BLOCK_H", config.block[1]);
  kernel.define("BLOCK_W", config.block[2]);
  kernel.define("WINDOW_VECTORS", config.window_vectors());
  kernel.define("WINDOW_PITCH", config.window_pitch());
  kernel.define("PLANE_PITCH", config.plane_pitch());
}

void describe(const Job& job, const Layout& layout, KernelBuilder& kernel) {
  const bool terms_vary = job.sum.taps_are_rows;
  const auto counts = [&](const std::array<int64_t, 3>& values, bool vary, int64_t last) {
    const auto of_axis = [&](int index) { return Value{values[index], vary && index >= 3 - job.sum.rank}; };
    return Value4{of_axis(2), of_axis(1), of_axis(0), Value{last}};
  };
  describe(layout.config, kernel);
  kernel.define("TILES", counts(layout.tiles, !terms_vary, 1));
  kernel.define("PARTS", counts(layout.parts, terms_vary, 1));
  kernel.define("PART_COUNT", Value{layout.part_count, terms_vary});
  kernel.define("SPLIT_PARTS", Value{layout.split_parts(), terms_vary});
  kernel.define("HAS_RAGGED_BLOCKS", layout.has_ragged_blocks);
  kernel.define("LONGEST_BLOCKS", layout.longest_blocks);

  // The last tile and the last part reach beyond the tensors.
  kernel.cover(product(layout.groups) + product(layout.part_count, 2));
  double farthest = product(job.sum.source.span() + job.sum.factor.span());
  for (size_t index = 0; index < job.axes.size(); ++index) {
    const PlaneAxis& axis = job.axes[index];
    const double slots = product(axis.rows + axis.terms + layout.config.tile[index] + layout.config.part[index]);
    const int64_t stride =
        std::max(job.sum.source.dims[kDepth + index].stride, job.sum.factor.dims[kDepth + index].stride);
    farthest += (slots * product(axis.slot_step, job.sum.axes[index].divisor) + product(job.sum.axes[index].margin)) *
                product(stride + 1);
  }
  kernel.cover(farthest);
}

void build(const Conv& conv, const DeviceInfo& device, std::string_view text, Recipe& recipe) {
  Layout layout{read_id<Config>(text)};
  const int splits = layout.config.splits;
  const SplitSum split_sum(conv, output_of(conv), splits, recipe);
  const Job whole = job_of(conv), job = job_of(split_sum.partial_conv());
  require_no(lay_out(whole, device, layout));

  KernelBuilder kernel = start_kernel("planar", "planar/planar.cl", job.conv, device);
  describe_planes(job, kernel);
  describe(job, layout, kernel);
  split_sum.describe({splits, splits > 1}, kernel);
  add_operands(job.sum, kernel);
  add_output(split_sum.partials(), kernel);
  claim(layout.footprint, device, recipe);
  kernel.launch(recipe, layout.groups, layout.footprint.group_size, estimate_of(whole, layout, device));
  split_sum.finish(device, recipe);
}

std::vector<Candidate> candidates(const Conv& conv, const DeviceInfo& device) {
  require(conv.group_c() * conv.group_k() <= kMostChannelPairs, "takes only groups of few channels");
  const Job job = job_of(conv);
  const bool is_deep = conv.depth().filter > 1 && conv.taps() >= kLeastDeepTaps;
  require(conv.taps() >= kLeastTaps || is_deep || correlation_of(conv).phases() >= kLeastPhases,
          "is for long or 3D filters, and for large strides");
  require(conv.x.elements() > 0 && conv.y.elements() > 0, "takes no empty tensor");
  return search(job, device);
}

}  // namespace
}  // namespace planar

constexpr Algorithm kPlanar = {
    "planar",
    {kEveryPass, kFloatTypes, Feature::groups, Feature::upsample, Feature::dynamic, Feature::strict_math},
    planar::candidates,
    planar::build};

}  // namespace clconv::core
