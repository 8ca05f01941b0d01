#include "algorithms/igemm/lines.hpp"

#include <algorithm>
#include <numeric>

#include "algorithms/common/quantised.hpp"
#include "algorithms/igemm/column_sums.hpp"
#include "algorithms/igemm/units.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core::igemm {
namespace {

constexpr int kWordBytes = 4, kShareBytes = 16;
constexpr int kFragmentTerms = 32, kFragmentLines = 8;  // of NVIDIA's, where a lane has a share of every eighth line
constexpr int kMostSharers = 4;
constexpr int kZeroRegisters = 2;
constexpr int kDeepStageRegisters = 4;  // for the places of more than two steps, which depend on the wave
constexpr int kFillerRegisters = 7, kFilledCopyRegisters = 1;  // where a store may stand in for an asynchronous copy

/// For one operand of a unit that sums its fragments. `loaders` waves load each of them.
void share_fragments(Lines& lines, int part_mn, int loaders, int tile_k) {
  if (!lines.is_summed) return;
  lines.count = part_mn / kFragmentLines;
  lines.sharers = std::gcd(tile_k / kFragmentTerms, kMostSharers);
  while (lines.sharers > loaders) lines.sharers /= 2;
  lines.instructions = ratio(part_mn * tile_k, kWordBytes * kFragmentTerms * lines.sharers);
}

void sum_held_copies(Staging& staging) {
  Lines& lines = staging.lines;
  const double words = product(staging.copies(), ceil_div(staging.vector, kWordBytes));
  if (lines.is_flipped) lines.instructions += words;
  if (!lines.is_summed) return;
  lines.count = staging.mn_turns * (staging.along_k ? 1 : staging.vector);
  lines.instructions += staging.along_k ? words : product(staging.copies(), staging.vector);
}

void describe(const KernelBuilder::Side& side, const Lines& lines) {
  side.define("SIDE_IS_FLIPPED", lines.is_flipped);
  side.define("SIDE_HAS_GAPS", lines.has_gaps);
  side.define("SIDE_IS_SUMMED", lines.is_summed);
  side.define("SIDE_LINES", std::max(lines.count, 1));
  side.define("SIDE_SHARERS", lines.sharers);
}

}  // namespace

void plan_lines(const Conv& conv, const Correlation& sum, bool has_gaps, GroupLayout& layout) {
  const Tiling& tiling = layout.tiling;
  Lines &a = layout.a.lines, &b = layout.b.lines;
  a.has_gaps = has_gaps && conv.zero_points.source;
  a.is_flipped = has_unsigned_source(conv) && !layout.mapping.sums_lines;
  b.is_flipped = has_unsigned_factor(conv) && !layout.mapping.sums_lines;
  a.is_summed = b.is_flipped || conv.zero_points.factor != FilterZero::none;
  const bool needs_columns = a.is_flipped || conv.zero_points.source;
  b.is_summed_ahead = needs_columns && can_prepare_column_sums(conv, sum);
  b.is_summed = needs_columns && !b.is_summed_ahead;
  if (layout.mapping.sums_lines) {
    share_fragments(a, tiling.part_m, tiling.tile_n / tiling.part_n, tiling.tile_k);
    share_fragments(b, tiling.part_n, tiling.tile_m / tiling.part_m, tiling.tile_k);
    if (tiling.tile_k > 2 * kFragmentTerms) layout.footprint.registers += kDeepStageRegisters;
  } else {
    sum_held_copies(layout.a);
    sum_held_copies(layout.b);
  }
  const int table_bytes = tiling.tile_m * (a.sharers * kShareBytes + kWordBytes) +
                          tiling.tile_n * (b.sharers * kShareBytes + 2 * kWordBytes);
  layout.footprint.registers += a.count + b.count + kZeroRegisters;
  if (a.has_gaps && layout.a.is_in_background())
    layout.footprint.registers += kFillerRegisters + kFilledCopyRegisters * layout.a.copies();
  layout.footprint.local_bytes = std::max(layout.footprint.local_bytes, round_up(table_bytes, kShareBytes));
}

double line_instructions(const GroupLayout& layout) {
  return layout.a.lines.instructions + layout.b.lines.instructions;
}

double removal_instructions(const GroupLayout& layout) {
  return (layout.a.lines.is_summed ? 1 : 0) + (layout.b.lines.is_summed || layout.b.lines.is_summed_ahead ? 1 : 0);
}

void describe_lines(const Conv& conv, const GroupLayout& layout, const DeviceInfo& device, KernelBuilder& kernel,
                    Recipe& recipe) {
  const bool by_unit = is_quantised(conv) && layout.mapping.sums_lines;
  describe_quantised(conv, kernel);
  kernel.define("UNIT_SUMS_LINES", by_unit);
  kernel.define("STAGERS_SUM_LINES", is_quantised(conv) && !by_unit);
  if (!is_quantised(conv)) return;
  describe(kernel.side("a_"), layout.a.lines);
  describe(kernel.side("b_"), layout.b.lines);
  if (by_unit) return;
  const DotProduct dot = dot_product_of(device);
  kernel.define("LINE_DOT_PRODUCT", dot.file);
  // For waves of 8, older compilers of Intel's would multiply byte by byte.
  kernel.define("SUMS_BY_DOTS", dot.path.has_value() || (device.vendor == Vendor::intel && device.wave_size == 16));
  if (dot.path) recipe.paths.insert(*dot.path);
}

}  // namespace clconv::core::igemm
