// One operand's fragments for NVIDIA's tensor cores. Whatever the type, one is 16 mn by 32 bytes of k, in four
// quarters of 8 mn and 16 bytes. The wave's first starts at `wave_mn`, and the others at constant steps from there.

#include "arch/nvidia_ldmatrix.cl"
#include "arch/nvidia_shuffle.cl"
#include "matrix/unit_warp.cl"

// Then a fragment's first 8 mn are the even ones of its 16, and the others the odd ones.
#define SIDE_TURNS_BYTES (sizeof(staged_t) == 1 && !SIDE_K_IS_CONTIGUOUS)

// A's quarters come m first, and B's k first, as the instruction takes them.
INLINE int side_quarter_mn(int quarter, bool mn_first) { return mn_first ? quarter % 2 : quarter / 2; }
INLINE int side_quarter_k(int quarter, bool mn_first) { return mn_first ? quarter / 2 : quarter % 2; }

INLINE Fragment side_matrices(Wave wave, const local staged_t* tile, int wave_mn, int mn_step, int k_step,
                              bool mn_first) {
  const int quarter = lane() / 8, row = lane() % 8;
  const int mn = wave_mn + side_quarter_mn(quarter, mn_first) * 8 + (SIDE_K_IS_CONTIGUOUS ? row : 0);
  const int k = side_quarter_k(quarter, mn_first) * (PAIRS_K / 2) + (SIDE_K_IS_CONTIGUOUS ? 0 : row);
  Fragment fragment;
  load_matrices(wave, fragment.words, side_element(tile, mn, way_k() + k, mn_step, k_step), !SIDE_K_IS_CONTIGUOUS);
  return fragment;
}

// The load of matrices turns only elements of 16 bits, so words are read one by one.
INLINE Fragment side_turned_words(const local staged_t* tile, int wave_mn, int mn_step, int k_step, bool mn_first) {
  Fragment fragment;
  UNROLL for (int i = 0; i < 4; ++i) {
    const int mn = mn_step + side_quarter_mn(i, mn_first) * 8, k = k_step + side_quarter_k(i, mn_first) * (PAIRS_K / 2);
    fragment.words[i] = *(const local uint*)side_element(tile, wave_mn + lane() / 4, way_k() + lane() % 4, mn, k);
  }
  return fragment;
}

// And bytes are turned in pairs: a word arrives with two mn of two k, and two such words are dealt anew. Which k of its
// four a lane gets first alternates, so that the rows of one matrix lie in different banks.
INLINE Fragment side_turned_bytes(Wave wave, const local staged_t* tile, int wave_mn, int mn_step, int k_step,
                                  bool mn_first) {
  const int matrix = lane() / 8, row = lane() % 8;
  const int k = matrix / 2 * 16 + row / 2 * 4 + (matrix + row / 4) % 2 * 2 + row % 2;
  uint pairs[4];
  load_matrices(wave, pairs, side_element(tile, wave_mn, way_k() + k, mn_step, k_step), true);
  const uint even_bytes = lane() % 4 < 2 ? 0x6420 : 0x2064;
  Fragment fragment;
  UNROLL for (int i = 0; i < 4; ++i) {
    const uint* both = pairs + 2 * side_quarter_k(i, mn_first);
    fragment.words[i] = pick_bytes(both[0], both[1], even_bytes + 0x1111 * side_quarter_mn(i, mn_first));
  }
  return fragment;
}

INLINE Fragment side_fragment(Wave wave, const local staged_t* tile, int wave_mn, int mn_step, int k_step,
                              bool mn_first) {
  if (SIDE_TURNS_BYTES) return side_turned_bytes(wave, tile, wave_mn, mn_step, k_step, mn_first);
  Fragment fragment = IS_TF32 && !SIDE_K_IS_CONTIGUOUS ? side_turned_words(tile, wave_mn, mn_step, k_step, mn_first)
                                                       : side_matrices(wave, tile, wave_mn, mn_step, k_step, mn_first);
#if IS_TF32
  UNROLL for (int i = 0; i < 4; ++i) fragment.words[i] = round_to_tf32(fragment.words[i]);
#endif
  return fragment;
}
