// Where a shift convolution reads x. The output that lies on a pixel reads each channel at that pixel plus the
// channel's shift. Positions are (w, h, d, channel).
//
// @param REACH             the largest shift on each axis
// @param IMAGE_EXTENTS     width and height of x
// @param SHIFTED_CHANNELS  channels of x
// @param KEEPS_EDGE        whether edge=keep

#include "common/basics.cl"

// Channels past the end repeat the last one.
INLINE index4 shift_of(const global int* shifts, index_t channel) {
  const int2 shift = ((const global int2*)shifts)[min(channel, (index_t)(SHIFTED_CHANNELS - 1))];  // dh, dw
  return (index4)(shift.y, shift.x, 0, 0);
}

INLINE bool is_in_image(index4 pixel, const Sizes sizes) {
  return is_within(pixel.x, IMAGE_EXTENTS.x) & is_within(pixel.y, IMAGE_EXTENTS.y);
}

// With edge=keep, an output whose window leaves the image reads its own pixel.
INLINE bool is_kept(index4 pixel, const Sizes sizes) {
  return KEEPS_EDGE && !(is_in_image(pixel - REACH, sizes) & is_in_image(pixel + REACH, sizes));
}
