// Stores a part as boxes, which the copy engine writes while the next tile is being summed. The residual, and the old
// result for beta, arrive through the same staging area.
//
// @param STAGED  hopper/staged_*.cl

#include "hopper/staging.cl"
#include STAGED
#if FOLDS_PADDING
#include "hopper/fold_padding.cl"
#endif

typedef struct {
  Maps maps;
  uint staging, loaded;  // this warpgroup's area, and the barrier of loads into it
  uint parity;
} Store;

INLINE Store open_store(Output output, Maps maps, local uchar* staging, uint loaded, const Sizes sizes) {
  const Store store = {maps, (uint)(ulong)staging, loaded, 0};
  const MapShape shape = staged_shape(output, HAS_RESIDUAL ? lane() : RESULT_MAP, sizes);
  if (warp() % 4 == 0) build_maps(maps, STORE_MAPS, shape, RESULT_IS_PACKED ? ANY_16_BITS : F32);
  return store;
}

INLINE void start_load(const Store* store, Tile tile, int map, const Sizes sizes) {
  if (!is_elected()) return;
  await_stores_read();
  arrive_expecting(store->loaded, BOX.x * BOX.y * BOX.z * BOX.w * ROW_BYTES);
  load_staged(store->staging, store->maps, map, tile, store->loaded, sizes);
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

INLINE void store_part(Store* store, Output output, Tile tile, float sums[ITEM_SUMS], const Sizes sizes) {
#if FOLDS_PADDING
  const Slab slab = slab_of(tile, store->staging, sizes);
  if (must_fold(slab, sizes)) {
    fold_sums(slab, sums, sizes);
    if (HAS_RESIDUAL || output.beta != 0.0f) fence_for_copies();
    if (HAS_RESIDUAL) sync_warpgroup(warp() / 4), start_load(store, tile, RESIDUAL_MAP, sizes);
  }
#endif
  const index_t channel = first_channel(tile) + warp_column() + lane() / 4, last_channel = GROUPS * COLUMNS - 1;
  const Channel channels[2] = {load_channel(output, CHANNEL_OF(min(channel, last_channel))),
                               load_channel(output, CHANNEL_OF(min(channel + 8, last_channel)))};
  if (HAS_RESIDUAL) await_load(store);
  FOR_EACH_PAIR(pair) {
    float residuals[8] = {0};
    if (HAS_RESIDUAL) read_staged(store->staging, pair, residuals);
    FOR_EACH_SUM_OF(pair, i) sums[i] = apply_epilogue(channels[i / 2 % 2], sums[i], residuals[i % 8]);
  }

  if (output.beta != 0.0f) {
    sync_warpgroup(warp() / 4);
    start_load(store, tile, RESULT_MAP, sizes);
    await_load(store);
    FOR_EACH_PAIR(pair) {
      float old[8];
      read_staged(store->staging, pair, old);
      FOR_EACH_SUM_OF(pair, i) sums[i] += output.beta * old[i % 8];
    }
  }

  if (is_elected()) await_stores_read();
  sync_warpgroup(warp() / 4);
  FOR_EACH_PAIR(pair) write_staged(store->staging, pair, sums);
  fence_for_copies();
  sync_warpgroup(warp() / 4);

#if FOLDS_PADDING
  if (any(part_place(tile, sizes).at < 0)) return copy_staged(slab, output.result, tile, sizes);
#endif
  // A part past the last column would land on the next group's channels.
  index4 corner;
  const bool inside = locate_row(tile, 0, &corner, sizes) && part_column(tile.index) < COLUMNS;
  if (is_elected() && inside) store_staged(store->staging, store->maps, tile, sizes);
}

INLINE void close_store(void) {
  if (is_elected()) await_stores_read();
}
