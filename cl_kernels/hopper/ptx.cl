// Hopper's barriers, copy engine (TMA) and warpgroup multiplication (wgmma). Local memory goes by 32-bit address.

// The driver's front end targets sm_90, which rejects some of these instructions. They travel as PTX comments, and the
// runtime uncovers them and retargets the text to sm_90a.
#define SM90A "//sm90a "

#define WARP 32
#define WARPGROUP 128

INLINE uint lane(void) { return (uint)get_local_id(0) % WARP; }

// Taken from lane 0, which tells the compiler that it is the same throughout the warp.
INLINE uint warp(void) {
  uint index;
  asm("shfl.sync.idx.b32 %0, %1, 0, 31, -1;" : "=r"(index) : "r"((uint)get_local_id(0) / WARP));
  return index;
}

INLINE void sync_warp(void) { asm volatile("bar.warp.sync -1;" ::: "memory"); }
INLINE void sync_warpgroup(uint index) { asm volatile("bar.sync %0, 128;" ::"r"(index + 1) : "memory"); }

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

// A box lies in local memory in the order of these coordinates, so that its lines of equal height are contiguous.
#define BOX_COORDINATES(channel, at) "r"((int)channel), "r"((int)at.x), "r"((int)at.z), "r"((int)at.w), "r"((int)at.y)

// What lies outside the tensor arrives as zeros, which is the padding.
INLINE void load_box(uint to, const global uchar* map, index_t channel, index4 at, uint barrier_at) {
  asm volatile(
      "cp.async.bulk.tensor.5d.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%3, %4, %5, %6, %7}], [%2];" ::"r"(to),
      "l"(map), "r"(barrier_at), BOX_COORDINATES(channel, at)
      : "memory");
}

// What lies outside the tensor is dropped.
INLINE void store_box(uint from, const global uchar* map, index_t channel, index4 at) {
  asm volatile(
      "cp.async.bulk.tensor.5d.global.shared::cta.bulk_group [%1, {%2, %3, %4, %5, %6}], [%0];\n"
      "cp.async.bulk.commit_group;" ::"r"(from),
      "l"(map), BOX_COORDINATES(channel, at)
      : "memory");
}

INLINE void await_stores_read(void) { asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory"); }

// A warpgroup holds 64 columns x PART_ROWS sums. A thread's sums[4 * i + 2 * half + e] is column
// 16 * warp + 8 * half + lane / 4 of row 8 * i + 2 * (lane % 4) + e.
#define ITEM_SUMS (PART_ROWS / 2)
#define SUM_OPERAND(i) "+f"(sums[i])

// An operand's descriptor is its layout bits and its address in units of 16 bytes.
INLINE ulong describe(ulong layout, uint address) { return as_ulong((uint2)((uint)layout + address, layout >> 32)); }

// Starts one stage's multiplication, and waits for the stage before.
INLINE void multiply(float sums[ITEM_SUMS], uint factor_at, uint source_at) {
  asm volatile(SM90A "wgmma.fence.sync.aligned;" : EACH_SUM(SUM_OPERAND)::"memory");
  UNROLL for (int slice = 0; slice < SLICES; ++slice) {
    asm volatile(SM90A WGMMA_INSTRUCTION
                 : EACH_SUM(SUM_OPERAND)
                 : "l"(describe(FACTOR_LAYOUT, factor_at / 16 + slice * (FACTOR_SLICE_BYTES / 16))),
                   "l"(describe(SOURCE_LAYOUT, source_at / 16 + slice * (SOURCE_SLICE_BYTES / 16))));
  }
  asm volatile(SM90A "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;" ::: "memory");
}

INLINE void await_sums(float sums[ITEM_SUMS]) {
  asm volatile(SM90A "wgmma.wait_group.sync.aligned 0;" : EACH_SUM(SUM_OPERAND)::"memory");
}
