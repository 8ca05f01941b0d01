#include "algorithms/igemm/layout.hpp"

#include <algorithm>
#include <numeric>

#include "algorithms/common/quantised.hpp"
#include "algorithms/common/refusal.hpp"
#include "algorithms/igemm/lines.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core::igemm {
namespace {

constexpr int kSumBytes = 4, kWordBytes = 4;
constexpr int kBanks = 32, kChunkBytes = 16;
constexpr int kMostWays = 32;
constexpr int kCheapSpills = 8;     // registers, which cost less than to load fragments late
constexpr int kLoopRegisters = 12;  // for counters and pointers

/// Spreads the work-items over a tile of vectors, with at least `least_run_lanes` of them side by side where that fits.
void spread(Staging& staging, int group_size, int least_run_lanes) {
  const bool along_k = staging.along_k;
  const int run_vectors = (along_k ? staging.tile_k : staging.tile_mn) / staging.vector;
  const int runs = along_k ? staging.tile_mn : staging.tile_k;
  const int run_lanes =
      std::gcd(std::gcd(run_vectors, group_size), std::max(least_run_lanes, group_size / std::gcd(runs, group_size)));
  const int other_lanes = std::gcd(runs, group_size / run_lanes);
  staging.mn_lanes = along_k ? other_lanes : run_lanes;
  staging.k_lanes = along_k ? run_lanes : other_lanes;
  staging.mn_turns = along_k ? runs / other_lanes : run_vectors / run_lanes;
  staging.k_turns = along_k ? run_vectors / run_lanes : runs / other_lanes;
}

Staging stage(const Access& access, int tile_mn, int tile_k, Type operand, const Mapping& mapping) {
  Staging staging{.tile_mn = tile_mn, .tile_k = tile_k, .along_k = access.along_k};
  staging.vector = std::gcd(std::min(access.vector, 16 / bytes_of(mapping.staged)), access.along_k ? tile_k : tile_mn);
  const int vector_bytes = staging.vector * bytes_of(operand);

  // An mn is decoded once and a k in every step, so a work-item takes as few k as it can while its neighbours
  // still read whole sectors together.
  spread(staging, mapping.group_size, access.along_k ? mapping.group_size : std::clamp(128 / vector_bytes, 8, 32));

  staging.k_is_contiguous = mapping.order == TileOrder::as_read ? access.along_k : mapping.order == TileOrder::k;
  const int run = staging.k_is_contiguous ? tile_k : tile_mn;
  const int padding = staging.k_is_contiguous ? mapping.k_padding : mapping.mn_padding;
  staging.pitch = run + padding;
  if (padding == 0) staging.swizzle = std::gcd(run * bytes_of(mapping.staged) / kChunkBytes, 8);
  if (mapping.swizzles_bands && staging.transposes()) staging.swizzled_bands = staging.swizzle;
  staging.elements = (staging.k_is_contiguous ? tile_mn : tile_k) * staging.pitch;
  const bool moves_as_it_is = mapping.staged == operand && (staging.vector == 1 || !staging.transposes());
  if (moves_as_it_is && can_copy(mapping.copy, vector_bytes)) staging.copy = mapping.copy;
  return staging;
}

Staging stage_a(const View& view, const Tiling& tiling, Type operand, const Mapping& mapping) {
  Staging staging = stage(view.source, tiling.tile_m, tiling.tile_k, operand, mapping);
  if (!mapping.reads_blocks) return staging;
  const int chunk = kChunkBytes / bytes_of(mapping.staged), slab = 2 * chunk;
  staging.is_in_blocks = true;
  staging.swizzle = staging.swizzled_bands = 1;
  staging.pitch = tiling.tile_m * slab + tiling.tile_m / 8 * chunk;
  staging.elements = tiling.tile_k / slab * staging.pitch;
  return staging;
}

/// The tile is filled a word at a time, by waves that read the halo's words side by side.
Shifting plan_shifting(const View& view, const Tiling& tiling, const Mapping& mapping) {
  Staging tile = stage_a(view, tiling, mapping.staged, mapping);
  const int run = tile.along_k ? tile.tile_k : tile.tile_mn;
  tile.vector = tile.transposes() ? 1 : std::gcd(kWordBytes / bytes_of(mapping.staged), run);
  spread(tile, mapping.group_size, kBanks);

  const bool taps_are_rows = view.sum.taps_are_rows;
  const int lanes = taps_are_rows ? tile.k_lanes : tile.mn_lanes;
  const int pixels = taps_are_rows ? tile.tile_k : tile.tile_mn;
  return {tile, view.halo, lanes * static_cast<int>(round_up(pixels / lanes, 4))};
}

/// The halo lies as it is read, with no padding, so that a channel's bank does not depend on its shift. The guards of
/// the tile's pixels follow it.
Staging stage_halo(const View& view, const Shifting& shifting, Type operand, Mapping mapping) {
  mapping.order = TileOrder::as_read;
  mapping.mn_padding = mapping.k_padding = 0;
  const int more_k = view.sum.taps_are_rows ? 2 * view.halo : 0, more_m = 2 * view.halo - more_k;
  Staging halo = stage(view.source, shifting.tile.tile_mn + more_m, shifting.tile.tile_k + more_k, operand, mapping);
  halo.swizzle = 1;
  halo.elements += shifting.guard_slots * kWordBytes / bytes_of(mapping.staged);
  return halo;
}

int slice_elements(const Tiling& tiling, int rows, bool along_columns) {
  return along_columns ? rows * (tiling.tile_n + 8) : tiling.tile_n * (rows + 4);
}

bool can_store_runs(const View& view, const Mapping& mapping) {
  return mapping.holds_pairs && view.result.along_k && view.result.vector > 1 && view.shifted != Shifted::result;
}

/// Columns that are copied one by one can be dealt out, so that a lane holds runs of 8. Others make runs of 4.
void store_runs(const View& view, GroupLayout& layout) {
  const int lane_columns = layout.tiling.part_n / 4;
  layout.stores_runs = true;
  layout.store_vector = std::gcd(std::gcd(view.result.vector, lane_columns), layout.b.along_k ? 8 : 4);
  if (layout.b.along_k) layout.b.dealt = layout.store_vector;
}

int staging_registers(const Staging& staging, int guard_registers, Type operand) {
  const int held =
      staging.is_in_background() ? 0 : staging.copies() * std::max(1, staging.vector * bytes_of(operand) / 4);
  return staging.mn_turns * (1 + guard_registers) + held;
}

/// For igemm/change.cl: the rows' digits, and one vector's elements as floats, with their scales and shifts.
int prologue_registers(const Prologue& prologue, const View& view, const Staging& source) {
  if (!prologue.affine) return prologue.is_present() ? source.vector : 0;
  return source.mn_turns + source.vector + 2 * (view.source.along_channel_digit ? source.vector : source.k_turns);
}

/// The parameters of matrix/tile.cl and igemm/grid.cl.
void describe_tile(const KernelBuilder::Side& side, const Staging& staging) {
  side.define("SIDE_K_IS_CONTIGUOUS", staging.k_is_contiguous);
  side.define("SIDE_PITCH", staging.pitch);
  side.define("SIDE_SWIZZLE", staging.swizzle);
  side.define("SIDE_SWIZZLED_BANDS", staging.swizzled_bands);
  side.define("SIDE_IS_IN_BLOCKS", staging.is_in_blocks);
  side.define("SIDE_DEALT", staging.dealt);
  side.define("SIDE_ALONG_K", staging.along_k);
  side.define("SIDE_VECTOR", staging.vector);
  side.define("SIDE_MN_LANES", staging.mn_lanes);
  side.define("SIDE_K_LANES", staging.k_lanes);
}

void describe_stager(const KernelBuilder::Side& side, const Staging& staging) {
  describe_tile(side, staging);
  side.define("SIDE_TILE_MN", staging.tile_mn);
  side.define("SIDE_TILE_K", staging.tile_k);
  side.define("SIDE_IS_ASYNC", staging.copy != AsyncCopy::none);
  side.define("SIDE_ELEMENTS", staging.elements);
}

void describe_store(const GroupLayout& layout, const View& view, KernelBuilder& kernel) {
  kernel.define("STORE", layout.stores_runs ? "igemm/store_runs.cl" : "igemm/store_tile.cl");
  if (layout.stores_runs) return;
  kernel.define("SLICE_M", layout.slice_m);
  kernel.define("SLICE_ELEMENTS", layout.slice_elements);
  kernel.define("STORE_ALONG_N", view.result.along_k);
  kernel.define("DESTINATION",
                view.shifted == Shifted::result ? "igemm/destination_shifted.cl" : "igemm/destination_plain.cl");
}

Obstacle obstacle_to(const Tiling& tiling, const Unit& unit) {
  if (std::max({tiling.tile_m, tiling.tile_n, tiling.tile_k}) > 1024 || tiling.stages < 2 || tiling.stages > 8) {
    return "takes tiles of up to 1024 a side, in 2 to 8 stages";
  }
  if (tiling.ways > kMostWays) return concat("takes at most ", kMostWays, " ways");
  if (tiling.tile_m % tiling.part_m != 0 || tiling.tile_n % tiling.part_n != 0 || tiling.tile_k % tiling.ways != 0)
    return "needs parts that divide the tile";
  return unit.obstacle(tiling);
}

}  // namespace

