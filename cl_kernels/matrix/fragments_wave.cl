// One operand's fragments for AMD's matrix instructions, and B's for Intel's. A lane holds neighbouring k of one mn.
//
// A product does not depend on the order of its k. So where an instruction takes less than the 16 bytes that local
// memory serves best, a lane reads those and spends them piece by piece.

#include "matrix/unit_wave.cl"

// The wave's first fragment starts at `wave_mn`, and this one at a constant step from there.
INLINE Fragment side_fragment(const local staged_t* tile, int wave_mn, int mn_step, int step) {
  const int mn = wave_mn + lane() % MMA_N, k = lane() / MMA_N * FRAGMENT_CHUNKS * SIDE_CHUNK % STEP_K;
  union {
    uint4 chunks[FRAGMENT_CHUNKS];
    MmaB pieces[FRAGMENT_PIECES];
  } read;
  UNROLL for (int i = 0; i < FRAGMENT_CHUNKS; ++i) {
    read.chunks[i] = *(const local uint4*)side_element(tile, mn, way_k() + k, mn_step, step * STEP_K + i * SIDE_CHUNK);
  }
  Fragment fragment;
  UNROLL for (int i = 0; i < FRAGMENT_PIECES; ++i) fragment.pieces[i] = read.pieces[i];
  return fragment;
}
