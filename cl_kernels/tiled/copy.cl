// Copies neighbouring elements to local memory. If they do not exist, it writes zeros and reads nothing.
//
// @param SIDE_READ_UNIT  elements of one copy
// @param SIDE_IS_ASYNC   whether a copy goes on while the work-item computes

#include "arch/tile_copies.cl"
#include "tiled/basics.cl"

INLINE void side_copy(Copies* copies, local staged_t* to, const global operand_t* from, bool exists) {
#if SIDE_IS_ASYNC
  start_copy(copies, to, from, SIDE_READ_UNIT * sizeof(operand_t), exists);
#else
  PACK(operand, SIDE_READ_UNIT) read;
  LOAD_INPUT(BITS_OF(read), SIDE_READ_UNIT, from, exists);
  PACK(staged, SIDE_READ_UNIT) staged;
  UNROLL for (int i = 0; i < SIDE_READ_UNIT; ++i) staged.at[i] = to_staged(read.at[i]);
  *(local BITS(staged, SIDE_READ_UNIT)*)to = BITS_OF(staged);
#endif
}

#if HAS_PROLOGUE
// The same through the prologue, for elements of one channel. With a mask, since `?:` would become a branch, and each
// load would then wait for the one before.
INLINE void side_changed_copy(local staged_t* to, const global operand_t* from, Affine affine, bool exists) {
  PACK(operand, SIDE_READ_UNIT) read;
  LOAD_INPUT(BITS_OF(read), SIDE_READ_UNIT, from, exists);
  PACK(staged, SIDE_READ_UNIT) staged;
  UNROLL for (int i = 0; i < SIDE_READ_UNIT; ++i) staged.at[i] = to_staged(changed_input(read.at[i], affine));
#ifdef COMPILER_IS_MESA  // whose bits may be floats
  *(local BITS(staged, SIDE_READ_UNIT)*)to = exists ? BITS_OF(staged) : (BITS(staged, SIDE_READ_UNIT))0;
#else
  *(local BITS(staged, SIDE_READ_UNIT)*)to = BITS_OF(staged) & (BITS(staged, SIDE_READ_UNIT))(-(int)exists);
#endif
}
#endif
