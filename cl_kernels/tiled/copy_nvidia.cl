// As copy_plain.cl, with NVIDIA's cp.async: the copy goes on while the work-item computes.

INLINE void copy_to_patch(local staged_t* to, const global operand_t* from, bool exists) {
  const uint bytes = exists ? sizeof(BITS(staged, PATCH_READ_UNIT)) : 0;
  asm volatile(PATCH_COPY_INSTRUCTION ::"r"((uint)(ulong)to), "l"(from), "r"(bytes));
}
