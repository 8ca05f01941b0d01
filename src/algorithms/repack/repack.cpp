#include "algorithms/repack/repack.hpp"

#include <algorithm>
#include <bit>

#include "algorithms/common/cost_model.hpp"
#include "algorithms/common/in_portions.hpp"
#include "algorithms/hopper/hopper.hpp"
#include "algorithms/hopper/operands.hpp"
#include "algorithms/igemm/igemm.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core {
namespace {

constexpr int kLargestGroup = 256;
constexpr size_t kMostCandidates = 3;
constexpr int kRegisters = 48;
constexpr double kTileClocks = 500, kTileLatencies = 3;

struct Config {
  bool is_portable = false;  // the copies go to the implicit GEMM, and not to Hopper's pipeline
  std::string multiplier{};  // its configuration
};

void spell(IdCodec& id, Config& config) {
  id.word("channels+");
  id.flag("igemm/", config.is_portable);
  if (!config.is_portable) id.word("hopper/");
  id.rest(config.multiplier);
}

/// One operand's copy. If it needs none, `to` is `from`, and there are no tiles.
struct Copy {
  Tensor from, to;
  int contiguous = kChannel;
  bool needed = false;
  int group_size = kLargestGroup;

  bool is_prepared() const { return to.role == Role::prepared_w; }

  /// For the launch that leaves this copy to the other. It keeps the program the same.
  Copy skipped() const {
    Copy other = *this;
    other.needed = false;
    other.to.role = from.role;
    other.to.byte_offset = from.byte_offset;
    return other;
  }

  std::vector<int64_t> form() const {
    std::vector<int64_t> numbers = {bytes_of(from.type), contiguous};
    for (const Dim& dim : from.dims) numbers.insert(numbers.end(), {dim.size, dim.stride});
    return numbers;
  }

  int vector() const { return kVectorBytes / bytes_of(from.type); }
  int64_t channels() const { return from.dims[contiguous].size; }
  int64_t pitch() const { return round_up(channels(), vector()); }
  int64_t pixels() const { return from.elements() / channels(); }
  int64_t bytes() const { return needed ? pixels() * pitch() * bytes_of(from.type) : 0; }

