// NVIDIA's asynchronous copies to local memory. A wait covers the work-item's own, so a barrier must follow it.

#include "common/basics.cl"

typedef int Copies;  // the card keeps the list

#define CP_ASYNC(cache, bytes) \
  asm volatile("cp.async." cache ".shared.global [%0], [%1], " #bytes ", %2;" ::"r"(address), "l"(from), "r"(read))

// Zeros stand in for the bytes that are not read. Only whole vectors of 16 can bypass the first-level cache.
INLINE void start_copy(Copies* copies, local void* to, const global void* from, int bytes, bool exists) {
  const uint address = (uint)(ulong)to, read = exists ? bytes : 0;
  if (bytes == 16) CP_ASYNC("cg", 16);
  if (bytes == 8) CP_ASYNC("ca", 8);
  if (bytes == 4) CP_ASYNC("ca", 4);
}

INLINE void end_batch(Copies* copies) { asm volatile("cp.async.commit_group;" ::: "memory"); }

// Waits until all but the newest `left` batches have landed.
#define AWAIT_BATCHES(copies, left) asm volatile("cp.async.wait_group %0;" ::"n"(left) : "memory")

INLINE void await_copies(Copies* copies) { asm volatile("cp.async.wait_all;" ::: "memory"); }
