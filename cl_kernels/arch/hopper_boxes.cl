// Hopper's copy engine (TMA), which moves boxes of a tensor. Local memory goes by 32-bit address.

#include "common/basics.cl"

// A box's first channel, and its first position as (w, h, d, image).
typedef struct {
  index_t channel;
  index4 at;
} BoxPlace;

// A box lies in local memory in the order of these coordinates, so that its lines of equal height are contiguous.
#define BOX_COORDINATES(place) \
  "r"((int)place.channel), "r"((int)place.at.x), "r"((int)place.at.z), "r"((int)place.at.w), "r"((int)place.at.y)

// A streamed tensor is the first to leave the last-level cache, so it does not push the others out. Those take no
// policy at all: with evict_normal, boxes that many work-groups read arrive at half the pace.
INLINE ulong streaming_policy(void) {
  ulong policy;
  asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(policy));
  return policy;
}

#define LOAD_BOX(hint, policy)                                                                    \
  asm volatile("cp.async.bulk.tensor.5d.shared::cluster.global.mbarrier::complete_tx::bytes" hint \
               " [%0], [%1, {%4, %5, %6, %7, %8}], [%2]" policy ";" ::"r"(to),                    \
               "l"(map), "r"(barrier_at), "l"(streaming_policy()), BOX_COORDINATES(place)         \
               : "memory")

// What lies outside the tensor arrives as zeros, which is the padding.
INLINE void load_box(uint to, const global uchar* map, BoxPlace place, uint barrier_at, bool is_streamed) {
  if (is_streamed) LOAD_BOX(".L2::cache_hint", ", %3");
  if (!is_streamed) LOAD_BOX("", "");
}

#define STORE_BOX(hint, policy)                                                                                        \
  asm volatile("cp.async.bulk.tensor.5d.global.shared::cta.bulk_group" hint " [%1, {%3, %4, %5, %6, %7}], [%0]" policy \
               ";\n"                                                                                                   \
               "cp.async.bulk.commit_group;" ::"r"(from),                                                              \
               "l"(map), "l"(streaming_policy()), BOX_COORDINATES(place)                                               \
               : "memory")

// What lies outside the tensor is dropped.
INLINE void store_box(uint from, const global uchar* map, BoxPlace place, bool is_streamed) {
  if (is_streamed) STORE_BOX(".L2::cache_hint", ", %2");
  if (!is_streamed) STORE_BOX("", "");
}

// Brings a multiple of 16 bytes into the last-level cache.
INLINE void fetch_bytes_ahead(const global uchar* from, uint bytes) {
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(from), "r"(bytes));
}

INLINE void await_stores_read(void) { asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory"); }
