// Guards tell whether an element of the source exists. Its row and its term each make one, as a pixel or as a tap,
// and it exists where the two agree.
//
// @param GUARDED_TAPS  taps of a phase, on each axis that is padded, and else 0

#include "common/input.cl"
#include "common/phase.cl"

#define TAP_STEPS (TAPS_ARE_ROWS ? PHASE_ROW_STEPS : PHASE_TERM_STEPS)
