// Copies from a tensor to local memory, through registers.

// Copies 1 or 4 neighbouring elements as floats, or writes zeros without reading if they do not exist.
INLINE void start_copy(local float* to, const global operand_t* from, int count, bool exists) {
  if (count == 1) {
    *to = exists ? operand_to_sum(*from) : 0.0f;
    return;
  }
  PACK(operand, 4) pack = {0};
  if (exists) pack.bits = *(const global BITS(operand, 4)*)from;
  *(local float4*)to = (float4)(operand_to_sum(pack.at[0]), operand_to_sum(pack.at[1]), operand_to_sum(pack.at[2]),
                                operand_to_sum(pack.at[3]));
}

// Afterwards, every work-item sees the copies of all.
INLINE void finish_copies() { barrier(CLK_LOCAL_MEM_FENCE); }
