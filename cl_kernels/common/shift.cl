// In a shift convolution, the output that lies on a pixel reads each channel at that pixel plus the channel's shift,
// which is at most REACH. Positions are (w, h, d, channel), and IMAGE_EXTENTS are those of x.

// Channels past the end repeat the last one.
INLINE index4 shift_of(const global int* shifts, index_t channel) {
  const int2 shift = ((const global int2*)shifts)[min(channel, (index_t)(SHIFTED_CHANNELS - 1))];  // dh, dw
  return (index4)(shift.y, shift.x, 0, 0);
}

INLINE bool is_in_image(index4 pixel, const Sizes sizes) {
  return ((unsigned_index_t)pixel.x < (unsigned_index_t)IMAGE_EXTENTS.x) &
         ((unsigned_index_t)pixel.y < (unsigned_index_t)IMAGE_EXTENTS.y);
}

// With edge=keep, an output whose window leaves the image reads its own pixel.
INLINE bool is_kept(index4 pixel, const Sizes sizes) {
  return KEEPS_EDGE && !(is_in_image(pixel - REACH, sizes) & is_in_image(pixel + REACH, sizes));
}
