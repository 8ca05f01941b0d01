// Takes a tile's sums from local memory through the epilogue to the result.

#include "chain/tile.cl"

#define SPLITS_AT_ONCE 6  // whose loads overlap

typedef PACK(result, 4) Results;

// Four columns of a row, of which the first `count` exist.
typedef struct {
  uint first, stride;
  int count;
  int is_vector;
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
  const result_t x = result_from_float(values.x), y = result_from_float(values.y), z = result_from_float(values.z),
                 w = result_from_float(values.w);
  if (strip.is_vector) {
    const Results results = {.at = {x, y, z, w}};
    *(global BITS(result, 4)*)(tensor + strip.first) = results.bits;
    return;
  }
  tensor[strip.first] = x;
  if (strip.count > 1) tensor[strip.first + strip.stride] = y;
  if (strip.count > 2) tensor[strip.first + 2 * strip.stride] = z;
  if (strip.count > 3) tensor[strip.first + 3 * strip.stride] = w;
}

// Those that fill up the last quad repeat the last column.
INLINE void list_channels(local Bench* bench, const local Piece* piece, Tile tile, const global float* scales,
                          const global void* bias, const global float* slopes) {
  const int column = get_local_id(0);
  if (column >= ROUND_UP(tile.columns, 4)) return;
  const Channel channel =
      load_channel(piece->epilogue, scales, bias, slopes, tile.first_channel + min(column, tile.columns - 1));
  ((local float*)bench->scales)[column] = channel.scale;
  ((local float*)bench->biases)[column] = channel.bias;
  ((local float*)bench->slopes)[column] = channel.slope;
}

// What the stores need of the piece, which is read while the operands are on their way.
typedef struct {
  global result_t* result;
  const global result_t* residual;
  uint result_stride, residual_stride;  // of a column
  int has_vectors, is_plain;
  Epilogue epilogue;
  int sums_pitch, shares, share_pitch;
  int splits;
} Storer;

INLINE Storer open_storer(const local Piece* piece, Tile tile, global result_t* result,
                          const global result_t* residual) {
  const Epilogue epilogue = piece->epilogue;
  const Storer storer = {result + tile.first_channel * piece->result_column_stride,
                         residual + tile.first_channel * piece->residual_column_stride,
                         piece->result_column_stride,
                         piece->residual_column_stride,
                         piece->result_has_quads,
                         piece->result_has_quads && !piece->quads_go_down && epilogue.beta == 0.0f &&
                             epilogue.residual == NO_RESIDUAL && epilogue.activation <= RELU,
                         epilogue,
                         piece->sums_pitch,
                         piece->shares,
                         piece->tile_m * piece->sums_pitch,
                         piece->tile_radix.extents.x};
  return storer;
}

INLINE local float4* first_share(local Bench* bench, Storer storer, int2 quad) {
  return (local float4*)(sums_of(bench) + quad.x * storer.sums_pitch + quad.y);
}

INLINE float4 sum_of_shares(local Bench* bench, Storer storer, int2 quad) {
  const local float* share = (const local float*)first_share(bench, storer, quad);
  float4 sum = *(const local float4*)share;
  if (storer.shares > 1) sum += *(const local float4*)(share + storer.share_pitch);
  NO_UNROLL for (int done = 2; done < storer.shares; done += 2) {
    share += 2 * storer.share_pitch;
    sum += *(const local float4*)share + *(const local float4*)(share + storer.share_pitch);
  }
  return sum;
}

// A split's partial sums lie in the order in which work-items take quads. Those of the tile's next split follow.
INLINE int partial_quads(const local Piece* piece) { return piece->tile_m * piece->tile_n / 4; }

INLINE void store_partials(local Bench* bench, const local Piece* piece, Tile tile, Quads quads, Storer storer,
                           global float4* partials) {
  partials += tile.split * partial_quads(piece) + get_local_id(0);
  FOR_EACH_QUAD(quad, quads, tile) {
    *partials = sum_of_shares(bench, storer, quad);
    partials += GROUP_SIZE;
  }
}

// In the order of the splits, whichever of them adds them up. The totals take the place of the first share's sums.
INLINE void add_up_partials(local Bench* bench, const local Piece* piece, Tile tile, Quads quads, Storer storer,
                            const global float4* partials) {
  const int pitch = partial_quads(piece);
  partials += get_local_id(0);
  FOR_EACH_QUAD(quad, quads, tile) {
    float4 sum = 0;
    NO_UNROLL for (int first = 0; first < storer.splits; first += SPLITS_AT_ONCE) {
      float4 values[SPLITS_AT_ONCE];
      UNROLL for (int i = 0; i < SPLITS_AT_ONCE; ++i) values[i] = partials[min(first + i, storer.splits - 1) * pitch];
      UNROLL for (int i = 0; i < SPLITS_AT_ONCE; ++i) sum += first + i < storer.splits ? values[i] : 0;
    }
    *first_share(bench, storer, quad) = sum;
    partials += GROUP_SIZE;
  }
}

// Many layers need no more than this, which takes a third of the instructions.
INLINE void store_plain_tile(local Bench* bench, Tile tile, Quads quads, Storer storer) {
  if (quads.first.y >= tile.columns) return;
  const float4 scales = bench->scales[(uint)quads.first.y / 4], biases = bench->biases[(uint)quads.first.y / 4];
  const bool has_relu = storer.epilogue.activation == RELU;
#pragma unroll 2
  for (int2 quad = quads.first; quad.x < tile.rows; quad.x += quads.step.x) {
    const Strip to = {bench->row_results[quad.x].x + quad.y, 1, 4, true};
    const float4 values = scales * sum_of_shares(bench, storer, quad) + biases;
    store_strip(storer.result, to, has_relu ? activate(RELU, values, 0) : values);
  }
}

INLINE void store_tile(local Bench* bench, Tile tile, Quads quads, Storer storer) {
  const Epilogue epilogue = storer.epilogue;
  if (storer.is_plain) return store_plain_tile(bench, tile, quads, storer);
  FOR_EACH_QUAD(quad, quads, tile) {
    const uint2 row = bench->row_results[quad.x];
    const uint at = (uint)quad.y / 4;
    const float4 scales = bench->scales[at], biases = bench->biases[at], slopes = bench->slopes[at];
    const int count = tile.columns - quad.y;
    const Strip to = {row.x + quad.y * storer.result_stride, storer.result_stride, count, storer.has_vectors};
    const Strip added = {row.y + quad.y * storer.residual_stride, storer.residual_stride, count, storer.has_vectors};

    const float4 residuals = epilogue.residual == NO_RESIDUAL ? 0 : load_strip(storer.residual, added);
    float4 values = finish_sums(epilogue, sum_of_shares(bench, storer, quad), scales, biases, slopes, residuals);
    if (epilogue.beta != 0.0f) values += epilogue.beta * load_strip(storer.result, to);
    store_strip(storer.result, to, values);
  }
}
