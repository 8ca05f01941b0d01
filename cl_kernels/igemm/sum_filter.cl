// Prepares a constant filter of bytes: a work-group copies one column as it lies, and writes its sum.
//
// @param FILTER_IS_UNSIGNED  whether the filter is u8
// @param GROUP_COLUMNS       columns of one group
// @param GROUP_STRIDE        from one group of the filter to the next
// @param COLUMN_STRIDE       from one column to the next
// @param FILTER_EXTENTS      how many terms there are, as (w, h, d, channel)
// @param FILTER_STRIDES      strides of the filter's terms, digit by digit

#include "common/operands.cl"

KERNEL sum_filter(BUFFER(const operand_t, filter), BUFFER(operand_t, copy), BUFFER(uint, column_sums),
                  const Sizes sizes) {
  local uint total;
  if (get_local_id(0) == 0) total = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  index_t group = get_group_id(0);
  const index_t column = take_digit(&group, GROUP_COLUMNS);
  const index_t first = group * GROUP_STRIDE + column * COLUMN_STRIDE;
  const index4 extents = FILTER_EXTENTS;
  const index_t terms = extents.x * extents.y * extents.z * extents.w;
  uint share = 0;
  NO_UNROLL for (index_t term = get_local_id(0); term < terms; term += GROUP_SIZE) {
    const index_t at = first + offset_of(digits_of(term, extents), FILTER_STRIDES);
    const operand_t byte = filter[filter_offset + at];
    copy[copy_offset + at] = byte;
    share += FILTER_IS_UNSIGNED ? (int)as_uchar(byte) : (int)byte;
  }
  atomic_add(&total, share);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0) column_sums[column_sums_offset + get_group_id(0)] = total;
}
