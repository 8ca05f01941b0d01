// The emulation of every matrix instruction, from its lane map.
//
// @param LANE_MAP  arch/lane_maps/*.cl

#include "arch/mma.cl"
#include LANE_MAP

INLINE sum_t posted_element(Wave wave, LanePlace at, int first_word) {
  const int word_slots = 4 / sizeof(operand_t);
  const union {
    uint bits;
    operand_t slots[4 / sizeof(operand_t)];
  } word = {wave[at.lane * MAILBOX_WORDS + first_word + at.slot / word_slots]};
  return operand_to_sum(word.slots[at.slot % word_slots]);
}

INLINE void multiply_fragments(Wave wave, sum_t sums[LANE_SUMS], MmaA a, MmaB b) {
  const union {
    MmaA bits;
    uint words[sizeof a / 4];
  } own_a = {a};
  const union {
    MmaB bits;
    uint words[sizeof b / 4];
  } own_b = {b};
  post(wave, own_a.words, sizeof a / 4, own_b.words, sizeof b / 4);

  NO_UNROLL for (int element = 0; element < MMA_M * MMA_N; ++element) {
    const int m = element / MMA_N, n = element % MMA_N;
    if (place_of_d(m, n).lane != lane()) continue;
    sum_t sum = 0;
    NO_UNROLL for (int k = 0; k < MMA_K; ++k) {
      sum += posted_element(wave, place_of_a(m, k), 0) * posted_element(wave, place_of_b(k, n), MAILBOX_WORDS / 2);
    }
    sums[place_of_d(m, n).slot] += sum;
  }
}
