// The geometry for kernels that slide a filter over a tile. Rows are pixels and terms are taps in every pass, and
// all steps are constants. A tile starts at a multiple of the period, and counts the source's positions as slots:
//
//   a pixel meets a tap at slot (pixel * ROW_STEP + tap * TERM_STEP + WINDOW_ORIGIN) / DIVISOR
//
// if that leaves no remainder. So the compiler knows which pairs meet, and a strided gradient multiplies no zeros.
//
// @param TERM_CHANNELS    channels of one group of the source
// @param TAPS_D           taps of the filter in depth
// @param TAPS_H           taps of the filter in height
// @param TAPS_W           taps of the filter in width
// @param ROW_STEP_D       slots from one pixel to the next in depth, times the divisor
// @param ROW_STEP_H       slots from one pixel to the next in height, times the divisor
// @param ROW_STEP_W       slots from one pixel to the next in width, times the divisor
// @param TERM_STEP_D      slots from one tap to the next in depth, times the divisor
// @param TERM_STEP_H      slots from one tap to the next in height, times the divisor
// @param TERM_STEP_W      slots from one tap to the next in width, times the divisor
// @param DIVISOR_D        in depth: the stride in bwd-data, and else the upsampling
// @param DIVISOR_H        in height: the stride in bwd-data, and else the upsampling
// @param DIVISOR_W        in width: the stride in bwd-data, and else the upsampling
// @param WINDOW_ORIGIN_D  the slot of pixel 0 and tap 0 in depth, times the divisor
// @param WINDOW_ORIGIN_H  the slot of pixel 0 and tap 0 in height, times the divisor
// @param WINDOW_ORIGIN_W  the slot of pixel 0 and tap 0 in width, times the divisor
// @param FIRST_SLOT_D     the source position in depth of the first tile's slot 0
// @param FIRST_SLOT_H     the source position in height of the first tile's slot 0
// @param FIRST_SLOT_W     the source position in width of the first tile's slot 0
// @param PERIOD_H         pixels in height after which the same taps meet the source
// @param PERIOD_W         pixels in width after which the same taps meet the source

#include "common/geometry.cl"

// How far the source moves in one period.
#define ADVANCE_H (PERIOD_H * ROW_STEP_H / DIVISOR_H)
#define ADVANCE_W (PERIOD_W * ROW_STEP_W / DIVISOR_W)

#define SCALED_D(pixel, tap) ((pixel) * ROW_STEP_D + (tap) * TERM_STEP_D + WINDOW_ORIGIN_D)
#define MEETS_D(pixel, tap) (SCALED_D(pixel, tap) % DIVISOR_D == 0)
#define SLOT_D(pixel, tap) (SCALED_D(pixel, tap) / DIVISOR_D)

#define SCALED_H(pixel, tap) ((pixel) * ROW_STEP_H + (tap) * TERM_STEP_H + WINDOW_ORIGIN_H)
#define MEETS_H(pixel, tap) (SCALED_H(pixel, tap) % DIVISOR_H == 0)
#define SLOT_H(pixel, tap) (SCALED_H(pixel, tap) / DIVISOR_H)

#define SCALED_W(pixel, tap) ((pixel) * ROW_STEP_W + (tap) * TERM_STEP_W + WINDOW_ORIGIN_W)
#define MEETS_W(pixel, tap) (SCALED_W(pixel, tap) % DIVISOR_W == 0)
#define SLOT_W(pixel, tap) (SCALED_W(pixel, tap) / DIVISOR_W)
