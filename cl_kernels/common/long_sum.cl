// A long sum goes block by block, which keeps its rounding error small. After each block the running sum is set aside.
// An array of what was set aside is `volatile`, which spares the registers.

#include "common/basics.cl"
#include "common/operands.cl"

// What rounding takes from total + addend. Nothing, where that is not finite.
INLINE sum_t rounded_away(sum_t total, sum_t addend) {
  const sum_t sum = total + addend;
  return sum - sum == 0 ? addend - (sum - total) : 0;
}

// The next block starts with what this addition rounds away, so the error does not grow with the number of blocks.
#define SET_ASIDE(total, running)                     \
  do {                                                \
    const sum_t before = (total), addend = (running); \
    (total) = before + addend;                        \
    (running) = rounded_away(before, addend);         \
  } while (0)

INLINE void set_aside(volatile sum_t* aside, sum_t* sums, int count) {
  UNROLL for (int i = 0; i < count; ++i) SET_ASIDE(aside[i], sums[i]);
}

INLINE void take_back(const volatile sum_t* aside, sum_t* sums, int count) {
  UNROLL for (int i = 0; i < count; ++i) sums[i] += aside[i];
}

// Either of those for an array of arrays. To Mesa, a pointer to its first element reaches only the first of them.
#define BY_ROWS(function, aside, sums, rows, length) \
  UNROLL for (int row_ = 0; row_ < (rows); ++row_) function((aside) + row_ * (length), (sums)[row_], length)

// Unrolled, it would have Intel's compiler keep each element's address in a register from here on.
INLINE void clear_aside(volatile sum_t* aside, int count) { NO_UNROLL for (int i = 0; i < count; ++i) aside[i] = 0; }
