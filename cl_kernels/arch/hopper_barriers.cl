// Hopper's barriers, among work-items and with the copy engine. Local memory goes by 32-bit address.

#include "common/basics.cl"

INLINE void sync_warp(void) { asm volatile("bar.warp.sync -1;" ::: "memory"); }
INLINE void sync_warpgroup(uint index) { asm volatile("bar.sync %0, 128;" ::"r"(index + 1) : "memory"); }

// Also tells whether any of its work-items brought `true`.
INLINE bool sync_warpgroup_on_any(uint index, bool value) {
  uint any;
  asm volatile(
      "{ .reg .pred own, any;\n"
      "  setp.ne.u32 own, %2, 0;\n"
      "  bar.red.or.pred any, %1, 128, own;\n"
      "  selp.u32 %0, 1, 0, any; }"
      : "=r"(any)
      : "r"(index + 1), "r"((uint)value)
      : "memory");
  return any;
}

// Among `items` work-items, a constant, on the barrier after those of the warpgroups.
#define SYNC_ITEMS(items) asm volatile("bar.sync 4, %0;" ::"n"(items) : "memory")

// Shows this thread's ordinary writes of local memory to the copy engine.
INLINE void fence_for_copies(void) { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

INLINE void init_barrier(uint barrier_at, uint arrivals) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier_at), "r"(arrivals) : "memory");
}

INLINE void arrive(uint barrier_at) {
  asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier_at) : "memory");
}

INLINE void arrive_expecting(uint barrier_at, uint bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier_at), "r"(bytes) : "memory");
}

// Each try sleeps for a while. The bound turns what would be a hang into a failed launch.
INLINE void await_parity(uint barrier_at, uint parity) {
  asm volatile(
      "{ .reg .pred done; .reg .u32 tries;\n"
      "  mov.u32 tries, 0;\n"
      "  AGAIN: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
      "  @done bra DONE;\n"
      "  add.u32 tries, tries, 1;\n"
      "  setp.eq.u32 done, tries, 0x1000000;\n"
      "  @!done bra AGAIN;\n"
      "  trap;\n"
      "  DONE: }" ::"r"(barrier_at),
      "r"(parity)
      : "memory");
}
