// Copies one vector of an operand straight into its tile with NVIDIA's cp.async, which fills in zeros for the bytes
// that it is not to read. Only whole 16-byte vectors can bypass the first-level cache.

INLINE void side_start_copy(BITS(operand, SIDE_VECTOR) * held, local staged_t* to, const global operand_t* from,
                            bool exists) {
  const uint address = (uint)(ulong)to, bytes = exists ? sizeof *held : 0;
  if (sizeof *held == 16)
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(address), "l"(from), "r"(bytes));
  if (sizeof *held == 8)
    asm volatile("cp.async.ca.shared.global [%0], [%1], 8, %2;" ::"r"(address), "l"(from), "r"(bytes));
  if (sizeof *held == 4)
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;" ::"r"(address), "l"(from), "r"(bytes));
}

INLINE void side_finish_copy(BITS(operand, SIDE_VECTOR) held, local staged_t* to) {}
