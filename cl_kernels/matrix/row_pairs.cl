// NVIDIA's instruction with 32 bytes of k, for sums that are kept row by row.

#include "arch/mma.cl"

// The lane holds two neighbouring columns of row lane / 4 in `upper`, and of 8 rows on in `lower`.
INLINE void multiply_rows(Wave wave, sum_t upper[2], sum_t lower[2], const uint a[4], const uint b[2]) {
  sum_t sums[4] = {upper[0], upper[1], lower[0], lower[1]};
  multiply_fragments(wave, sums, (MmaA)(a[0], a[1], a[2], a[3]), (MmaB)(b[0], b[1]));
  upper[0] = sums[0], upper[1] = sums[1], lower[0] = sums[2], lower[1] = sums[3];
}
