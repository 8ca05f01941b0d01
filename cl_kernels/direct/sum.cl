// What a work-item sums over, and its running sum.
//
// @param IS_SHIFTED       whether it is a shift convolution
// @param REPEATS_SOURCE   whether the source is x, with a padding mode or `nearest`
// @param REPEATS_RESULT   whether the result is the gradient of such an x
// @param HAS_MANY_BLOCKS  whether the blocks of a sum are too many to add up plainly

#include "common/geometry.cl"
#include "common/input.cl"
#include "common/prologue.cl"
#include "common/zeros.cl"
#if IS_SHIFTED
#include "common/shift.cl"
#endif
#if HAS_MANY_BLOCKS
#include "common/long_sum.cl"
#endif

#define BLOCK_TERMS 1024  // long sums go block by block, which keeps their rounding error small

typedef struct {
  const global operand_t* source;  // at the row's group and channel digit
  const global operand_t* factor;  // at the column
  long column;                     // Mesa 22.3 would mix up a struct that has padding
#if IS_QUANTISED
  int source_zero, factor_zero;
#endif
#if IS_SHIFTED
  const global int* shifts;
#endif
#if HAS_PROLOGUE
  Prologue prologue;  // at the image, or in bwd-weights at the channel
  Affine affine;      // of the term in hand
#endif
} Operands;

#if HAS_PROLOGUE
// @param CHANGES_FACTOR  whether the layer's input is the factor, and not the source

INLINE Prologue own_prologue(Prologue prologue, index4 row, index_t group, index_t channel, const Sizes sizes) {
  if (!TAPS_ARE_ROWS) return prologue_from(prologue, row.w, group * TERM_EXTENTS.w);
  return prologue_from(prologue, 0, CHANGES_FACTOR ? channel : group * ROW_EXTENTS.w + row.w);
}

// By the term's channel digit.
INLINE Affine affine_of(Operands operands, index_t digit, const Sizes sizes) {
  return TAPS_ARE_ROWS ? load_affine(operands.prologue, digit, 0) : load_affine(operands.prologue, 0, digit);
}
#endif

typedef struct {
  sum_t blocks, block;
  int block_terms;
} Sum;

INLINE void add_product(Sum* sum, Operands operands, index_t source_at, index_t factor_at) {
#if IS_QUANTISED
  sum->block += (byte_value(operands.source[source_at], SOURCE_IS_UNSIGNED) - operands.source_zero) *
                (byte_value(operands.factor[factor_at], FACTOR_IS_UNSIGNED) - operands.factor_zero);
#else
#if HAS_PROLOGUE
  const operand_t source = operands.source[source_at], factor = operands.factor[factor_at];
  sum->block += operand_to_sum(changed_input(CHANGES_FACTOR ? factor : source, operands.affine)) *
                operand_to_sum(CHANGES_FACTOR ? source : factor);
#else
  sum->block += input_value(operands.source[source_at]) * operand_to_sum(operands.factor[factor_at]);
#endif
#endif
#if HAS_MANY_BLOCKS
  if (++sum->block_terms < BLOCK_TERMS) return;
  SET_ASIDE(sum->blocks, sum->block);
  sum->block_terms = 0;
#else
  if (++sum->block_terms == BLOCK_TERMS) sum->blocks += sum->block, sum->block = 0, sum->block_terms = 0;
#endif
}

INLINE sum_t total_of(Sum sum) { return sum.blocks + sum.block; }
