// Copies one vector of an operand into its tile by way of registers, where it waits out the multiplication. On the
// way it may be converted, and turned to lie across the tile.

#define SIDE_ELEMENT_PITCH (SIDE_ALONG_TERMS ? SIDE_TERM_PITCH : SIDE_LINE_PITCH)

INLINE void side_start_copy(BITS(operand, SIDE_VECTOR) * held, local staged_t* to, const global operand_t* from,
                            bool exists) {
  *held = 0;
  if (exists) *held = *(const global BITS(operand, SIDE_VECTOR)*)from;
}

INLINE void side_finish_copy(BITS(operand, SIDE_VECTOR) held, local staged_t* to) {
  const PACK(operand, SIDE_VECTOR) read = {held};
  PACK(staged, SIDE_VECTOR) written;
  UNROLL for (int i = 0; i < SIDE_VECTOR; ++i) {
    written.at[i] = TO_STAGED(read.at[i]);
    if (SIDE_ELEMENT_PITCH != 1) to[i * SIDE_ELEMENT_PITCH] = written.at[i];
  }
  if (SIDE_ELEMENT_PITCH == 1) *(local BITS(staged, SIDE_VECTOR)*)to = written.bits;
}
