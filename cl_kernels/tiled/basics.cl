// What the tiled kernels share.

// The first element of a block of a tensor. It may lie in the padding.
typedef struct {
  index_t image, channel, z, y, x;
} Corner;

// As take_digit, for an index within a work-group.
INLINE int take_lane(int* index, int extent) {
  const int digit = (uint)*index % extent;
  *index = (uint)*index / extent;
  return digit;
}

INLINE bool within(index_t position, index_t extent) { return (unsigned_index_t)position < (unsigned_index_t)extent; }

// How many of `total` things lie in the block that starts at `first`. It is a constant where the blocks divide evenly.
#define BLOCK_SHARE(total, first, block) \
  ((total) % (block) == 0 ? (block) : (int)min((index_t)(block), (index_t)((total) - (first))))

#define ROUND_UP(value, multiple) (CEIL_DIV(value, multiple) * (multiple))

// Reads `count` floats in whole vectors, so `values` needs room for ROUND_UP(count, 4).
#define LOAD_RUN(values, from, count)                        \
  UNROLL for (int i_ = 0; i_ < (count); i_ += 4) {           \
    const float4 four = *(const local float4*)((from) + i_); \
    (values)[i_] = four.x, (values)[i_ + 1] = four.y;        \
    (values)[i_ + 2] = four.z, (values)[i_ + 3] = four.w;    \
  }
