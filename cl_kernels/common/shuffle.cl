// The channels of a shuffled y. Filter (channel * SHUFFLE + i) * SHUFFLE + j makes `channel` of y at the subpixel in
// row i and column j of each pixel. A kernel keeps the rows of the plain layer, and so a subpixel is a part of k.
//
// It may count k in any order. Here SHUFFLE_RUN channels of y are the fastest, then the subpixels, and then the further
// runs. With a run of 1 that is the order of the filters.
//
// @param SHUFFLE                    subpixels of a pixel, along each axis
// @param SHUFFLE_RUN                channels of y that k counts together
// @param SHUFFLED_STRIDES           y's own strides, as (w, h, d, channel)
// @param SHUFFLED_RESIDUAL_STRIDES  the same of a shuffled residual

#include "common/basics.cl"

#define SUBPIXELS (SHUFFLE * SHUFFLE)

// As (j, i, 0, channel of y).
INLINE index4 shuffled_digits(index_t k) {
  index4 digits = 0;
  digits.w = take_digit(&k, SHUFFLE_RUN);
  digits.x = take_digit(&k, SHUFFLE);
  digits.y = take_digit(&k, SHUFFLE);
  digits.w += k * SHUFFLE_RUN;
  return digits;
}

INLINE index_t filter_at(index4 digits) { return digits.w * SUBPIXELS + digits.y * SHUFFLE + digits.x; }
INLINE index_t filter_of(index_t k) { return SHUFFLE_RUN == 1 ? k : filter_at(shuffled_digits(k)); }

// From a pixel's first element to its k-th.
#define SHUFFLED_OFFSET(k) offset_of(shuffled_digits(k), SHUFFLED_STRIDES)
#define SHUFFLED_RESIDUAL_OFFSET(k) offset_of(shuffled_digits(k), SHUFFLED_RESIDUAL_STRIDES)
