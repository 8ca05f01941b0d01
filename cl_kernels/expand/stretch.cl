// For a map that fills a vector in stretches, each of which lies together in the tensor that is gathered from.
//
// @param STRETCH       elements that are read at once
// @param FROM_EXTENTS  that tensor's width, height and depth

#include "expand/from.cl"

// Adds zeros for one beyond the tensor, with no branch that would keep loads apart.
INLINE void add_stretch(sum_t* sums, const global from_t* from, index4 at, index_t outer, const Sizes sizes) {
  const bool exists =
      is_within(at.x, FROM_EXTENTS.x) & is_within(at.y, FROM_EXTENTS.y) & is_within(at.z, FROM_EXTENTS.z);
  const index_t offset = exists ? offset_of(at, FROM_STRIDES) + outer * FROM_OUTER_STRIDE : 0;
  PACK(from, STRETCH) pack;
  BITS_OF(pack) = *(const global BITS(from, STRETCH)*)(from + offset);
  UNROLL for (int i = 0; i < STRETCH; ++i) sums[i] += exists ? from_to_sum(pack.at[i]) : 0;
}
