// What happens to an operand's bytes while they wait in registers, for a unit that takes only i8 and sums no lines. u8
// has its top bit flipped, which makes it an i8 that is 128 less, and so only moves its zero point.

#include "arch/schedule.cl"
#include "igemm/pipeline.cl"
#include "igemm/stage.cl"  // @as side_

// Between the start of a stage's copies and their finish.
INLINE void side_prepare_held(side_stager_t* stager) {
  if ((!SIDE_IS_FLIPPED && !SIDE_IS_SUMMED) || side_lane_is_idle()) return;
  const uint flip = after_settling(SIDE_FLIP);   // or else the products would wait for the copies
  const int ones = 0x01010101 * get_work_dim();  // Intel's compiler finds no dot product with a constant
  UNROLL for (int k_turn = 0; k_turn < SIDE_K_TURNS; ++k_turn) {
    UNROLL for (int mn_turn = 0; mn_turn < SIDE_MN_TURNS; ++mn_turn) {
      const BITS(operand, SIDE_VECTOR) bits = stager->held[k_turn][mn_turn] ^ SIDE_BYTES(flip);
      stager->held[k_turn][mn_turn] = bits;
      if (!SIDE_IS_SUMMED) continue;
      int* lines = stager->lines + mn_turn * SIDE_MN_VECTOR;
      if (SUMS_BY_DOTS && SIDE_K_VECTOR >= 4) {
        const int* words = (const int*)&bits;
        UNROLL for (int i = 0; i < SIDE_K_VECTOR / 4; ++i) lines[0] = add_dot(words[i], ones, lines[0]);
      } else {
        const PACK(operand, SIDE_VECTOR) pack = {bits};
        UNROLL for (int i = 0; i < SIDE_VECTOR; ++i) lines[i % SIDE_MN_VECTOR] += pack.at[i];
      }
    }
  }
}

// A line has four shares, which start as 0.
INLINE void side_post_lines(const side_stager_t* stager, local int* shares) {
  if (side_lane_is_idle()) return;
  UNROLL for (int i = 0; i < SIDE_LINES; ++i) {
    const int mn = stager->mn + i / SIDE_MN_VECTOR * SIDE_MN_SPAN + i % SIDE_MN_VECTOR;
    atomic_add(shares + 4 * mn + stager->k / SIDE_K_VECTOR % 4, stager->lines[i]);
  }
}
