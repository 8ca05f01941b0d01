#include "algorithms/repack/copy.hpp"

#include <algorithm>
#include <bit>

#include "algorithms/common/conv_kernel.hpp"
#include "algorithms/common/cost_model.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core::repack {
namespace {

constexpr int kLargestGroup = 256;
constexpr int kRegisters = 48;
constexpr double kTileClocks = 500, kTileLatencies = 3;

Type copy_type(const Copy& copy) { return copy.tripling ? Type::bf16 : copy.from.type; }
int read_vector(const Copy& copy) { return kVectorBytes / bytes_of(copy.from.type); }

/// A tile's pixel takes up to a line of the cache in the copy.
int tile_vectors(const Copy& copy) {
  const int64_t most = std::min(copy.tripling ? 16 : 8, copy.group_size);
  return static_cast<int>(
      std::bit_ceil(static_cast<uint64_t>(std::min(copy.padded_channels() / read_vector(copy), most))));
}

int tile_channels(const Copy& copy) { return tile_vectors(copy) * read_vector(copy); }
int tile_pixels(const Copy& copy) { return std::clamp(4 * copy.group_size / tile_vectors(copy), 1, copy.group_size); }
int local_vectors(const Copy& copy) { return tile_pixels(copy) * (tile_vectors(copy) | 1); }

int64_t tile_count(const Copy& copy) {
  return copy.needed ? ceil_div(copy.pixels(), tile_pixels(copy)) * ceil_div(copy.channels(), tile_channels(copy)) : 0;
}

std::vector<int64_t> form_of(const Copy& copy) {
  std::vector<int64_t> numbers = {bytes_of(copy.from.type), copy.contiguous};
  for (const Dim& dim : copy.from.dims) numbers.insert(numbers.end(), {dim.size, dim.stride});
  if (copy.tripling) numbers.insert(numbers.end(), {copy.tripling->low_place, copy.tripling->groups});
  return numbers;
}

void describe(std::string_view instance, const Copy& copy, KernelBuilder& kernel) {
  const KernelBuilder::Side side = kernel.side(instance);
  const int outer_dim = kOuter + kChannel - copy.contiguous;
  const Dim& channels = copy.from.dims[copy.contiguous];
  side.define("SIDE_CHANNELS", copy.channels());
  side.define("SIDE_CHANNEL_STRIDE", stride_of(channels));
  side.define("SIDE_READS_CHANNELS", channels.stride == 1 && !channels.stride_varies);
  side.define("SIDE_PITCH", copy.pitch());
  side.define("SIDE_EXTENTS", digits_of(copy.from, outer_dim, size_of));
  side.define("SIDE_STRIDES", digits_of(copy.from, outer_dim, stride_of));
  side.define("SIDE_TILE_CHANNELS", tile_channels(copy));
  side.define("SIDE_TILE_PIXELS", tile_pixels(copy));
  side.define("SIDE_PIXELS", Value{copy.pixels(), true});
  if (const std::optional<Tripling>& tripling = copy.tripling) {
    const int64_t summed = copy.padded_channels() / std::max<int64_t>(tripling->groups, 1);
    side.define("SIDE_LOW_PLACE", tripling->low_place);
    side.define("SIDE_PLACE_STRIDE", tripling->groups > 0 ? Value{summed} : Value{copy.pixels() * summed, true});
    side.define("SIDE_SUMMED_CHANNELS", summed);
  }
  add_buffer(copy.from, kernel);
  add_buffer(copy.to, kernel);
}

Estimate copy_estimate(const Conv& conv, const DeviceInfo& device, const Copy& source, const Copy& factor) {
  if (!source.needed && !factor.needed) return {};
  const double read_share = source.tripling ? ratio(bytes_of(Type::f32), kPlaces * bytes_of(Type::bf16)) : 1;
  const double bytes = (1 + read_share) * product(source.bytes() + factor.bytes());
  const Work work{.groups = product(tile_count(source) + tile_count(factor)),
                  .footprint = {source.group_size, kRegisters, int64_t{local_vectors(source)} * kVectorBytes},
                  .busy_clocks = kTileClocks,
                  .waiting_clocks = kTileLatencies * kLoadLatencyClocks,
                  .cache_bytes = bytes,
                  .memory_bytes = bytes};
  return estimate_of(work, device) + memory_time(scattered_image_seconds(conv, device));
}

void append_launch(const Conv& conv, const DeviceInfo& device, const Copy& source, const Copy& factor, Recipe& recipe) {
  KernelBuilder kernel = start_kernel("repack", "repack/repack.cl", conv, device);
  kernel.define("VECTOR", read_vector(source));
  kernel.define("LOCAL_VECTORS", std::max(local_vectors(source), local_vectors(factor)));
  kernel.define("MAKES_TRIPLES", source.tripling.has_value());
  kernel.size("FACTOR_TILES", tile_count(factor));
  describe("source_", source, kernel);
  describe("factor_", factor, kernel);
  kernel.launch(recipe, tile_count(source) + tile_count(factor), source.group_size,
                copy_estimate(conv, device, source, factor));
}

/// Tells sequences of the copies, and how to make each without the other.
void list_copies(const Conv& conv, const DeviceInfo& device, const Copy& source, const Copy& factor, Recipe& recipe) {
  for (const Copy* copy : {&source, &factor}) {
    if (tile_count(*copy) == 0) continue;
    append_launch(conv, device, copy == &source ? source : source.skipped(),
                  copy == &factor ? factor : factor.skipped(), recipe);
    recipe.copies.push_back(
        {copy->from.role, form_of(*copy), copy->to.byte_offset, copy->bytes(), std::move(recipe.launches.back())});
    recipe.launches.pop_back();
  }
}

}  // namespace

