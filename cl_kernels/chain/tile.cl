// One tile of a piece, and the lists in local memory that say where its rows, columns and terms lie. An element's place
// is the sum of two entries, so the loops that move data know nothing of geometry.
//
// @param STAGES       tiles of each operand in local memory
// @param STAGE_BYTES  of one tile of both operands
// @param MOST_TERMS   entries of a list of terms
// @param MOST_N       columns of the widest tile

#include "arch/wave.cl"
#include "chain/piece.cl"

#define STEP_BYTES 32  // of terms, that a wave multiplies at once
#define STEP_TERMS (STEP_BYTES / (int)sizeof(operand_t))

typedef uint2 Place;  // position and offset

// The position of the terms that fill up the last stage.
#define NOWHERE 0x80000000u

// Each field of `bits` is the top bit of an axis's. It is set in a position below 0, and in the distance to the last
// position from one beyond.
typedef struct {
  uint last, bits;
} Guard;

INLINE bool exists(Guard guard, Place place) { return ((place.x | (guard.last - place.x)) & guard.bits) == 0; }

INLINE uint safe_offset(Guard guard, Place place) { return exists(guard, place) ? place.y : 0; }

typedef struct {
  uint4 stages[STAGES][STAGE_BYTES / 16];  // the sums take the place of all but the first
  uint4 column_sources[MOST_N / 4];        // where each column's group starts
  float4 scales[MOST_N / 4], biases[MOST_N / 4], slopes[MOST_N / 4];
  Place rows[GROUP_SIZE], columns[MOST_N];
  Place source_terms[MOST_TERMS], factor_terms[MOST_TERMS];  // an entry for each copy
  uint2 row_results[GROUP_SIZE];                             // and residuals
  uint mailboxes[MAILBOX_BYTES / 4 + 2];
} Bench;

typedef struct {
  uint index, split, band;
  uint first_row, first_channel, first_term;
  int rows, columns, terms;
  int stages;  // of tile_k terms each, which are all listed
} Tile;

// `index` counts from the piece's first tile.
INLINE Tile find_tile(const local Piece* piece, uint index) {
  const uint4 digits = digits_by(index, piece->tile_radix);
  const uint first_column = digits.y * piece->tile_n;
  Tile tile = {index, digits.x, digits.w};
  tile.first_row = digits.z * piece->tile_m;
  tile.first_channel = tile.band * piece->band_channels + first_column;
  tile.first_term = tile.split * piece->split_terms;
  tile.rows = min(piece->tile_m, (int)(piece->rows - tile.first_row));
  tile.columns = min(piece->tile_n, (int)(piece->band_channels - first_column));
  tile.terms = min(piece->split_terms, (int)(piece->terms - tile.first_term));
  tile.stages = piece->is_direct ? 0 : (tile.terms + piece->tile_k - 1) >> (31 - clz(piece->tile_k));
  return tile;
}

INLINE void list_row(local Bench* bench, const local Piece* piece, Tile tile, int row) {
  const uint4 digits = digits_by(tile.first_row + row, piece->row_radix), origin = piece->row_origin;
  const uint band_source = tile.band * piece->source_group_stride;
  bench->rows[row] =
      (Place)(weigh(digits, piece->row_positions), weigh(digits, piece->row_sources) + band_source) + origin.xy;
  bench->row_results[row] = (uint2)(weigh(digits, piece->row_results), weigh(digits, piece->row_residuals)) + origin.zw;
}

// Those that fill up the last quad repeat the last column.
INLINE void list_column(local Bench* bench, const local Piece* piece, Tile tile, int index) {
  uint group = tile.first_channel + min(index, tile.columns - 1);
  const uint column = take_digit_by(&group, piece->columns, piece->columns_reciprocal);
  const uint offset = piece->factor_origin + group * piece->factor_group_stride + column * piece->factor_column_stride;
  bench->columns[index] = (Place)(0, offset);
  ((local uint*)bench->column_sources)[index] = group * piece->source_group_stride;
}

INLINE void list_term(local Bench* bench, const local Piece* piece, Tile tile, int term) {
  const uint4 digits = digits_by(tile.first_term + term, piece->term_radix);
  const int source_bits = piece->source_staging.vector_bits, factor_bits = piece->factor_staging.vector_bits;
  const bool is_real = term < tile.terms;
  if (term >> source_bits << source_bits == term) {
    bench->source_terms[term >> source_bits] =
        (Place)(is_real ? weigh(digits, piece->term_positions) : NOWHERE, weigh(digits, piece->term_sources));
  }
  if (term >> factor_bits << factor_bits == term) {
    bench->factor_terms[term >> factor_bits] = (Place)(is_real ? 0 : NOWHERE, weigh(digits, piece->term_factors));
  }
}

// Each list starts at another wave, so that short ones are made side by side.
INLINE void make_lists(local Bench* bench, const local Piece* piece, Tile tile) {
  const int item = get_local_id(0);
  const int row = (item + GROUP_SIZE / 2) % (uint)GROUP_SIZE, column = (item + GROUP_SIZE * 3 / 4) % (uint)GROUP_SIZE;
  const int bits = min(piece->source_staging.vector_bits, piece->factor_staging.vector_bits);
  if (row < tile.rows) list_row(bench, piece, tile, row);
  if (column < ROUND_UP(tile.columns, 4)) list_column(bench, piece, tile, column);
  const int terms = max(tile.stages, piece->is_direct) * piece->tile_k;
  NO_UNROLL for (int term = item << bits; term < terms; term += GROUP_SIZE << bits) {
    list_term(bench, piece, tile, term);
  }
}

// A quad is four neighbouring columns of a row. Neighbouring work-items take quads that lie side by side in the result:
// 2^quad_bits of them along a row, or else down the rows. Each then walks the other way.
typedef struct {
  int2 first, step;  // row and first column
} Quads;

INLINE Quads find_quads(const local Piece* piece) {
  const int item = get_local_id(0), bits = piece->quad_bits;
  const int across = item & ((1 << bits) - 1), walked = item >> bits, step = GROUP_SIZE >> bits;
  const Quads down = {(int2)(across, walked * 4), (int2)(0, step * 4)},
              along = {(int2)(walked, across * 4), (int2)(step, 0)};
  return piece->quads_go_down ? down : along;
}

typedef PACK(operand, 4) OperandQuad;

INLINE float4 widen(OperandQuad quad) {
  return (float4)(operand_to_sum(quad.at[0]), operand_to_sum(quad.at[1]), operand_to_sum(quad.at[2]),
                  operand_to_sum(quad.at[3]));
}

#define FOR_EACH_QUAD(quad, quads, tile) \
  NO_UNROLL for (int2 quad = (quads).first; quad.x < (tile).rows && quad.y < (tile).columns; quad += (quads).step)

// Each share has a tile of sums, row by row.
INLINE local float* sums_of(local Bench* bench) { return (local float*)bench->stages[1]; }
