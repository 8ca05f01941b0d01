// The three passes as one sum. Within a group,
//
//   result[row, column] = sum over terms of source[row, term] * factor[term, column]
//   source position     = (row * ROW_STEPS + term * TERM_STEPS + ORIGIN) / DIVISORS, if that leaves no remainder
//
// Rows, terms and positions have the digits (w, h, d, channel), and strides count elements.
//
//                source  factor  result   row          term         column
//   fwd          x       w       y        pixel, n     tap, c       k
//   bwd-data     dy      w       dx       pixel, n     tap, k       c
//   bwd-weights  x       dy      dw       tap, c       pixel, n     k
//
// @param TAPS_ARE_ROWS           whether rows are taps and terms are pixels, as in bwd-weights
// @param GROUPS                  groups of the convolution
// @param COLUMNS                 columns of one group
// @param ROW_EXTENTS             rows, digit by digit
// @param TERM_EXTENTS            terms, digit by digit
// @param SOURCE_EXTENTS          positions of the source, and its term channels
// @param ROW_STEPS               how far a row moves the source position, before the division
// @param TERM_STEPS              how far a term moves the source position, before the division
// @param ORIGIN                  the position of row 0 and term 0, before the division
// @param DIVISORS                the stride in bwd-data, and else the upsampling
// @param SOURCE_ROW_STRIDES      of the source's positions, and of a row's channel
// @param SOURCE_TERM_STRIDES     of the source's positions, and of a term's channel
// @param SOURCE_GROUP_STRIDE     from one group's source to the next's
// @param FACTOR_STRIDES          of the factor's terms
// @param FACTOR_COLUMN_STRIDE    of the factor's columns
// @param FACTOR_GROUP_STRIDE     from one group's factor to the next's
// @param RESULT_STRIDES          of the result's rows
// @param RESULT_COLUMN_STRIDE    of the result's columns
// @param RESIDUAL_STRIDES        of the residual's rows
// @param RESIDUAL_COLUMN_STRIDE  of the residual's columns

#include "common/basics.cl"