Copy Copy::skipped() const {
  Copy other = *this;
  other.needed = false;
  other.to.role = from.role;
  other.to.byte_offset = from.byte_offset;
  return other;
}

int64_t Copy::padded_channels() const { return round_up(channels(), kVectorBytes / bytes_of(copy_type(*this))); }

int64_t Copy::bytes() const {
  return needed ? pixels() * padded_channels() * (tripling ? kPlaces : 1) * bytes_of(copy_type(*this)) : 0;
}

Copy plan_copy(Tensor& tensor, Copy wanted, bool is_constant, const DeviceInfo& device, Recipe& recipe) {
  Copy copy = wanted;
  copy.from = copy.to = tensor;
  copy.group_size =
      static_cast<int>(std::bit_floor(static_cast<unsigned>(std::min(kLargestGroup, device.max_group_size))));
  if (!copy.needed) return copy;

  const int outer = kOuter + kChannel - copy.contiguous;
  const bool triples_channels = copy.tripling && copy.tripling->groups > 0;
  if (copy.tripling && !triples_channels) copy.to.dims[outer].size *= kPlaces;
  copy.to.type = copy_type(copy);
  copy.to.dims[copy.contiguous].size = copy.pitch();
  copy.to = copy.to.packed({outer, kDepth, kHeight, kWidth, copy.contiguous});
  if (!triples_channels) copy.to.dims[copy.contiguous].size = copy.channels();
  copy.to.role = is_constant ? Role::prepared_w : Role::workspace;
  copy.to.align = kWorkspaceAlignment;
  if (!is_constant) copy.to.byte_offset = recipe.reserve(copy.bytes());
  tensor = copy.to;
  if (is_constant) tensor.role = Role::w;
  return copy;
}

double copy_seconds(const Conv& conv, const DeviceInfo& device, const Copy& source, const Copy& factor) {
  return copy_estimate(conv, device, source, factor.is_prepared() ? factor.skipped() : factor).seconds;
}

void append_copies(const Conv& conv, const DeviceInfo& device, const Copy& source, Copy factor, Recipe& recipe) {
  const bool is_first = recipe.launches.empty();
  if (factor.is_prepared()) {
    append_launch(conv, device, source.skipped(), factor, recipe);
    recipe.prepare_with_last_launch(factor.bytes());
    factor = factor.skipped();
  }
  if (source.needed || factor.needed) append_launch(conv, device, source, factor, recipe);
  if (is_first) list_copies(conv, device, source, factor, recipe);
}

}  // namespace clconv::core::repack
