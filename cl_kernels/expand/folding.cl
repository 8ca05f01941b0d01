// A folded tensor has runs of positions as channels. Its channel has the digits (w, h, d) of a phase, which is a
// position within a run, and a channel of the plain tensor.
//
// @param SIDE_RUNS               the positions of a run as (w, h, d), and the plain tensor's channels
// @param SIDE_PHASES_ARE_FASTEST  whether the phase is the faster digit

#include "common/basics.cl"

INLINE index4 side_digits_of(index_t folded) {
  index4 digits;
  if (!SIDE_PHASES_ARE_FASTEST) digits.w = take_digit(&folded, SIDE_RUNS.w);
  digits.x = take_digit(&folded, SIDE_RUNS.x);
  digits.y = take_digit(&folded, SIDE_RUNS.y);
  digits.z = take_digit(&folded, SIDE_RUNS.z);
  if (SIDE_PHASES_ARE_FASTEST) digits.w = folded;
  return digits;
}

INLINE index_t side_channel_of(index4 digits) {
  const index_t phase = (digits.z * SIDE_RUNS.y + digits.y) * SIDE_RUNS.x + digits.x;
  return SIDE_PHASES_ARE_FASTEST ? digits.w * (SIDE_RUNS.x * SIDE_RUNS.y * SIDE_RUNS.z) + phase
                                 : phase * SIDE_RUNS.w + digits.w;
}

// The plain (w, h, d, channel) of a folded one.
INLINE index4 side_unfold(index4 at) {
  return at * (index4)(SIDE_RUNS.x, SIDE_RUNS.y, SIDE_RUNS.z, 0) + side_digits_of(at.w);
}

INLINE index4 side_fold(index4 plain) {
  index_t w = plain.x, h = plain.y, d = plain.z;
  const index4 digits =
      (index4)(take_digit(&w, SIDE_RUNS.x), take_digit(&h, SIDE_RUNS.y), take_digit(&d, SIDE_RUNS.z), plain.w);
  return (index4)(w, h, d, side_channel_of(digits));
}
