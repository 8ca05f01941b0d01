// Copies parts of the operands to local memory, as floats.
//
// @param OPERAND_VECTORS  common/vectors/*.cl

#include "common/zeros.cl"
#include "cpu/vectors.cl"
#include OPERAND_VECTORS  // @as operand_

// A vector may be read across the end of a run, but not across the end of the tensor.
typedef struct {
  const global operand_t* data;
  index_t span;
#if IS_QUANTISED
  float wrap;  // 256 for a u8, which is loaded as an i8
  float zero;
#endif
} Operand;

INLINE float element_at(const global operand_t* at, Operand of) {
  float value = operand_to_sum(*at);
#if IS_QUANTISED
  value += (value < 0.0f ? of.wrap : 0.0f) - of.zero;
#endif
  return value;
}

INLINE Vector vector_at(const global operand_t* at, Operand of) {
  Vector values = operand_load(at);
#if IS_QUANTISED
  values += (values < 0.0f ? (Vector)of.wrap : 0.0f) - of.zero;
#endif
  return values;
}

// `count` elements that are `step` apart. Up to LANES - 1 zeros may follow them.
INLINE void load_run(local float* to, Operand from, index_t at, index_t step, int count) {
  if (step == 1 && at + count + LANES <= from.span) {
    PLAIN for (int i = 0; i < count; i += LANES) {
      STORE_VECTOR(first_lanes(vector_at(from.data + at + i, from), count - i), to + i);
    }
  } else {
    PLAIN for (int i = 0; i < count; ++i) to[i] = element_at(from.data + (at + i * step), from);
  }
}

// One vector for each of `count` elements that are `step` apart, to every TILE_VECTORS-th place. Its lanes are
// `lane_stride` apart; those from `lanes` on are zero.
INLINE void load_vectors(local Vector* to, Operand from, index_t at, index_t step, int count, index_t lane_stride,
                         int lanes) {
  const global operand_t* data = from.data + at;
  const bool may_overrun = at + (count - 1) * step + (lanes - 1) * lane_stride + LANES <= from.span;
  if (lane_stride == 1 && (lanes == LANES || may_overrun)) {
    PLAIN for (int i = 0; i < count; ++i) to[i * TILE_VECTORS] = first_lanes(vector_at(data + i * step, from), lanes);
  } else if (step == 1 && count > LANES / 8 && may_overrun) {
    PLAIN for (int first = 0; first < count; first += LANES) {
      Vector block[LANES];
      if (lanes < LANES) FOR_EACH_LANE(lane) block[lane] = 0.0f;
      PLAIN for (int lane = 0; lane < lanes; ++lane) block[lane] = vector_at(data + lane * lane_stride + first, from);
      transpose(block);
      FOR_EACH_LANE(i) if (first + i < count) to[(first + i) * TILE_VECTORS] = block[i];
    }
  } else {
    PLAIN for (int i = 0; i < count; ++i) {
      local float* floats = (local float*)(to + i * TILE_VECTORS);
      to[i * TILE_VECTORS] = 0.0f;
#pragma clang loop vectorize(disable) unroll_count(4)
      for (int lane = 0; lane < lanes; ++lane) floats[lane] = element_at(data + (i * step + lane * lane_stride), from);
    }
  }
}

// A box of a tensor with `lanes` lanes, as TILE_VECTORS vectors for each element. `places` are strides in those units.
SEPARATE void load_lanes(local Vector* to, index4 places, Operand from, index_t at, index4 extents, index4 strides,
                         index_t lane_stride, int lanes) {
  extents = with_long_runs(extents, strides, places);
  FOR_EACH_RUN(extents) {
    PLAIN for (int vector = 0; vector < TILE_VECTORS; ++vector) {
      // A vector with no lanes repeats the first, so that all arithmetic is on ordinary numbers.
      const int lane = vector * LANES < lanes ? vector * LANES : 0;
      load_vectors(to + RUN_OFFSET(places) * TILE_VECTORS + vector, from, at + RUN_OFFSET(strides) + lane * lane_stride,
                   strides.x, extents.x, lane_stride, min(lanes - lane, LANES));
    }
  }
}

// The `count` channels of one position, `place` elements apart, and nothing beyond them.
INLINE void load_channels(local float* to, index_t place, Operand from, index_t at, index_t step, int count,
                          index_t lane_stride, int lanes) {
  if (LANES_ARE_GROUPS) {
    PLAIN for (int i = 0; i < count; ++i) {
      load_lanes((local Vector*)to + i * place * TILE_VECTORS, 1, from, at + i * step, 1, 1, lane_stride, lanes);
    }
    return;
  }
  const int in_vectors = place == 1 ? count / LANES * LANES : 0;
  load_run(to, from, at, step, in_vectors);
  PLAIN for (int i = in_vectors; i < count; ++i) to[i * place] = element_at(from.data + (at + i * step), from);
}
