// Stores a part of a 16-bit, channels-last result as one box. The copy engine writes it while the next tile is being
// summed. The residual, and the old result for beta, arrive through the same staging area.

#include "arch/hopper_local.cl"
#include "arch/hopper_pack.cl"
#include "arch/nvidia_ldmatrix.cl"
#include "common/store.cl"
#include "hopper/view.cl"
#if FOLDS_PADDING
#include "hopper/fold_padding.cl"
#endif

enum { RESULT_MAP, RESIDUAL_MAP };
#define ROW_BYTES (PART_COLUMNS * 2)
#if SHUFFLES_RESULT
// A shuffled part is a box for each of its subpixels. Their rows are shorter, and so is their swizzle.
#define RUN_BYTES (SHUFFLE_RUN * 2)
#define RUN_BOX_BYTES (ROUND_UP(PART_ROWS, 16) * RUN_BYTES)
#define FOR_EACH_RUN(run) UNROLL for (int run = 0; run < PART_COLUMNS / SHUFFLE_RUN; ++run)
#define OWN_STRIDES(map) ((map) == RESULT_MAP ? SHUFFLED_STRIDES : SHUFFLED_RESIDUAL_STRIDES)
#endif

typedef struct {
  Maps maps;
  uint staging, loaded;  // this warpgroup's area, and the barrier of loads into it
  uint parity;
} Store;

INLINE MapShape store_shape(Output output, int map, const Sizes sizes) {
  const global result_t* data = map == RESULT_MAP ? output.result : output.residual;
  const index4 strides = map == RESULT_MAP ? RESULT_STRIDES : RESIDUAL_STRIDES;
  MapShape shape = {data, GROUPS * COLUMNS, ROW_EXTENTS, strides, ROW_BYTES, BOX, ROW_PERIODS};
#if FOLDS_PADDING
  shape.extents = IMAGE_EXTENTS;
#endif
#if SHUFFLES_RESULT
  shape = over_subpixels(shape, OWN_STRIDES(map));
  shape.box_bytes = RUN_BYTES;
#endif
  return shape;
}

INLINE Store open_store(Output output, Maps maps, local uchar* staging, uint loaded, const Sizes sizes) {
  const Store store = {maps, (uint)(ulong)staging, loaded, 0};
  if (warp() % 4 == 0) build_maps(maps, STORE_MAPS, store_shape(output, HAS_RESIDUAL ? lane() : RESULT_MAP, sizes));
  return store;
}

// Sums 8 * pair to 8 * pair + 7 are four 8 x 8 matrices, of which this lane points at one 16-byte swizzled row.
INLINE uint matrix_row(const Store* store, int pair) {
  const uint row = lane() / 16 * 8 + lane() % 8, sixteenth = warp() % 4 * 2 + lane() / 8 % 2;
#if SHUFFLES_RESULT
  const uint sixteenths = RUN_BYTES / 16, swizzled = (sixteenth ^ row * sixteenths / 8) % sixteenths;
  return store->staging + sixteenth / sixteenths * RUN_BOX_BYTES + (pair * 16 + row) * RUN_BYTES + swizzled * 16;
#else
  return store->staging + (pair * 16 + row) * ROW_BYTES + (sixteenth ^ row % 8) * 16;
#endif
}

INLINE void read_staged(const Store* store, int pair, float values[8]) {
  PACK(result, 8) pack;
  uint words[4];
  load_matrices(open_wave(0), words, (const local void*)(ulong)matrix_row(store, pair), true);
  pack.bits = (uint4)(words[0], words[1], words[2], words[3]);
  UNROLL for (int i = 0; i < 8; ++i) values[i] = result_to_sum(pack.at[i]);
}

INLINE void write_staged(const Store* store, int pair, const float sums[ITEM_SUMS]) {
  uint words[4];
  UNROLL for (int i = 0; i < 4; ++i) {
    const int low = min(8 * pair + 2 * i, ITEM_SUMS - 2);
    words[i] = pack_pair(sums[low], sums[low + 1]);
  }
  store_matrices(words, matrix_row(store, pair));
}

INLINE index_t first_channel(Tile tile) {
  return tile.index.group * COLUMNS + tile.index.column + column_part() * PART_COLUMNS;
}

