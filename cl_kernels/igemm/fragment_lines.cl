// The sums of a tile's rows and columns, from the fragments that NVIDIA's tensor cores multiply. Asynchronous copies
// pass no register, and local memory has no time to serve the tile again.
//
// Two or four waves that load the same fragments share the work. Each sums every second or fourth step, and they take
// the steps in different orders. So all waves run the same instructions, and none branches.

#include "arch/nvidia_byte_sum.cl"
#include "arch/opaque.cl"
#include "common/quantised.cl"
#include "igemm/stage.cl"  // @as a_
#include "igemm/stage.cl"  // @as b_
#include "matrix/unit_warp.cl"

INLINE int m_part(void) { return wave_index() % M_PARTS; }
INLINE int n_part(void) { return wave_index() / M_PARTS; }

INLINE void load_own_step(Wave wave, FragmentA* a, FragmentB* b, const local staged_t* a_tile,
                          const local staged_t* b_tile, int step) {
  const int own_step = step ^ ((m_part() ^ n_part()) & (max(A_SHARERS, B_SHARERS) - 1));
  UNROLL for (int i = 0; i < A_FRAGMENTS; ++i) a[i] = load_a(wave, a_tile, i, own_step);
  UNROLL for (int j = 0; j < B_FRAGMENTS; ++j) b[j] = load_b(wave, b_tile, j, own_step);
}

// A lane's share of the lines has two sums for each fragment.
INLINE void sum_lines(const FragmentA* a, const FragmentB* b, int* a_lines, int* b_lines, int step) {
  UNROLL for (int word = 0; word < 4; ++word) {
    UNROLL for (int i = 0; i < A_FRAGMENTS; ++i) {
      if (!A_IS_SUMMED || step % A_SHARERS != 0) break;
      int* line = a_lines + 2 * i + a_quarter_mn(word, true);
      *line = add_bytes(a[i].words[word], SOURCE_IS_UNSIGNED, *line);
    }
    UNROLL for (int j = 0; j < B_FRAGMENTS; ++j) {
      if (!B_IS_SUMMED || step % B_SHARERS != B_SHARERS - 1) break;
      int* line = b_lines + 2 * j + b_quarter_mn(word, false);
      *line = add_bytes(b[j].words[word], FACTOR_IS_UNSIGNED, *line);
    }
  }
}

// In place of multiply().
INLINE void multiply_and_sum(Wave wave, Sums sums, int* a_lines, int* b_lines, const local staged_t* a_tile,
                             const local staged_t* b_tile) {
  UNROLL for (int step = 0; step < STEPS; ++step) {
    FragmentA a[A_FRAGMENTS];
    FragmentB b[B_FRAGMENTS];
    load_own_step(wave, a, b, a_tile, b_tile, step);
    sum_lines(a, b, a_lines, b_lines, step);
    UNROLL for (int j = 0; j < B_FRAGMENTS * B_PRODUCTS; ++j) {
      UNROLL for (int i = 0; i < A_FRAGMENTS; ++i) mma(wave, sums, i, j, a[i], b[j / B_PRODUCTS]);
    }
  }
}

// From a lane's first line to another, where `fragment_step` is from one of the wave's fragments to the next.
INLINE int line_step(int line, int fragment_step, bool is_turned) {
  return line / 2 * fragment_step + line % 2 * (is_turned ? 1 : 8);
}

// A line has four shares for each sharer, from the four lanes that hold its k.
INLINE void post_rows(const int* lines, local int* shares) {
  if (n_part() >= A_SHARERS) return;
  local int* first = shares + opaque((n_part() * TILE_M + sum_m(0)) * 4 + lane() % 4);
  UNROLL for (int i = 0; i < A_LINES; ++i) first[line_step(i, M_PARTS * 16, A_TURNS_BYTES) * 4] = lines[i];
}

INLINE void post_columns(const int* lines, local int* shares) {
  if (m_part() >= B_SHARERS) return;
  const int column = fragment_n(0) + b_mn_at(lane() / 4 * (B_TURNS_BYTES ? 2 : 1));
  local int* first = shares + opaque((m_part() * TILE_N + column) * 4 + lane() % 4);
  UNROLL for (int j = 0; j < B_LINES; ++j) first[b_mn_at(line_step(j, 16, B_TURNS_BYTES)) * 4] = lines[j];
}
