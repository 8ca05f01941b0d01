// Hopper's warpgroup multiplication: D[64, WGMMA_N] += A * B, with both operands in local memory. A thread's
// sums[4 * i + 2 * half + e] has m = 16 * warp + 8 * half + lane / 4 and n = 8 * i + 2 * (lane % 4) + e.
//
// @param WGMMA_N         extent of the instruction in n
// @param WGMMA_NAME      the instruction's shape and types
// @param WGMMA_OPERANDS  the instruction's operands, and whether A and B are transposed
// @param EACH_SUM(f)     f of the index of each of a thread's sums

#include "arch/hopper_target.cl"

#define WARPGROUP 128
#define ITEM_SUMS (WGMMA_N / 2)
#define SUM_OPERAND(i) "+f"(sums[i])

// An operand's descriptor is its layout bits and its address in units of 16 bytes.
INLINE ulong describe(ulong layout, uint address) { return as_ulong((uint2)((uint)layout + address, layout >> 32)); }

INLINE void begin_products(float sums[ITEM_SUMS]) {
  asm volatile(SM90A "wgmma.fence.sync.aligned;" : EACH_SUM(SUM_OPERAND)::"memory");
}

INLINE void start_product(float sums[ITEM_SUMS], ulong a, ulong b) {
  asm volatile(SM90A "wgmma.mma_async.sync.aligned." WGMMA_NAME " " WGMMA_OPERANDS ";"
               : EACH_SUM(SUM_OPERAND)
               : "l"(a), "l"(b));
}

// Closes a batch of products, and waits for the batch before.
INLINE void end_products(void) {
  asm volatile(SM90A "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;" ::: "memory");
}

INLINE void await_sums(float sums[ITEM_SUMS]) {
  asm volatile(SM90A "wgmma.wait_group.sync.aligned 0;" : EACH_SUM(SUM_OPERAND)::"memory");
}