INLINE void start_load(const Store* store, Tile tile, int map, const Sizes sizes) {
  if (!is_elected()) return;
  index4 corner;
  locate_row(tile, 0, &corner, sizes);
#if FOLDS_PADDING
  corner -= FOLD_LEADING;
#endif
  await_stores_read();
  arrive_expecting(store->loaded, BOX.x * BOX.y * BOX.z * BOX.w * ROW_BYTES);
#if SHUFFLES_RESULT
  FOR_EACH_RUN(run) {
    load_shuffled_box(store->staging + run * RUN_BOX_BYTES, map_at(store->maps, map),
                      first_channel(tile) + run * SHUFFLE_RUN, corner, OWN_STRIDES(map), store->loaded);
  }
#else
  load_box(store->staging, map_at(store->maps, map), first_channel(tile), corner, store->loaded);
#endif
}

INLINE void await_load(Store* store) {
  await_parity(store->loaded, store->parity);
  store->parity ^= 1;
}

INLINE void prepare_store(Store* store, Tile tile, const Sizes sizes) {
#if FOLDS_PADDING
  if (must_fold(slab_of(tile, store->staging, sizes), sizes)) return;
#endif
  if (HAS_RESIDUAL) start_load(store, tile, RESIDUAL_MAP, sizes);
}

#define FOR_EACH_PAIR(pair) UNROLL for (int pair = 0; pair < CEIL_DIV(ITEM_SUMS, 8); ++pair)
#define FOR_EACH_SUM_OF(pair, i) UNROLL for (int i = 8 * pair; i < 8 * pair + 8; ++i) if (i < ITEM_SUMS)

INLINE void store_part(Store* store, Output output, Tile tile, float sums[ITEM_SUMS], const Sizes sizes) {
#if FOLDS_PADDING
  const Slab slab = slab_of(tile, store->staging, sizes);
  if (must_fold(slab, sizes)) {
    fold_sums(slab, sums, sizes);
    if (HAS_RESIDUAL || output.beta != 0.0f) fence_for_copies();
    if (HAS_RESIDUAL) sync_warpgroup(warp() / 4), start_load(store, tile, RESIDUAL_MAP, sizes);
  }
#endif
  const index_t channel = first_channel(tile) + warp() % 4 * 16 + lane() / 4, last_channel = GROUPS * COLUMNS - 1;
  const Channel channels[2] = {load_channel(output, CHANNEL_OF(min(channel, last_channel))),
                               load_channel(output, CHANNEL_OF(min(channel + 8, last_channel)))};
  if (HAS_RESIDUAL) await_load(store);
  FOR_EACH_PAIR(pair) {
    float residuals[8] = {0};
    if (HAS_RESIDUAL) read_staged(store, pair, residuals);
    FOR_EACH_SUM_OF(pair, i) sums[i] = apply_epilogue(channels[i / 2 % 2], sums[i], residuals[i % 8]);
  }

  if (output.beta != 0.0f) {
    sync_warpgroup(warp() / 4);
    start_load(store, tile, RESULT_MAP, sizes);
    await_load(store);
    FOR_EACH_PAIR(pair) {
      float old[8];
      read_staged(store, pair, old);
      FOR_EACH_SUM_OF(pair, i) sums[i] += output.beta * old[i % 8];
    }
  }

  if (is_elected()) await_stores_read();
  sync_warpgroup(warp() / 4);
  FOR_EACH_PAIR(pair) write_staged(store, pair, sums);
  fence_for_copies();
  sync_warpgroup(warp() / 4);

  // A part past the last column would land on the next group's channels.
  index4 corner;
  const bool inside = locate_row(tile, 0, &corner, sizes) && tile.index.column + column_part() * PART_COLUMNS < COLUMNS;
#if FOLDS_PADDING
  corner -= FOLD_LEADING;
  if (any(corner < 0)) return copy_staged(slab, output.result, tile, sizes);
#endif
#if SHUFFLES_RESULT
  FOR_EACH_RUN(run) {
    const index_t k = first_channel(tile) + run * SHUFFLE_RUN;
    if (!is_elected() || !inside || k >= COLUMNS) break;
    const BoxPlace place = place_among_subpixels(k, corner, SHUFFLED_STRIDES);
    store_box(store->staging + run * RUN_BOX_BYTES, map_at(store->maps, RESULT_MAP), place.channel, place.at);
  }
#else
  if (is_elected() && inside) store_box(store->staging, map_at(store->maps, RESULT_MAP), first_channel(tile), corner);
#endif
}

INLINE void close_store(void) {
  if (is_elected()) await_stores_read();
}
