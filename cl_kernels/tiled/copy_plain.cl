// Copies PATCH_READ_UNIT neighbouring elements to local memory through registers, or writes zeros without reading if
// they do not exist. The host names the copy for its use.

INLINE void copy_to_patch(local staged_t* to, const global operand_t* from, bool exists) {
  PACK(operand, PATCH_READ_UNIT) read = {0};
  if (exists) read.bits = *(const global BITS(operand, PATCH_READ_UNIT)*)from;
  PACK(staged, PATCH_READ_UNIT) staged;
  UNROLL for (int i = 0; i < PATCH_READ_UNIT; ++i) staged.at[i] = OPERAND_TO_STAGED(read.at[i]);
  *(local BITS(staged, PATCH_READ_UNIT)*)to = staged.bits;
}
