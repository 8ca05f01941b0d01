// Where the elements of one operand's tile lie in local memory. Nothing else knows. `mn` is m in A, and n in B.
//
// A swizzle swaps each run's chunks of 16 bytes, so that the same chunk of 8 neighbouring runs covers all banks once.
// Unlike padding it takes no room, and keeps the writes free of conflicts too. A turned tile is written element by
// element, by work-items that lie 8 runs apart, so there each band of 8 runs may have a swizzle of its own.
//
// Intel's A lies in blocks that a wave reads whole: a band's 32 bytes of k, and a chunk of padding for those same
// writes. A slab is all blocks with the same k.
//
// @param SIDE_K_IS_CONTIGUOUS  whether the tile's runs go along k, and not along m or n
// @param SIDE_PITCH            elements from one of the tile's runs to the next, or from one slab
// @param SIDE_SWIZZLE          neighbouring chunks that swap places: 2, 4 or 8, or 1 for no swizzle
// @param SIDE_SWIZZLED_BANDS   neighbouring bands whose swizzles differ: SIDE_SWIZZLE, or 1
// @param SIDE_IS_IN_BLOCKS     whether the tile lies in blocks
// @param SIDE_DEALT            neighbouring mn that are dealt to one lane of NVIDIA's instruction; 2 keeps their order

#include "arch/opaque.cl"
#include "common/staged.cl"

#define SIDE_CHUNK (16 / (int)sizeof(staged_t))
#define SIDE_SLAB (2 * SIDE_CHUNK)

// Which of the tile's mn lies at `place`. A lane holds two neighbouring sums of each 8 places.
INLINE int side_mn_at(uint place) {
  if (SIDE_DEALT == 2) return place;
  const uint block = place / 8, blocks = SIDE_DEALT / 2;
  return (block / blocks * 4 + place % 8 / 2) * SIDE_DEALT + block % blocks * 2 + place % 2;
}

// Without a swizzle or blocks, places add up.
INLINE int side_place(int mn, int k) {
  const int run = SIDE_K_IS_CONTIGUOUS ? mn : k, along = SIDE_K_IS_CONTIGUOUS ? k : mn;
  const uint band = (uint)run / 8, slab = (uint)along / SIDE_SLAB;
  if (SIDE_IS_IN_BLOCKS) return slab * SIDE_PITCH + band * SIDE_CHUNK + run * SIDE_SLAB + (uint)along % SIDE_SLAB;
  const int swizzle = ((uint)run / (8 / SIDE_SWIZZLE) % SIDE_SWIZZLE) ^ (band % SIDE_SWIZZLED_BANDS);
  return run * SIDE_PITCH + (along ^ swizzle * SIDE_CHUNK);
}

// The layout repeats at these distances.
#define SIDE_PERIOD_ALONG (SIDE_IS_IN_BLOCKS ? SIDE_SLAB : SIDE_SWIZZLE * SIDE_CHUNK)
#define SIDE_PERIOD(is_along_runs) \
  (SIDE_SWIZZLE == 1 && !SIDE_IS_IN_BLOCKS ? 1 : (is_along_runs) ? SIDE_PERIOD_ALONG : 8 * SIDE_SWIZZLED_BANDS)

// Points at the element that lies constant steps from a work-item's own (mn, k). Whole periods are added to the pointer
// by themselves, where they cost no register and no instruction.
INLINE local staged_t* side_element(const local staged_t* tile, int mn, int k, int mn_step, int k_step) {
  const int mn_rest = mn_step % SIDE_PERIOD(!SIDE_K_IS_CONTIGUOUS), k_rest = k_step % SIDE_PERIOD(SIDE_K_IS_CONTIGUOUS);
#if HIDES_BYTE_POINTERS
  // As an integer, since two steps of a pointer to bytes would be merged.
  const size_t own = (size_t)tile + opaque(side_place(mn + mn_rest, k + k_rest));
#else
  local char* own = (local char*)tile + opaque(side_place(mn + mn_rest, k + k_rest) * (int)sizeof(staged_t));
#endif
  return (local staged_t*)own + side_place(mn_step - mn_rest, k_step - k_rest);
}
