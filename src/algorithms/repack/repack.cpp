#include "algorithms/repack/repack.hpp"

#include <algorithm>

#include "algorithms/common/cost_model.hpp"
#include "algorithms/common/in_portions.hpp"
#include "algorithms/common/shift.hpp"
#include "algorithms/hopper/hopper.hpp"
#include "algorithms/hopper/operands.hpp"
#include "algorithms/igemm/igemm.hpp"
#include "algorithms/repack/copy.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core {
namespace repack {
namespace {

constexpr size_t kMostCandidates = 4;  // of each way

struct Repacking {
  Conv packed;
  Copy source{}, factor{};
};

Repacking with_copies(const Conv& conv, const Copy& source, const Copy& factor, const DeviceInfo& device,
                      Recipe& recipe) {
  Repacking plan{conv};
  Conv& packed = plan.packed;
  const int64_t taken_before = round_up(recipe.workspace_bytes, kWorkspaceAlignment);
  plan.source = plan_copy(conv.pass == Pass::bwd_data ? packed.y : packed.x, source, false, device, recipe);
  plan.factor =
      plan_copy(conv.pass == Pass::bwd_weights ? packed.y : packed.w, factor, conv.constant_w, device, recipe);
  const int64_t taken = round_up(recipe.workspace_bytes, kWorkspaceAlignment) - taken_before;
  packed.workspace_limit = std::max<int64_t>(conv.workspace_limit - taken, 0);
  packed.constant_w = false;
  return plan;
}

/// The channels that are summed, unless a shuffle takes k out of order.
int factor_channels(const Conv& conv) {
  return conv.pass == Pass::bwd_data && conv.pixel_shuffle == 1 ? kOuter : kChannel;
}

/// Copies each operand that the copy engine cannot address with its channels last.
Repacking copy_operands(const Conv& conv, const DeviceInfo& device, Recipe& recipe) {
  require(conv.op == Op::conv || conv.pass == Pass::fwd, "takes shift convolution only in fwd");
  const Correlation sum = correlation_of(conv);
  const bool source_fits = hopper::source_is_addressable(sum, false),
             factor_fits = hopper::factor_is_addressable(sum, false);
  require(!source_fits || !factor_fits, "has nothing to repack");
  return with_copies(conv, {kChannel, !source_fits}, {factor_channels(conv), !factor_fits}, device, recipe);
}

/// Leaves a planar source to the pipeline.
Repacking copy_filter(const Conv& conv, const DeviceInfo& device, Recipe& recipe) {
  const Correlation sum = correlation_of(conv);
  require(
      !sum.taps_are_rows && !hopper::factor_is_addressable(sum, false) && !hopper::source_is_addressable(sum, false),
      "copies the filter alone only where it needs that, beside a planar source");
  return with_copies(conv, {}, {factor_channels(conv), true}, device, recipe);
}

/// The same problem, with an x that leaves out the pixels which a filter of 1 steps over.
Conv without_unread_pixels(Conv conv) {
  for (int index = 0; index < 3 && conv.pass != Pass::bwd_data && !is_shifted(conv); ++index) {
    Axis& axis = conv.axes.at(index);
    if (axis.filter > 1 || axis.upsample > 1 || axis.pad != 0 || axis.pad_end > 0) continue;
    Dim& dim = conv.x.dims.at(kDepth + index);
    dim.size = axis.out, dim.stride *= axis.stride;
    axis = {.in = axis.out, .out = axis.out};
  }
  return conv;
}

/// For a weight gradient in tf32, whose terms must be contiguous. Of those, only the images are moved by no tap.
Repacking copy_with_images_last(const Conv& conv, const DeviceInfo& device, Recipe& recipe) {
  require(conv.pass == Pass::bwd_weights && conv.math == Math::tf32 && hopper::contiguous_axis(conv.x) &&
              hopper::contiguous_axis(conv.y),
          "puts the images last only for a weight gradient of planar tensors in tf32");
  return with_copies(without_unread_pixels(conv), {kOuter, true}, {kOuter, true}, device, recipe);
}

/// Leaves a problem in bf16 with three times as many terms.
Repacking copy_as_triples(const Conv& conv, const DeviceInfo& device, Recipe& recipe) {
  require(conv.math == Math::bf16x3, "splits f32 operands only with math=bf16x3");
  require(!is_shifted(conv) && !conv.prologue.is_present() && (conv.pixel_shuffle == 1 || conv.pass == Pass::fwd),
          "takes math=bf16x3 with no shift or prologue, and with pixel_shuffle only in fwd");
  const bool sums_images = conv.pass == Pass::bwd_weights, to_data = conv.pass == Pass::bwd_data;
  require(sums_images || conv.groups == 1 ||
              (to_data ? conv.group_k() : conv.group_c()) * bytes_of(Type::bf16) % kVectorBytes == 0,
          "takes math=bf16x3 only in groups that sum a multiple of 8 channels");
  const int64_t groups = sums_images ? 0 : conv.groups;
  Repacking plan =
      with_copies(without_unread_pixels(conv), {kChannel, true, Tripling{0, groups}},
                  {factor_channels(conv), true, Tripling{1, conv.pass == Pass::fwd ? 1 : groups}}, device, recipe);
  Conv& packed = plan.packed;
  packed.math = Math::standard;
  if (sums_images) packed.n *= kPlaces;
  if (!sums_images) (to_data ? packed.k : packed.c) = plan.source.pitch();
  return plan;
}

constexpr std::array<std::string_view, 4> kWayNames = {"channels", "filter", "images", "bf16x3"};
constexpr std::array kWays = {copy_operands, copy_filter, copy_with_images_last, copy_as_triples};

struct Config {
  std::string_view way{};
  bool is_portable = false;  // the copies go to the implicit GEMM, and not to Hopper's pipeline
  std::string multiplier{};  // its configuration

