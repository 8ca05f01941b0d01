// The positions at which the filter meets an element of x. `nearest` repeats it within the image, and a padding mode
// beyond.
//
// @param NEAREST  how many times each element is repeated

#include "common/input.cl"
#include "common/pad_mode.cl"

// The element at `scaled / divisor` along an axis, or -1 in a gap.
INLINE index_t repeated_element(index_t scaled, index_t divisor, index_t nearest, index_t extent) {
  index_t position = scaled / divisor;
#if HAS_PAD_MODE
  position = padded_position(position, extent * nearest);
#endif
  return scaled % divisor == 0 && has_input(position, extent * nearest) ? position / nearest : -1;
}

// The first position from `position` on that has `element`, or else one beyond `last`.
INLINE index_t next_repeat(index_t position, index_t last, index_t element, index_t nearest, index_t extent) {
  while (position <= last && repeated_element(position, 1, nearest, extent) != element) {
    if (!is_within(position, extent * nearest)) {
      ++position;
    } else {
      position = position < element * nearest ? element * nearest : extent * nearest;
    }
  }
  return position;
}

#define FOR_EACH_REPEAT_ALONG(axis, position, element, first, last, extents)                          \
  NO_UNROLL for (position.axis = (first).axis;                                                        \
                 (position.axis = next_repeat(position.axis, (last).axis, element.axis, NEAREST.axis, \
                                              extents.axis)) <= (last).axis;                          \
                 ++position.axis)

// Takes `position` through all from `first` to `last` that have `element`, of an image of these `extents`.
#define FOR_EACH_REPEAT(position, element, first, last, extents)    \
  FOR_EACH_REPEAT_ALONG(z, position, element, first, last, extents) \
  FOR_EACH_REPEAT_ALONG(y, position, element, first, last, extents) \
  FOR_EACH_REPEAT_ALONG(x, position, element, first, last, extents)
