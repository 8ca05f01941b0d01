// Moves the sums of a 16-bit result to the staging area and back, a pair as four 8 x 8 matrices. Each lane points at 16
// bytes of one of those, which are `along_columns` or else along the rows.

#include "arch/hopper_local.cl"
#include "arch/hopper_pack.cl"
#include "arch/nvidia_ldmatrix.cl"
#include "hopper/staging.cl"

INLINE void read_matrices(uint at, bool along_columns, float values[8]) {
  PACK(result, 8) pack;
  uint words[4];
  load_matrices(open_wave(0), words, (const local void*)(ulong)at, along_columns);
  pack.bits = (uint4)(words[0], words[1], words[2], words[3]);
  UNROLL for (int i = 0; i < 8; ++i) values[i] = result_to_sum(pack.at[i]);
}

// A last pair of only 8 rows has them twice.
INLINE void write_matrices(uint at, bool along_columns, int pair, const float sums[ITEM_SUMS]) {
  uint words[4];
  UNROLL for (int i = 0; i < 4; ++i) {
    const int low = 8 * pair + 2 * i < ITEM_SUMS ? 8 * pair + 2 * i : 8 * pair + 2 * i - 4;
    words[i] = pack_pair(sums[low], sums[low + 1]);
  }
  store_matrices(words, at, along_columns);
}