bool takes_ways(const Conv& conv, const View& view) { return !is_integer(conv.operand_type()) && view.halo == 0; }

Obstacle lay_out(const Conv& conv, const View& view, const Unit& unit, const DeviceInfo& device, GroupLayout& layout) {
  const Tiling tiling = layout.tiling;
  if (Obstacle obstacle = obstacle_to(tiling, unit)) return obstacle;
  if (tiling.ways > 1 && !takes_ways(conv, view)) return "sums in ways only floating types, and with no halo";
  const Mapping mapping = unit.map(tiling);
  if (Obstacle obstacle = launch_obstacle({.group_size = mapping.group_size}, device)) return obstacle;
  const int item_sums = tiling.sums() / mapping.group_size;
  if (item_sums > 256) return "keeps at most 256 sums in a work-item";

  const Type operand = carried_type(conv);
  std::optional<Shifting> shifting;
  if (view.halo > 0) shifting = plan_shifting(view, tiling, mapping);
  const Staging a = shifting ? stage_halo(view, *shifting, operand, mapping) : stage_a(view, tiling, operand, mapping);
  Staging b = stage(view.factor, tiling.tile_n, tiling.tile_k, operand, mapping);
  b.elements += mapping.mailbox_bytes / bytes_of(mapping.staged);
  const int64_t stage_elements = int64_t{tiling.stages} * (a.elements + b.elements);
  const int64_t stage_bytes = (stage_elements + (shifting ? shifting->tile.elements : 0)) * bytes_of(mapping.staged);

  // The sums leave through the same memory, in the largest slices that fit beside the rows' destinations.
  const int64_t destination_bytes = view.shifted == Shifted::result ? 32 : 8;
  const int64_t offset_bytes = tiling.tile_m * destination_bytes * (conv.epilogue.residual == Residual::none ? 1 : 2);
  const auto store_bytes = [&](int rows) {
    return int64_t{slice_elements(tiling, rows, view.result.along_k)} * kSumBytes + offset_bytes;
  };
  int slice_m = tiling.tile_m;
  while (store_bytes(slice_m) > stage_bytes && slice_m % (2 * mapping.m_period) == 0) slice_m /= 2;

  const int64_t ways_bytes = int64_t{tiling.ways - 1} * tiling.tile_m * tiling.tile_n * kSumBytes;
  const int64_t local_bytes = round_up(std::max({stage_bytes, store_bytes(slice_m), ways_bytes}), kChunkBytes);

  const bool padded = !shifting && std::ranges::any_of(view.sum.axes, &CorrelationAxis::padded);
  const int guard_registers = !padded ? 0 : view.guards_by_mask ? 1 : view.sum.rank;
  const int registers = item_sums + mapping.fragment_registers + staging_registers(a, guard_registers, operand) +
                        staging_registers(b, 0, operand) + prologue_registers(conv.prologue, view, a) + kLoopRegisters;
  layout = {.tiling = tiling,
            .mapping = mapping,
            .a = a,
            .b = b,
            .store_vector = std::gcd(view.result.vector, view.result.along_k ? tiling.tile_n : slice_m),
            .slice_m = slice_m,
            .slice_elements = slice_elements(tiling, slice_m, view.result.along_k),
            .footprint = {mapping.group_size, registers, local_bytes},
            .shifting = shifting};
  if (is_quantised(conv)) plan_lines(conv, view.sum, padded && !view.repeats, layout);
  Footprint& footprint = layout.footprint;
  // NVIDIA's driver may add a few bytes of its own, so what fills the reported size counts as beyond it.
  if (device.vendor == Vendor::nvidia && footprint.local_bytes == device.local_bytes)
    footprint.local_bytes += kChunkBytes;
  if (can_store_runs(view, mapping)) store_runs(view, layout);
  layout.runs_ahead = mapping.runs_ahead && !shifting &&
                      footprint.registers + mapping.ahead_registers <= item_registers(mapping, device) + kCheapSpills;
  return launch_obstacle(footprint, device);
}

