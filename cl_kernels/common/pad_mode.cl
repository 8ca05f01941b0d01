// Where a position in the padding reads the image. Any position leads to an element, also one that lies beyond the
// padding, in a tile's overhang.
//
// @param HAS_PAD_MODE  whether the padding repeats elements, and is not zeros

#include "common/basics.cl"

INLINE index_t pad_replicate(index_t position, index_t last) { return min(max(position, (index_t)0), last); }

INLINE index_t pad_reflect(index_t position, index_t last) {
  position = abs(position);
  return max(min(position, 2 * last - position), (index_t)0);
}

INLINE index_t pad_circular(index_t position, index_t last) {
  position += position < 0 ? last + 1 : position > last ? -last - 1 : 0;
  return min((unsigned_index_t)position, (unsigned_index_t)last);
}

#if HAS_PAD_MODE
// @param PAD_MODE  the mode's function

INLINE index_t padded_position(index_t position, index_t extent) { return PAD_MODE(position, extent - 1); }
#endif