  int tile_vectors() const {
    return static_cast<int>(std::bit_ceil(static_cast<uint64_t>(std::min<int64_t>(pitch() / vector(), 8))));
  }
  int tile_pixels() const { return std::clamp(4 * group_size / tile_vectors(), 1, group_size); }
  int64_t tiles() const {
    return needed ? ceil_div(pixels(), tile_pixels()) * ceil_div(pitch(), int64_t{tile_vectors()} * vector()) : 0;
  }
};

struct Repacking {
  Copy source, factor;
  Conv packed;
};

/// Redirects `tensor` to a copy if that is `needed`. It lies in the workspace, unless the tensor `is_constant`.
Copy plan_copy(Tensor& tensor, int contiguous, bool needed, bool is_constant, const DeviceInfo& device,
               Recipe& recipe) {
  const auto group_size = std::bit_floor(static_cast<unsigned>(std::min(kLargestGroup, device.max_group_size)));
  Copy copy{tensor, tensor, contiguous, needed, static_cast<int>(group_size)};
  if (!needed) return copy;
  copy.to.dims[contiguous].size = copy.pitch();
  copy.to = copy.to.packed({kOuter + kChannel - contiguous, kDepth, kHeight, kWidth, contiguous});
  copy.to.dims[contiguous].size = copy.channels();
  copy.to.role = is_constant ? Role::prepared_w : Role::workspace;
  copy.to.align = kWorkspaceAlignment;
  if (!is_constant) copy.to.byte_offset = recipe.reserve(copy.bytes());
  tensor = copy.to;
  if (is_constant) tensor.role = Role::w;
  return copy;
}

Repacking plan_repacking(const Conv& conv, const DeviceInfo& device, Recipe& recipe) {
  require(conv.op == Op::conv || conv.pass == Pass::fwd, "takes shift convolution only in fwd");
  const Correlation sum = correlation_of(conv);
  const bool to_data = conv.pass == Pass::bwd_data;
  const bool source_fits = hopper::source_is_addressable(sum, false),
             factor_fits = hopper::factor_is_addressable(sum, false);
  require(!source_fits || !factor_fits, "has nothing to repack");

  const bool along_k = to_data && !sum.shuffle.is_present();  // a shuffle takes k out of order
  Repacking plan{.source = {}, .factor = {}, .packed = conv};
  Conv& packed = plan.packed;
  const int64_t taken_before = round_up(recipe.workspace_bytes, kWorkspaceAlignment);
  plan.source = plan_copy(to_data ? packed.y : packed.x, kChannel, !source_fits, false, device, recipe);
  plan.factor = plan_copy(sum.taps_are_rows ? packed.y : packed.w, along_k ? kOuter : kChannel, !factor_fits,
                          conv.constant_w, device, recipe);
  const int64_t taken = round_up(recipe.workspace_bytes, kWorkspaceAlignment) - taken_before;
  packed.workspace_limit = std::max<int64_t>(conv.workspace_limit - taken, 0);
  packed.constant_w = false;
  return plan;
}

void describe(std::string_view instance, const Copy& copy, KernelBuilder& kernel) {
  const KernelBuilder::Side side = kernel.side(instance);
  const int outer_dim = kOuter + kChannel - copy.contiguous;
  side.define("SIDE_CHANNELS", copy.channels());
  side.define("SIDE_CHANNEL_STRIDE", stride_of(copy.from.dims[copy.contiguous]));
  side.define("SIDE_PITCH", copy.pitch());
  side.define("SIDE_EXTENTS", digits_of(copy.from, outer_dim, size_of));
  side.define("SIDE_STRIDES", digits_of(copy.from, outer_dim, stride_of));
  side.define("SIDE_TILE_CHANNELS", int64_t{copy.tile_vectors()} * copy.vector());
  side.define("SIDE_TILE_PIXELS", copy.tile_pixels());
  side.define("SIDE_PIXELS", Value{copy.pixels(), true});
  add_buffer(copy.from, kernel);
  add_buffer(copy.to, kernel);
}

int local_vectors(const Copy& copy) { return copy.tile_pixels() * (copy.tile_vectors() | 1); }

Estimate copy_estimate(const Conv& conv, const DeviceInfo& device, const Copy& source, const Copy& factor) {
  if (!source.needed && !factor.needed) return {};
  const double bytes = 2 * product(source.bytes() + factor.bytes());
  const Work work{.groups = product(source.tiles() + factor.tiles()),
                  .footprint = {source.group_size, kRegisters, int64_t{local_vectors(source)} * kVectorBytes},
                  .busy_clocks = kTileClocks,
                  .waiting_clocks = kTileLatencies * kLoadLatencyClocks,
                  .cache_bytes = bytes,
                  .memory_bytes = bytes};
  return estimate_of(work, device) + memory_time(scattered_image_seconds(conv, device));
}

void append_copies(const Conv& conv, const DeviceInfo& device, const Copy& source, const Copy& factor, Recipe& recipe) {
  KernelBuilder kernel = start_kernel("repack", "repack/repack.cl", conv, device);
  kernel.define("VECTOR", source.vector());
  kernel.define("LOCAL_VECTORS", std::max(local_vectors(source), local_vectors(factor)));
  kernel.size("FACTOR_TILES", factor.tiles());
  describe("source_", source, kernel);
  describe("factor_", factor, kernel);
  kernel.launch(recipe, source.tiles() + factor.tiles(), source.group_size,
                copy_estimate(conv, device, source, factor));
}

/// Tells sequences of the copies, and how to make each without the other.
void list_copies(const Conv& conv, const DeviceInfo& device, const Copy& source, const Copy& factor, Recipe& recipe) {
  for (const Copy* copy : {&source, &factor}) {
    if (copy->tiles() == 0) continue;
    append_copies(conv, device, copy == &source ? source : source.skipped(),
                  copy == &factor ? factor : factor.skipped(), recipe);
    recipe.copies.push_back(
        {copy->from.role, copy->form(), copy->to.byte_offset, copy->bytes(), std::move(recipe.launches.back())});
    recipe.launches.pop_back();
  }
}

InPortions in_portions(const Conv& conv, const DeviceInfo& device) {
  return {conv, device, [&](const Conv& portion, Recipe& scratch) { plan_repacking(portion, device, scratch); }};
}

void build_portion(const Conv& conv, const DeviceInfo& device, const Config& config, Recipe& recipe) {
  const bool is_first = recipe.launches.empty();
  auto [source, factor, packed] = plan_repacking(conv, device, recipe);
  if (factor.is_prepared()) {
    append_copies(conv, device, source.skipped(), factor, recipe);
    recipe.prepare_with_last_launch(factor.bytes());
    factor = factor.skipped();
  }
  if (source.needed || factor.needed) append_copies(conv, device, source, factor, recipe);
  if (is_first) list_copies(conv, device, source, factor, recipe);
  (config.is_portable ? kImplicitGemm : kHopper).build(packed, device, config.multiplier, recipe);
}

void build(const Conv& conv, const DeviceInfo& device, std::string_view text, Recipe& recipe) {
  const auto config = read_id<Config>(text);
  if (!config.is_portable) hopper::require_supported(conv, device);
  in_portions(conv, device)
      .build([&](const Conv& portion, Recipe& into) { build_portion(portion, device, config, into); }, recipe);
}

std::vector<Candidate> portion_candidates(const Conv& conv, const DeviceInfo& device) {
  Recipe scratch;
  const auto [source, factor, packed] = plan_repacking(conv, device, scratch);
  const double seconds = copy_estimate(conv, device, source, factor.is_prepared() ? factor.skipped() : factor).seconds;

  Shortlist list;
  for (const Candidate& candidate : kHopper.candidates(packed, device)) {
    list.offer(list.new_kind(), Config{.multiplier = candidate.config}, candidate.seconds + seconds);
  }
  return list.fastest(kMostCandidates);
}

std::vector<Candidate> candidates(const Conv& conv, const DeviceInfo& device) {
  hopper::require_supported(conv, device);
  return in_portions(conv, device).candidates([&](const Conv& portion) { return portion_candidates(portion, device); });
}

}  // namespace

// Not dynamic: its workspace grows with the image.
constexpr Algorithm kRepack = {
    "repack",
    {kEveryPass, kFloatTypes, Feature::groups, Feature::upsample, Feature::shift, Feature::strict_math,
     Feature::pixel_shuffle, Feature::padded_source, Feature::source_prologue},
    candidates,
    build};

}  // namespace clconv::core
