// The geometry of all three passes, as one sum. Within a group,
//
//   result[row, column] = sum over terms of source[row, term] * factor[term, column]
//   source position     = (row * ROW_STEPS + term * TERM_STEPS + ORIGIN) / DIVISORS, if that leaves no remainder
//
// Rows, terms and positions have the digits (w, h, d, channel), and strides count elements.
//                source  factor  result   row          term         column
//   fwd          x       w       y        pixel, n     tap, c       k
//   bwd-data     dy      w       dx       pixel, n     tap, k       c
//   bwd-weights  x       dy      dw       tap, c       pixel, n     k
//
// @param TAPS_ARE_ROWS           whether rows are taps and terms are pixels, as in bwd-weights
// @param GROUPS                  groups of the convolution
// @param COLUMNS                 columns of one group
// @param ROW_EXTENTS             how many rows there are, as (w, h, d, channel)
// @param TERM_EXTENTS            how many terms there are, as (w, h, d, channel)
// @param SOURCE_EXTENTS          the source's width, height and depth, and its term channels
// @param ROW_STEPS               how far a row moves the source position, before the division
// @param TERM_STEPS              how far a term moves the source position, before the division
// @param ORIGIN                  the position of row 0 and term 0, before the division
// @param DIVISORS                the stride in bwd-data, and else the upsampling
// @param SOURCE_ROW_STRIDES      strides of the source's positions, and of a row's channel
// @param SOURCE_TERM_STRIDES     strides of the source's positions, and of a term's channel
// @param SOURCE_GROUP_STRIDE     from one group's source to the next's
// @param FACTOR_STRIDES          strides of the factor's terms, digit by digit
// @param FACTOR_COLUMN_STRIDE    from one column of the factor to the next
// @param FACTOR_GROUP_STRIDE     from one group's factor to the next's
// @param RESULT_STRIDES          strides of the result's rows, digit by digit
// @param RESULT_COLUMN_STRIDE    from one column of the result to the next
// @param RESIDUAL_STRIDES        strides of the residual's rows, digit by digit
// @param RESIDUAL_COLUMN_STRIDE  from one column of the residual to the next
// @param FACTOR_COLUMN(k)        a column's offset in the factor
// @param RESULT_COLUMN(k)        a column's offset in the result
// @param RESIDUAL_COLUMN(k)      a column's offset in the residual
// @param CHANNEL_OF(k)           a column's channel
// @param IS_SHUFFLED             whether y is shuffled
// @param SHUFFLES_SOURCE         whether the source is a shuffled dy
// @param SHUFFLES_FACTOR         whether the factor is a shuffled dy
// @param SHUFFLES_RESULT         whether the result is a shuffled y

#include "common/basics.cl"
#if IS_SHUFFLED
#include "common/shuffle.cl"
#endif
