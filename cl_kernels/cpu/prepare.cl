// Prepares a constant filter for the CPU kernel. A work-item writes one panel, with zeros in the lanes past the last.
//
// @param PANEL_LANES     lanes of a panel
// @param FILTER_LANES    lanes of the filter: its groups, or the columns of one group
// @param LANE_STRIDE     from one lane of the filter to the next
// @param OTHER_STRIDE    from one group to the next, or from one column if the lanes are groups
// @param FILTER_EXTENTS  how many terms there are, as (w, h, d, channel)
// @param FILTER_STRIDES  strides of the filter's terms, digit by digit
// @param TAP_PERIODS     how far apart the terms of a phase are

#include "common/operands.cl"
#include "cpu/prepared_layout.cl"

KERNEL cpu_prepare(BUFFER(const operand_t, filter), BUFFER(float, prepared), const Sizes sizes) {
  const index4 extents = FILTER_EXTENTS;
  const index_t terms = extents.x * extents.y * extents.z * extents.w;
  global float* panel = prepared + prepared_offset + get_group_id(0) * terms * PANEL_LANES;
  index_t other = get_group_id(0);
  const index_t first_lane = take_digit(&other, CEIL_DIV(FILTER_LANES, PANEL_LANES)) * PANEL_LANES;
  filter += filter_offset + other * OTHER_STRIDE + first_lane * LANE_STRIDE;

  NO_UNROLL for (index_t index = 0; index < terms; ++index) {
    const index4 term = digits_of(index, extents);
    const global operand_t* from = filter + offset_of(term, FILTER_STRIDES);
    global float* to =
        panel + prepared_place(term / TAP_PERIODS, term % TAP_PERIODS, TAP_PERIODS, extents) * PANEL_LANES;
    NO_UNROLL for (int lane = 0; lane < PANEL_LANES; ++lane) {
      to[lane] = first_lane + lane < FILTER_LANES ? operand_to_sum(from[lane * LANE_STRIDE]) : 0.0f;
    }
  }
}
