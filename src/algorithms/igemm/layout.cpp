#include "algorithms/igemm/layout.hpp"

#include <algorithm>
#include <numeric>

#include "algorithms/common/refusal.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core::igemm {
namespace {

constexpr int kSumBytes = 4, kWordBytes = 4;
constexpr int kBanks = 32;

/// Spreads the work-items over a tile of vectors, with at least `least_run_lanes` of them side by side where that fits.
void spread(Staging& staging, int group_size, int least_run_lanes) {
  const bool along_terms = staging.along_terms;
  const int run_vectors = (along_terms ? staging.terms : staging.lines) / staging.vector;
  const int runs = along_terms ? staging.lines : staging.terms;
  const int run_lanes =
      std::gcd(std::gcd(run_vectors, group_size), std::max(least_run_lanes, group_size / std::gcd(runs, group_size)));
  const int other_lanes = std::gcd(runs, group_size / run_lanes);
  staging.line_lanes = along_terms ? other_lanes : run_lanes;
  staging.term_lanes = along_terms ? run_lanes : other_lanes;
  staging.line_turns = along_terms ? runs / other_lanes : run_vectors / run_lanes;
  staging.term_turns = along_terms ? run_vectors / run_lanes : runs / other_lanes;
}

Staging stage(const Access& access, int lines, int terms, Type operand, const Mapping& mapping) {
  Staging staging{.lines = lines, .terms = terms, .along_terms = access.along_terms};
  staging.vector = std::gcd(std::min(access.vector, 16 / bytes_of(mapping.staged)), access.along_terms ? terms : lines);
  const int vector_bytes = staging.vector * bytes_of(operand);

  // Lines are decoded once and terms in every step, so a work-item takes as few terms as it can while its neighbours
  // still read whole sectors together.
  spread(staging, mapping.group_size, access.along_terms ? mapping.group_size : std::clamp(128 / vector_bytes, 8, 32));

  const bool terms_together =
      mapping.order == TileOrder::as_read ? access.along_terms : mapping.order == TileOrder::terms;
  staging.line_pitch = terms_together ? terms + mapping.terms_padding : 1;
  staging.term_pitch = terms_together ? 1 : lines + mapping.lines_padding;
  staging.elements = terms_together ? lines * staging.line_pitch : terms * staging.term_pitch;
  staging.async = mapping.copies_async && mapping.staged == operand && vector_bytes >= 4 &&
                  (staging.vector == 1 || !staging.transposes());
  return staging;
}

/// The tile is filled a word at a time, by waves that read the halo's words side by side.
Shifting plan_shifting(const View& view, const Tiling& tiling, const Mapping& mapping) {
  Staging tile = stage(view.source, tiling.rows, tiling.terms, mapping.staged, mapping);
  const int run = tile.along_terms ? tile.terms : tile.lines;
  tile.vector = tile.transposes() ? 1 : std::gcd(kWordBytes / bytes_of(mapping.staged), run);
  spread(tile, mapping.group_size, kBanks);

  const bool taps_are_rows = view.sum.taps_are_rows;
  const int lanes = taps_are_rows ? tile.term_lanes : tile.line_lanes;
  const int pixels = taps_are_rows ? tile.terms : tile.lines;
  return {tile, view.halo, lanes * static_cast<int>(round_up(pixels / lanes, 4))};
}

/// The halo lies as it is read, with no padding, so that a channel's bank does not depend on its shift. The guards of
/// the tile's pixels follow it.
Staging stage_halo(const View& view, const Shifting& shifting, Type operand, Mapping mapping) {
  mapping.order = TileOrder::as_read;
  mapping.lines_padding = mapping.terms_padding = 0;
  const int more_terms = view.sum.taps_are_rows ? 2 * view.halo : 0, more_lines = 2 * view.halo - more_terms;
  Staging halo =
      stage(view.source, shifting.tile.lines + more_lines, shifting.tile.terms + more_terms, operand, mapping);
  halo.elements += shifting.guard_slots * kWordBytes / bytes_of(mapping.staged);
  return halo;
}

int slice_elements(const Tiling& tiling, int rows, bool along_columns) {
  return along_columns ? rows * (tiling.columns + 8) : tiling.columns * (rows + 4);
}

int staging_registers(const Staging& staging, int guard_registers, Type operand) {
  const int held = staging.async ? 0 : staging.copies() * std::max(1, staging.vector * bytes_of(operand) / 4);
  return staging.line_turns * (1 + guard_registers) + held;
}

void describe(std::string_view side, const Staging& staging, KernelBuilder& kernel) {
  kernel.define(concat(side, "_LINES"), staging.lines);
  kernel.define(concat(side, "_TERMS"), staging.terms);
  kernel.define(concat(side, "_ALONG_TERMS"), staging.along_terms);
  kernel.define(concat(side, "_VECTOR"), staging.vector);
  kernel.define(concat(side, "_IS_ASYNC"), staging.async);
  kernel.define(concat(side, "_LINE_LANES"), staging.line_lanes);
  kernel.define(concat(side, "_TERM_LANES"), staging.term_lanes);
  kernel.define(concat(side, "_LINE_PITCH"), staging.line_pitch);
  kernel.define(concat(side, "_TERM_PITCH"), staging.term_pitch);
  kernel.define(concat(side, "_TILE_ELEMENTS"), staging.elements);
}

}  // namespace

