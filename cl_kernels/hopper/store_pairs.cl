// Stores a planar result whose two phases alternate along its contiguous axis. A warpgroup sums one after the other,
// and stores them together, since the cache is slow to take every other element. They pass through local memory as in
// store_elements.cl.

#include "common/store.cl"
#include "hopper/view.cl"

#define SLAB_PITCH 40  // pairs, which is free of bank conflicts
#define AT_ONCE 8      // columns

typedef struct {
  local float2* slab;
  float first[ITEM_SUMS];
} Store;

INLINE Store open_store(Output output, Maps maps, local uchar* staging, uint loaded, const Sizes sizes) {
  const Store store = {(local float2*)staging + warp() % 4 * 16 * SLAB_PITCH};
  return store;
}

INLINE void prepare_store(Store* store, Tile tile, const Sizes sizes) {}
INLINE void close_store(void) {}

// Of this lane's row.
INLINE void store_slab(const local float2* slab, Output output, TileIndex tile, index_t at, index_t residual_at,
                       const Sizes sizes) {
  const index_t first_column = part_column(tile) + warp_column();
  NO_UNROLL for (int first = 0; first < 16 && first_column + first < COLUMNS; first += AT_ONCE) {
    float values[AT_ONCE][2];
    UNROLL for (int i = 0; i < AT_ONCE; ++i) {
      const float2 pair = slab[(first + i) * SLAB_PITCH + lane()];
      values[i][0] = pair.x, values[i][1] = pair.y;
    }
    UNROLL for (int i = 0; i < AT_ONCE; ++i) {
      if (COLUMNS % AT_ONCE != 0 && first_column + first + i >= COLUMNS) continue;
      const index_t column = tile.group * COLUMNS + first_column + first + i;
      const Channel channel = load_channel(output, column);
      store_results(output, &channel, 0, at + RESULT_COLUMN(column), residual_at + RESIDUAL_COLUMN(column), values[i]);
    }
  }
}

INLINE void store_part(Store* store, Output output, Tile tile, float sums[ITEM_SUMS], const Sizes sizes) {
  if (tile.index.number % 2 == 0) {
    UNROLL for (int i = 0; i < ITEM_SUMS; ++i) store->first[i] = sums[i];
    return;
  }

  NO_UNROLL for (int slab = 0; slab < CEIL_DIV(PART_ROWS, 32); ++slab) {
    local float2* own = store->slab + lane() / 4 * SLAB_PITCH + lane() % 4 * 2;
    UNROLL for (int i = 0; i < ITEM_SUMS; i += 2) {
      local float4* two_pairs = (local float4*)(own + i / 2 % 2 * 8 * SLAB_PITCH + i / 4 % 4 * 8);
      if (i / 16 == slab) *two_pairs = (float4)(store->first[i], sums[i], store->first[i + 1], sums[i + 1]);
    }
    index4 second;
    const bool inside = locate_row(tile, slab * 32 + lane(), &second, sizes);
    const index_t at = offset_of(second, RESULT_STRIDES) - 1, residual_at = offset_of(second, RESIDUAL_STRIDES) - 1;
    sync_warp();
    if (inside) {
      WITH_OR_WITHOUT_BETA(output, store_slab(store->slab, output, tile.index, at, residual_at, sizes));
    }
    sync_warp();
  }
}
