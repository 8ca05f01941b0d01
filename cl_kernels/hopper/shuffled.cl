// The tensor maps of a shuffled layer. It is 2D, so a map's depth is free to take a part of k.
//
// @param COPY_RUN        channels of y whose filters one copy of w takes
// @param COPY_SUBPIXELS  and subpixels

#include "arch/hopper_boxes.cl"
#include "arch/hopper_tensor_map.cl"
#include "common/shuffle.cl"

// From the plain map of y, or of a residual, whose own `strides` these are. The depth counts the rows of subpixels, and
// the channels run on through one such row. So no box may reach past the last channel of a subpixel, unless the next
// one follows with no gap.
INLINE MapShape over_subpixels(MapShape shape, index4 strides) {
  shape.channels = (SHUFFLE - 1) * strides.x + shape.channels / SUBPIXELS;
  shape.extents.z = SHUFFLE, shape.strides.z = strides.y;
  return shape;
}

// Where a box lies in such a map.
INLINE BoxPlace place_among_subpixels(index_t k, index4 pixel, index4 strides) {
  const index4 digits = shuffled_digits(k);
  const BoxPlace place = {digits.x * strides.x + digits.w, (index4)(pixel.xy, digits.y, pixel.w)};
  return place;
}

// From the plain map of w, whose last dimension is the filters. That becomes the subpixel, and the depth y's channel,
// so a box arrives in the order of k.
INLINE MapShape with_dealt_filters(MapShape shape) {
  if (SHUFFLE_RUN == 1) return shape;
  shape.extents.z = shape.extents.w / SUBPIXELS, shape.extents.w = SUBPIXELS;
  shape.strides.z = shape.strides.w * SUBPIXELS;
  shape.box.z = COPY_RUN, shape.box.w = COPY_SUBPIXELS;
  return shape;
}

// Where (tap, k) lies in that map.
INLINE index4 dealt_filter(index4 at) {
  const index4 digits = shuffled_digits(at.w);
  return SHUFFLE_RUN == 1 ? at : (index4)(at.xy, digits.w, digits.y * SHUFFLE + digits.x);
}
