// Copies a box of a lattice into local memory. Gaps become zeros.

#include "common/operands.cl"
#include "planar/layout.cl"
#include "planar/plane.cl"

// A gap reads the tensor's first element, so that no branch keeps the loads of several vectors apart.
INLINE float4 read_vector(const global operand_t* tensor, Lattice lattice, index4 slot) {
  const index4 at = lattice.first + slot * lattice.steps;
  const bool has_line = is_within(at.y, lattice.extents.y) & is_within(at.z, lattice.extents.z);
  const index_t start = lattice.offset + at.x * lattice.strides.x + at.y * lattice.strides.y + at.z * lattice.strides.z;
  float values[4];
  UNROLL for (int i = 0; i < 4; ++i) {
    const bool exists = has_line & is_within(at.x + i * lattice.steps.x, lattice.extents.x);
    const float value = operand_to_sum(tensor[exists ? start + i * lattice.steps.x * lattice.strides.x : 0]);
    values[i] = exists ? value : 0.0f;
  }
  return (float4)(values[0], values[1], values[2], values[3]);
}

INLINE void stage_box(local float4* box, int vectors, int height, int depth, int pitch, const global operand_t* tensor,
                      Lattice lattice, int lane) {
  const int count = vectors * height * depth;
#pragma unroll 4
  for (int turn = 0; turn < CEIL_DIV(count, LANES); ++turn) {
    const int index = lane + turn * LANES;
    const int4 place = place_in_box(min(index, count - 1), vectors, height, depth);
    const float4 vector = read_vector(tensor, lattice, as_index(place * (int4)(4, 1, 1, 0)));
    if (index < count) box[place.z * pitch + place.y * vectors + place.x] = vector;
  }
}
