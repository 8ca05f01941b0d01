// What the pipeline, a view and a store have in common.
//
// A tile is TILE_COLUMNS x (ROW_PARTS * PART_ROWS) sums, and each warpgroup holds a part of 64 columns x PART_ROWS. It
// is summed in steps. A step loads one stage of the source, which meets one or more stages of the factor: its uses.
//
// @param COLUMN_PARTS        warpgroups along the columns
// @param ROW_PARTS           warpgroups along the rows
// @param PART_ROWS           rows of a warpgroup
// @param ROW_TILES           tiles along the rows
// @param BOX                 pixels (w, h, d, image) of a part; in bwd-weights, of a step
// @param CHUNK               channels of the source in one copy
// @param SOURCE_BLOCKS       boxes in a stage of the source, each with its tensor map
// @param SOURCE_BLOCK_BYTES  from one of those to the next
// @param SOURCE_USE_BYTES    from one use of a stage of the source to the next
// @param FACTOR_PART_BYTES   from one warpgroup's columns of the factor to the next's
// @param STORE_MAPS          tensor maps of each warpgroup's store
// @param STREAMS_SOURCE      whether the source is the first to leave the cache
// @param STREAMS_FACTOR      the same of the factor
// @param STAGES_RUNS         whether a stage's rows are runs of one channel's pixels
// @param COPIES_RUNS         whether the copy engine brings those
// @param MIXES_PHASES        whether the phases of a tile are summed at the same time
// @param PAIRS_PHASES        whether a work-group takes two of those in a row
// @param IS_DOUBLED          whether a part's two halves are the same 32 columns, of two neighbours in width
// @param IS_SHIFTED          whether it is a shift convolution
// @param IS_AMENDED          whether the source has a padding mode or a prologue
// @param FOLDS_PADDING       whether it is bwd-data with a padding mode that the store folds
// @param HAS_WIDE_HALO       whether a copy of the source serves the taps of the width, too
// @param HAS_SPACED_HALO     whether a box's lines lie a dilation apart, so that the taps share nearly all of them

#include "arch/hopper_boxes.cl"
#include "arch/hopper_tensor_map.cl"
#include "arch/hopper_wgmma.cl"
#include "arch/nvidia_shuffle.cl"
#include "common/phase.cl"
#include "common/split.cl"
#if IS_SHIFTED
#include "common/shift.cl"
#endif
#if COPIES_RUNS
// @param COPIED_ALONG  1 on the axis of those runs: the width, or the images
#include "hopper/runs.cl"
#endif
#if IS_SHUFFLED
#include "hopper/shuffled.cl"
#endif

#define PART_COLUMNS 64
#define HALVES (1 + IS_DOUBLED)
#define TILE_COLUMNS (COLUMN_PARTS * PART_COLUMNS)
#define WARPGROUPS (COLUMN_PARTS * ROW_PARTS)

// The order of the tiles, fastest first: columns, rows, groups, phases, splits.
typedef struct {
  index_t number;
  index_t column;  // the first
  index_t row_tile, group, phase, split;
  index_t filler, second_filler;  // see docs/kernels.md on padding
} TileIndex;

INLINE TileIndex tile_index(index_t index, const Sizes sizes) {
  TileIndex tile = {index};
#if MIXES_PHASES
  // They write the same lines of a planar result, which must meet in the cache. Each wave of tiles deals them out anew,
  // since they differ in length.
  tile.phase = take_digit(&index, PHASES);
  const index_t in_a_row = 1 + PAIRS_PHASES, wave = index * PHASES / (in_a_row * (index_t)get_num_groups(0));
  tile.phase = (tile.phase + in_a_row * wave) % PHASES;
#endif
  tile.column = take_digit(&index, CEIL_DIV(COLUMNS, TILE_COLUMNS)) * TILE_COLUMNS;
  tile.row_tile = GROUPS * PHASES * SPLITS == 1 ? index : take_digit(&index, ROW_TILES);
  tile.group = take_digit(&index, GROUPS);
  if (!MIXES_PHASES) tile.phase = take_digit(&index, PHASES);
  tile.split = SPLITS > 1 ? index : 0;
  return tile;
}

#if IS_AMENDED
// One box of the source in a stage. A view describes it with COPY_BOX, COPY_STEPS and COPY_STRIDES.
typedef struct {
  index4 first;   // the position (w, h, d, image) of its first pixel
  index4 pixels;  // that some sum reads, along each of those
  index_t channel;
} Copy;
#endif

INLINE uint warp(void) { return wave_uniform(wave_index()); }
INLINE bool is_elected(void) { return get_local_id(0) % WARPGROUP == 0; }  // of a warpgroup
INLINE uint column_part(void) { return warp() / 4 % COLUMN_PARTS; }
INLINE uint row_part(void) { return warp() / 4 / COLUMN_PARTS; }
INLINE index_t part_column(TileIndex tile) { return tile.column + column_part() * PART_COLUMNS; }  // its first
INLINE uint warp_column(void) { return warp() % (4 / HALVES) * 16; }  // the first of its 16, within the part
INLINE uint warp_half(void) { return warp() / 2 % 2; }
INLINE index_t part_number(TileIndex tile) { return tile.number * WARPGROUPS + warp() / 4; }  // among all splits

INLINE bool warpgroup_has_any(bool value) { return wave_uniform(sync_warpgroup_on_any(warp() / 4, value)); }
