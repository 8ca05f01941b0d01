// The emulation of every matrix instruction, from its lane map.
//
// @param LANE_MAP           arch/lane_maps/*.cl
// @param MMA_A_IS_UNSIGNED  whether A is u8
// @param MMA_B_IS_UNSIGNED  whether B is u8

#include "arch/mma.cl"
#include LANE_MAP

INLINE sum_t posted_element(Wave wave, LanePlace at, int first_word, bool is_unsigned) {
  const int word_slots = 4 / sizeof(operand_t);
  const union {
    uint bits;
    operand_t slots[4 / sizeof(operand_t)];
  } word = {wave[at.lane * MAILBOX_WORDS + first_word + at.slot / word_slots]};
  const operand_t element = word.slots[at.slot % word_slots];
  return is_unsigned ? (uchar)element : operand_to_sum(element);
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
      sum += posted_element(wave, place_of_a(m, k), 0, MMA_A_IS_UNSIGNED) *
             posted_element(wave, place_of_b(k, n), MAILBOX_WORDS / 2, MMA_B_IS_UNSIGNED);
    }
    sums[place_of_d(m, n).slot] += sum;
  }
}