GroupLayout lay_out(const Conv& conv, const View& view, const Unit& unit, const Tiling& tiling,
                    const DeviceInfo& device) {
  require(std::max({tiling.rows, tiling.columns, tiling.terms}) <= 1024 && tiling.stages >= 2 && tiling.stages <= 8,
          "takes tiles of up to 1024 a side, in 2 to 8 stages");
  require(tiling.rows % tiling.part_rows == 0 && tiling.columns % tiling.part_columns == 0,
          "needs parts that divide the tile");
  const Mapping mapping = unit.map(conv, device, tiling);
  require(mapping.group_size <= device.max_group_size, "needs ", mapping.group_size, " work-items, and the device has ",
          device.max_group_size);
  const int item_sums = tiling.rows * tiling.columns / mapping.group_size;
  require(item_sums <= 256, "keeps at most 256 sums in a work-item");

  const Type operand = conv.operand_type();
  std::optional<Shifting> shifting;
  if (view.halo > 0) shifting = plan_shifting(view, tiling, mapping);
  const Staging source = shifting ? stage_halo(view, *shifting, operand, mapping)
                                  : stage(view.source, tiling.rows, tiling.terms, operand, mapping);
  Staging factor = stage(view.factor, tiling.columns, tiling.terms, operand, mapping);
  factor.elements += mapping.spare_bytes / bytes_of(mapping.staged);
  const int64_t stage_elements = int64_t{tiling.stages} * (source.elements + factor.elements);
  const int64_t stage_bytes = (stage_elements + (shifting ? shifting->tile.elements : 0)) * bytes_of(mapping.staged);

  // The sums leave through the same memory, in the largest slices that fit beside the rows' targets.
  const int64_t target_bytes = view.shifted == Shifted::result ? 32 : 8;
  const int64_t offset_bytes = tiling.rows * target_bytes * (conv.epilogue.residual == Residual::none ? 1 : 2);
  const auto store_bytes = [&](int rows) {
    return int64_t{slice_elements(tiling, rows, view.result.along_terms)} * kSumBytes + offset_bytes;
  };
  int slice_rows = tiling.rows;
  while (store_bytes(slice_rows) > stage_bytes && slice_rows % (2 * mapping.row_period) == 0) slice_rows /= 2;

  const int64_t local_bytes = round_up(std::max(stage_bytes, store_bytes(slice_rows)), 16);
  const int64_t limit = device.most_local_bytes();
  require(local_bytes <= limit, "needs ", local_bytes, " bytes of local memory, and the device has ", limit);

  const bool padded = !shifting && std::ranges::any_of(view.sum.axes, &CorrelationAxis::padded);
  const int guard_registers = !padded ? 0 : view.guards_by_mask ? 1 : view.sum.rank;
  const int registers = item_sums + mapping.fragment_registers + staging_registers(source, guard_registers, operand) +
                        staging_registers(factor, 0, operand) + 12;
  return {.tiling = tiling,
          .mapping = mapping,
          .source = source,
          .factor = factor,
          .store_vector = std::gcd(view.result.vector, view.result.along_terms ? tiling.columns : slice_rows),
          .slice_rows = slice_rows,
          .slice_elements = slice_elements(tiling, slice_rows, view.result.along_terms),
          .footprint = {mapping.group_size, registers, local_bytes},
          .shifting = shifting};
}

void describe(const GroupLayout& layout, KernelBuilder& kernel) {
  kernel.define("TILE_ROWS", layout.tiling.rows);
  kernel.define("TILE_COLUMNS", layout.tiling.columns);
  kernel.define("TILE_TERMS", layout.tiling.terms);
  kernel.define("PART_ROWS", layout.tiling.part_rows);
  kernel.define("PART_COLUMNS", layout.tiling.part_columns);
  kernel.define("STAGES", layout.tiling.stages);
  kernel.define("LOCAL_BYTES", layout.footprint.local_bytes);
  kernel.define("SLICE_ROWS", layout.slice_rows);
  kernel.define("SLICE_ELEMENTS", layout.slice_elements);
  kernel.define("TO_STAGED(value)", bytes_of(layout.mapping.staged) == kSumBytes ? "operand_to_sum(value)" : "(value)");
  describe(layout.shifting ? "HALO" : "SOURCE", layout.source, kernel);
  if (layout.shifting) {
    Staging tile = layout.shifting->tile;
    tile.async = layout.source.async;
    tile.elements = layout.source.elements;  // what the source takes of a stage
    describe("SOURCE", tile, kernel);
    kernel.define("HALO", layout.shifting->pixels);
  }
  describe("FACTOR", layout.factor, kernel);
  kernel.element_type("staged", layout.mapping.staged);
}

void include_staging(const GroupLayout& layout, KernelBuilder& kernel) {
  const auto include = [&](const char* side, const Staging& staging) {
    kernel.include(staging.async ? "igemm/copy_async.cl" : "igemm/copy_through_registers.cl", "side_", side);
    kernel.include("igemm/stage.cl", "side_", side);
  };
  if (layout.shifting) kernel.include("igemm/halo_view.cl");
  include(layout.shifting ? "halo_" : "source_", layout.source);
  if (layout.shifting) kernel.include("igemm/halo.cl");
  include("factor_", layout.factor);
}

}  // namespace clconv::core::igemm
