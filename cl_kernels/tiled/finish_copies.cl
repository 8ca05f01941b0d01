// Afterwards, every work-item sees the copies that all have started. The host says how one awaits its own.
INLINE void finish_copies(void) {
  AWAIT_OWN_COPIES;
  barrier(CLK_LOCAL_MEM_FENCE);
}
