// What a work-item sums over, and its running sum.
//
// @param IS_SHIFTED  whether it is a shift convolution

#include "common/geometry.cl"
#include "common/input.cl"
#if IS_SHIFTED
#include "common/shift.cl"
#endif

#define BLOCK_TERMS 4096  // long sums go block by block, which keeps their rounding error small

typedef struct {
  const global operand_t* source;  // at the row's group and channel digit
  const global operand_t* factor;  // at the column
  index_t column;
#if IS_SHIFTED
  const global int* shifts;
#endif
} Operands;

typedef struct {
  sum_t blocks, block;
  int block_terms;
} Sum;

INLINE void add_product(Sum* sum, Operands operands, index_t source_at, index_t factor_at) {
  sum->block += input_value(operands.source[source_at]) * operand_to_sum(operands.factor[factor_at]);
  if (++sum->block_terms == BLOCK_TERMS) sum->blocks += sum->block, sum->block = 0, sum->block_terms = 0;
}

INLINE sum_t total_of(Sum sum) { return sum.blocks + sum.block; }
