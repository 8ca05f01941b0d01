// What a work-group holds of each of its planes in local memory, as f32 in vectors of four: a window of the source and
// a part of the factor, and at the end the sums of each slice in their place.
//
// @param PLANES          planes of a work-group
// @param SLICES          work-items that share a patch, and take the blocks of a part in turn
// @param TILE_D          rows of a tile in depth
// @param TILE_H          rows of a tile in height
// @param TILE_W          rows of a tile in width
// @param PATCH_H         rows of a work-item in height
// @param PATCH_W         rows of a work-item in width
// @param PART_D          terms in depth that are staged at once
// @param PART_H          terms in height that are staged at once
// @param PART_W          terms in width that are staged at once
// @param BLOCK_H         terms in height that are unrolled
// @param BLOCK_W         terms in width that are unrolled
// @param WINDOW_VECTORS  vectors of a line of the window
// @param WINDOW_PITCH    vectors from one depth of the window to the next
// @param PLANE_PITCH     vectors from one plane to the next

#include "common/basics.cl"

#define VECTORS_OF(floats) CEIL_DIV(floats, 4)

#define LANES (GROUP_SIZE / PLANES)
#define WINDOW_D (TILE_D + PART_D - 1)
#define WINDOW_H (TILE_H + PART_H - 1)
#define FACTOR_START (WINDOW_D * WINDOW_PITCH)
#define FACTOR_VECTORS VECTORS_OF(PART_W)
#define FACTOR_PITCH (PART_H * FACTOR_VECTORS)
#define SUM_VECTORS VECTORS_OF(TILE_W)
#define SLICE_PITCH (TILE_D * TILE_H * SUM_VECTORS)

// The (w, h, d) of an index into a box, and in the last place the number of the box.
INLINE int4 place_in_box(uint index, uint width, uint height, uint depth) {
  return (int4)(index % width, index / width % height, index / (width * height) % depth,
                index / (width * height * depth));
}

INLINE index4 as_index(int4 place) { return (index4)(place.x, place.y, place.z, 0); }

INLINE void read_line(float* values, const local float4* line, int vectors) {
  UNROLL for (int i = 0; i < vectors; ++i) {
    const float4 vector = line[i];
    values[4 * i] = vector.x, values[4 * i + 1] = vector.y, values[4 * i + 2] = vector.z, values[4 * i + 3] = vector.w;
  }
}