  auto plan() const { return kWays.at(std::ranges::find(kWayNames, way) - kWayNames.begin()); }
  const Algorithm& algorithm() const { return is_portable ? kImplicitGemm : kHopper; }
};

void spell(IdCodec& id, Config& config) {
  id.one_of(kWayNames, config.way);
  id.word("+");
  id.flag("igemm/", config.is_portable);
  if (!config.is_portable) id.word("hopper/");
  id.rest(config.multiplier);
}

InPortions in_portions(const Conv& conv, const DeviceInfo& device, const Config& config) {
  return {conv, device, [&](const Conv& portion, Recipe& scratch) { config.plan()(portion, device, scratch); }};
}

void build(const Conv& conv, const DeviceInfo& device, std::string_view text, Recipe& recipe) {
  const auto config = read_id<Config>(text);
  const auto build_portion = [&](const Conv& portion, Recipe& into) {
    const auto [packed, source, factor] = config.plan()(portion, device, into);
    append_copies(portion, device, source, factor, into);
    config.algorithm().build(packed, device, config.multiplier, into);
  };
  in_portions(conv, device, config).build(build_portion, recipe);
}

std::vector<Candidate> search(const Conv& conv, const DeviceInfo& device, Config config) {
  return in_portions(conv, device, config).candidates([&](const Conv& portion) {
    Recipe scratch;
    const auto [packed, source, factor] = config.plan()(portion, device, scratch);
    const double seconds = copy_seconds(portion, device, source, factor);
    Shortlist list;
    for (const Candidate& candidate : config.algorithm().candidates(packed, device)) {
      config.multiplier = candidate.config;
      if (!config.multiplier.starts_with("fma")) list.offer(list.new_kind(), config, candidate.seconds + seconds);
    }
    require(!list.empty(), "has no matrix unit for bf16 to give math=bf16x3 to");
    return list.fastest(kMostCandidates);
  });
}

std::vector<Candidate> candidates(const Conv& conv, const DeviceInfo& device) {
  const auto& [channels, filter, images, triples] = kWayNames;
  const bool makes_triples = conv.math == Math::bf16x3;
  if (!makes_triples) hopper::require_supported(conv, device);
  const Config special = {makes_triples ? triples : conv.pass == Pass::bwd_weights ? images : filter};
  const Config general = makes_triples ? Config{triples, true} : Config{channels};

  std::vector<Candidate> found;
  unless_refused([&] { found = search(conv, device, special); });
  if (found.empty()) return search(conv, device, general);  // whose refusal says the most
  unless_refused([&] { std::ranges::copy(search(conv, device, general), std::back_inserter(found)); });
  std::ranges::stable_sort(found, {}, &Candidate::seconds);
  return found;
}

}  // namespace
}  // namespace repack

// Not dynamic: its workspace grows with the image.
constexpr Algorithm kRepack = {
    "repack",
    {kEveryPass, kFloatTypes, Feature::groups, Feature::upsample, Feature::shift, Feature::strict_math,
     Feature::pixel_shuffle, Feature::padded_source, Feature::source_prologue},
    repack::candidates,
    repack::build};

}  // namespace clconv::core
