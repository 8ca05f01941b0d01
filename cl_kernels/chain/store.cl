// Takes a tile's sums from local memory through the epilogue to the result.

#include "chain/tile.cl"

typedef PACK(result, 4) Results;

// Four columns of a row, of which the first `count` exist.
typedef struct {
  uint first, stride;
  int count;
  bool is_vector;
} Strip;

INLINE float4 load_strip(const global result_t* tensor, Strip strip) {
  Results results = {0};
  if (strip.is_vector) {
    results.bits = *(const global BITS(result, 4)*)(tensor + strip.first);
  } else {
    UNROLL for (int i = 0; i < 4; ++i) {
      if (i < strip.count) results.at[i] = tensor[strip.first + i * strip.stride];
    }
  }
  return (float4)(result_to_sum(results.at[0]), result_to_sum(results.at[1]), result_to_sum(results.at[2]),
                  result_to_sum(results.at[3]));
}

INLINE void store_strip(global result_t* tensor, Strip strip, float4 values) {
  Results results;
  results.at[0] = result_from_float(values.x), results.at[1] = result_from_float(values.y);
  results.at[2] = result_from_float(values.z), results.at[3] = result_from_float(values.w);
  if (strip.is_vector) {
    *(global BITS(result, 4)*)(tensor + strip.first) = results.bits;
  } else {
    UNROLL for (int i = 0; i < 4; ++i) {
      if (i < strip.count) tensor[strip.first + i * strip.stride] = results.at[i];
    }
  }
}

// Work-item i has read column i's.
INLINE void leave_channel(local Bench* bench, Epilogue epilogue, Reading reading) {
  const int column = get_local_id(0);
  ((local float*)bench->scales)[column] = epilogue.alpha * reading.scale;
  ((local float*)bench->biases)[column] = bias_of(epilogue, reading);
  ((local float*)bench->slopes)[column] = reading.slope;
}

INLINE float4 sum_of_shares(local Bench* bench, const local Piece* piece, int2 quad) {
  const local float* first = sums_of(bench) + quad.x * piece->sums_pitch + quad.y;
  const int shares = piece->shares, pitch = piece->tile_m * piece->sums_pitch;
  float4 sum = *(const local float4*)first;
#pragma unroll 4
  for (int share = 1; share < shares; ++share) sum += *(const local float4*)(first + share * pitch);
  return sum;
}

// The quads of one split's partial sums. Those of a tile's other splits follow.
INLINE int partial_quads(const local Piece* piece) { return piece->tile_m * piece->tile_n / 4; }

INLINE void store_partials(local Bench* bench, const local Piece* piece, Tile tile, global float4* partials) {
  NO_UNROLL for (int index = get_local_id(0); index < quads_of(piece, tile); index += GROUP_SIZE) {
    const int2 quad = quad_at(piece, index);
    if (has_quad(tile, quad)) partials[tile.split * partial_quads(piece) + index] = sum_of_shares(bench, piece, quad);
  }
}

// In the order of the splits, whichever of them adds them up.
INLINE float4 sum_of_splits(const local Piece* piece, const global float4* first) {
  const int splits = piece->tile_radix.extents.x, pitch = partial_quads(piece);
  float4 sum = 0;
#pragma unroll 4
  for (int split = 0; split < splits; ++split) sum += first[split * pitch];
  return sum;
}

INLINE void store_tile(local Bench* bench, const local Piece* piece, Tile tile, const global float4* partials,
                       global result_t* result, const global result_t* residual) {
  const Epilogue epilogue = piece->epilogue;
  const int quads = quads_of(piece, tile);
  NO_UNROLL for (int index = get_local_id(0); index < quads; index += GROUP_SIZE) {
    const int2 quad = quad_at(piece, index);
    if (!has_quad(tile, quad)) continue;
    const uint2 row = bench->row_results[quad.x];
    const uint channel = tile.first_channel + quad.y;
    const Strip to = {row.x + channel * piece->result_column_stride, piece->result_column_stride, tile.columns - quad.y,
                      piece->result_has_quads};
    const Strip added = {row.y + channel * piece->residual_column_stride, piece->residual_column_stride, to.count,
                         to.is_vector};

    const float4 residuals = epilogue.residual == NO_RESIDUAL ? 0 : load_strip(residual, added);
    const float4 sums =
        piece->tile_radix.extents.x == 1 ? sum_of_shares(bench, piece, quad) : sum_of_splits(piece, partials + index);
    const int at = quad.y / 4;
    float4 values = finish_sums(epilogue, sums, bench->scales[at], bench->biases[at], bench->slopes[at], residuals);
    if (epilogue.beta != 0.0f) values += epilogue.beta * load_strip(result, to);
    store_strip(result, to, values);
  }
}
