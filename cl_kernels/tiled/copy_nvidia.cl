// As copy_plain.cl, for f32 on NVIDIA's sm_80 and later: the copies go on while the work-item computes.

INLINE void start_copy(local float* to, const global operand_t* from, int count, bool exists) {
  const uint address = (uint)(ulong)to, bytes = exists ? 4 * count : 0;
  if (count == 1) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;" ::"r"(address), "l"(from), "r"(bytes));
  } else {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(address), "l"(from), "r"(bytes));
  }
}

INLINE void finish_copies() {
  asm volatile("cp.async.wait_all;" ::: "memory");
  barrier(CLK_LOCAL_MEM_FENCE);
}
