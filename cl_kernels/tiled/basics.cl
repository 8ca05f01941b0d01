// The tile's size, and the helpers that the tiled kernels share.
//
// @param HAS_DEPTH       whether the problem has three axes
// @param TILE_IMAGES     images of a tile
// @param TILE_H          height of a tile
// @param TILE_W          width of a tile
// @param TILE_COLUMNS    columns (channels of the result, or of dy) of a work-group
// @param TILES_H         tiles of an image in height
// @param TILES_W         tiles of an image in width
// @param LOCAL_ELEMENTS  elements of the kernel's local memory

#include "common/input.cl"
#include "common/pad_mode.cl"
#include "common/prologue.cl"
#include "common/staged.cl"
#include "common/window.cl"

// The first element of a block of a tensor. It may lie in the padding.
typedef struct {
  index_t image, channel, z, y, x;
#if HAS_PROLOGUE
  Prologue prologue;  // of the whole tensor, if that is the layer's input
#endif
} Corner;

// As take_digit, for an index within a work-group.
INLINE int take_lane(int* index, int extent) {
  const int digit = (uint)*index % extent;
  *index = (uint)*index / extent;
  return digit;
}

// How many of `total` things lie in the block that starts at `first`. It is a constant where the blocks divide evenly.
#define BLOCK_SHARE(total, first, block) \
  ((total) % (block) == 0 ? (block) : (int)min((index_t)(block), (index_t)((total) - (first))))

// Reads `count` floats in whole vectors, so `values` needs room for ROUND_UP(count, 4).
#define LOAD_RUN(values, from, count)                        \
  UNROLL for (int i_ = 0; i_ < (count); i_ += 4) {           \
    const float4 four = *(const local float4*)((from) + i_); \
    (values)[i_] = four.x, (values)[i_ + 1] = four.y;        \
    (values)[i_ + 2] = four.z, (values)[i_ + 3] = four.w;    \
  }
