// Stores a part of a result of any type and strides. Each warp passes its 16 columns through local memory, 32 rows at a
// time, so that its lanes write neighbouring elements.
//
// @param STORE_ALONG_COLUMNS  whether the result's columns are neighbours
// @param STORES_VECTORS       whether neighbouring columns of a shuffled result leave together

#include "common/store.cl"
#include "hopper/view.cl"

#define SLAB_PITCH (STORE_ALONG_COLUMNS ? 34 : 40)  // free of bank conflicts when read, or when written

typedef struct {
  local float* slab;
} Store;

INLINE Store open_store(Output output, Maps maps, local uchar* staging, uint loaded, const Sizes sizes) {
  const Store store = {(local float*)staging + warp() % 4 * 16 * SLAB_PITCH};
  return store;
}

INLINE void prepare_store(Store* store, Tile tile, const Sizes sizes) {}
INLINE void close_store(void) {}

INLINE index_t from_lane(index_t value, uint source_lane) {
  uint2 words = as_uint2((long)value);
  words.x = word_from_lane(words.x, source_lane);
  if (sizeof value == 8) words.y = word_from_lane(words.y, source_lane);
  return as_long(words);
}

#if STORES_VECTORS
#define ROW_VECTORS (16 / RESULT_VECTOR)

// The vector that a lane takes in a turn, as its first column and its row of the slab.
INLINE int2 vector_in_turn(int turn) {
  if (!STORE_ALONG_COLUMNS) return (int2)(turn * RESULT_VECTOR, lane());
  return (int2)(lane() % ROW_VECTORS * RESULT_VECTOR, turn * 32 / ROW_VECTORS + lane() / ROW_VECTORS);
}

// Each lane brings the offsets of one row.
INLINE void store_slab(const local float* slab, Output output, index_t group, index_t first_column, index_t own_at,
                       index_t own_residual_at, const Sizes sizes) {
  float values[16];
  UNROLL for (int i = 0; i < 16; ++i) {
    const int2 place = vector_in_turn(i / RESULT_VECTOR);
    values[i] = slab[(place.x + i % RESULT_VECTOR) * SLAB_PITCH + place.y];
  }
  Channel channels[RESULT_VECTOR];
  UNROLL for (int turn = 0; turn < ROW_VECTORS; ++turn) {
    const int2 place = vector_in_turn(turn);
    const bool has_column = COLUMNS % 16 == 0 || first_column + place.x < COLUMNS;
    const index_t k = group * COLUMNS + (has_column ? first_column + place.x : 0);
    if (turn == 0 || !STORE_ALONG_COLUMNS) {
      UNROLL for (int i = 0; i < RESULT_VECTOR; ++i) channels[i] = load_channel(output, CHANNEL_OF(k + i));
    }
    const index_t at = STORE_ALONG_COLUMNS ? from_lane(own_at, place.y) : own_at;
    const index_t residual_at =
        STORE_ALONG_COLUMNS && HAS_RESIDUAL ? from_lane(own_residual_at, place.y) : own_residual_at;
    if (at < 0 || !has_column) continue;
    store_results(output, channels, 1, at + RESULT_COLUMN(k), residual_at + RESIDUAL_COLUMN(k),
                  values + turn * RESULT_VECTOR);
  }
}
#else
// Each lane brings the offsets of one row. All is read before the first store, which the compiler would not move a read
// across.
INLINE void store_slab(const local float* slab, Output output, index_t group, index_t first_column, index_t own_at,
                       index_t own_residual_at, const Sizes sizes) {
  float values[16];
  UNROLL for (int i = 0; i < 16; ++i) {
    values[i] =
        STORE_ALONG_COLUMNS ? slab[lane() % 16 * SLAB_PITCH + 2 * i + lane() / 16] : slab[i * SLAB_PITCH + lane()];
  }
  UNROLL for (int i = 0; i < 16; ++i) {
    const index_t column = first_column + (STORE_ALONG_COLUMNS ? lane() % 16 : i);
    const index_t at = STORE_ALONG_COLUMNS ? from_lane(own_at, 2 * i + lane() / 16) : own_at;
    const index_t residual_at =
        STORE_ALONG_COLUMNS && HAS_RESIDUAL ? from_lane(own_residual_at, 2 * i + lane() / 16) : own_residual_at;
    if (at < 0 || (COLUMNS % 16 != 0 && column >= COLUMNS)) continue;
    const index_t channel = group * COLUMNS + column;
    store_result(output, load_channel(output, CHANNEL_OF(channel)), at + RESULT_COLUMN(channel),
                 residual_at + RESIDUAL_COLUMN(channel), values[i]);
  }
}
#endif

INLINE void store_part(Store* store, Output output, Tile tile, float sums[ITEM_SUMS], const Sizes sizes) {
  const index_t first_column = part_column(tile.index) + warp_column();
  if (first_column >= COLUMNS) return;
  output.result += tile.index.split * SPLIT_PITCH;

  NO_UNROLL for (int slab = 0; slab < CEIL_DIV(PART_ROWS, 32); ++slab) {
    local float* own = store->slab + lane() / 4 * SLAB_PITCH + lane() % 4 * 2;
    UNROLL for (int i = 0; i < ITEM_SUMS; i += 2) {
      if (i / 16 == slab)
        *(local float2*)(own + i / 2 % 2 * 8 * SLAB_PITCH + i / 4 % 4 * 8) = (float2)(sums[i], sums[i + 1]);
    }
    index4 position;
    const bool inside = locate_row(tile, slab * 32 + lane(), &position, sizes);
    const index_t own_at = inside ? offset_of(position, RESULT_STRIDES) : -1;
    const index_t own_residual_at = offset_of(position, RESIDUAL_STRIDES);
    sync_warp();

    WITH_OR_WITHOUT_BETA(
        output, store_slab(store->slab, output, tile.index.group, first_column, own_at, own_residual_at, sizes));
    sync_warp();
  }
}
