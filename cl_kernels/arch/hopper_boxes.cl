// Hopper's copy engine (TMA), which moves boxes of a tensor. Local memory goes by 32-bit address.

#include "common/basics.cl"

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

// Brings a multiple of 16 bytes into the last-level cache.
INLINE void fetch_bytes_ahead(const global uchar* from, uint bytes) {
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(from), "r"(bytes));
}

INLINE void await_stores_read(void) { asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory"); }