int unpacking_registers(const GroupLayout& layout) {
  constexpr int kBytesForRegister = 8;
  const auto of = [](const Staging& staging) {
    return staging.transposes() ? staging.copies() * (staging.vector / kBytesForRegister) : 0;
  };
  return is_byte(layout.mapping.staged) ? of(layout.a) + of(layout.b) : 0;
}

void describe(const GroupLayout& layout, const View& view, Type operand, KernelBuilder& kernel, Recipe& recipe) {
  kernel.define("TILE_M", layout.tiling.tile_m);
  kernel.define("TILE_N", layout.tiling.tile_n);
  kernel.define("TILE_K", layout.tiling.tile_k);
  kernel.define("PART_M", layout.tiling.part_m);
  kernel.define("PART_N", layout.tiling.part_n);
  kernel.define("WAYS", layout.tiling.ways);
  kernel.define("HAS_WAYS", layout.tiling.ways > 1);
  kernel.define("ORDER", layout.runs_ahead ? "igemm/order_ahead.cl" : "igemm/order_plain.cl");
  kernel.define("STAGE_IS_OF_CHANNELS", stage_is_of_channels(view, layout.tiling.tile_k));
  kernel.define("STAGES", layout.tiling.stages);
  kernel.define("LOCAL_BYTES", layout.footprint.local_bytes);
  describe_store(layout, view, kernel);
  describe_staged(operand, layout.mapping.staged, kernel);
  describe(std::max(layout.a.copy, layout.b.copy), kernel, recipe);

  kernel.define("HAS_HALO", layout.shifting.has_value());
  describe_stager(kernel.side(layout.shifting ? "halo_" : "a_"), layout.a);
  describe_stager(kernel.side("b_"), layout.b);
  if (!layout.shifting) return;
  describe_tile(kernel.side("a_"), layout.shifting->tile);
  kernel.define("HALO_PIXELS", layout.shifting->pixels);
}

}  // namespace clconv::core::igemm
