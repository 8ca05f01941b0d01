// bwd-weights from tiles of x and dy in local memory. A task is one row of the filter, for one source channel and
// BLOCK_RESULTS result channels. LANES work-items share its rows and strips, and a work-group takes one of SPLITS
// shares of the tiles. Bytes are summed in floats within a tile, and as integers beyond.
//
// @param LANES        work-items that share a task
// @param RAGGED       whether the last strip may pass the image's edge
// @param TILES        tiles of all images
// @param BLOCK_TILES  the tiles after which the totals are set aside, or 0

#include "common/split.cl"
#include "grouped/tile.cl"
#if BLOCK_TILES
#include "common/long_sum.cl"
#endif

#define TASKS (TILE_GROUPS * RESULT_BLOCKS * GROUP_SOURCES * TAPS_H)
#define TASK_SUMS (BLOCK_RESULTS * TAPS_W)
#define SHARE_PITCH (TASK_SUMS | 1)
#define STAGED_FLOATS (SOURCE_FLOATS + RESULT_FLOATS)
#define SHARE_FLOATS (LANES * TASKS * SHARE_PITCH)

typedef struct {
  float at[BLOCK_RESULTS][TAPS_W];
} Sums;

typedef struct {
  sum_t at[BLOCK_RESULTS][TAPS_W];
} Totals;

// Columns that dy lacks are skipped. As zeros they would carry a NaN of x to taps that never meet it.
INLINE void add_row(Sums* sums, const local float* staged_span, const local float* staged_results, index_t columns) {
  float span[ROUND_UP(SPAN, SOURCE_PIECE)], results[BLOCK_RESULTS][ROUND_UP(TILE_W, RESULT_PIECE)];
  MOVE(read_piece, span, staged_span, SPAN, SOURCE_PIECE);
  UNROLL for (int column = 0; column < TILE_W; column += RESULT_PIECE) {
    UNROLL for (int member = 0; member < BLOCK_RESULTS; ++member) {
      read_piece(results[member] + column, staged_results + member * RESULT_PLANE_PITCH + column, RESULT_PIECE);
    }
  }
  UNROLL for (turn_t column = 0; column < TILE_W; ++column) {
    if (RAGGED && (int)column >= columns) continue;
    UNROLL for (int tap = 0; tap < TAPS_W; ++tap) {
      if (!meets_column(column, tap)) continue;
      UNROLL for (int member = 0; member < BLOCK_RESULTS; ++member) {
        sums->at[member][tap] += span[SLOT_W(column, tap)] * results[member][column];
      }
    }
  }
}

// `sources` and `results` are the planes of the work-item's task. Each tile is a block of the long sum.
INLINE void add_tile(Totals* totals, const local float* sources, const local float* results, Tile tile, int tap,
                     int lane, const Sizes sizes) {
  const int rows = min(RESULT_EXTENTS.y - tile.result.row, (index_t)RESULT_ROWS);
  Sums sums = {0};
  NO_UNROLL for (uint spot = lane; spot < rows * STRIPS; spot += LANES) {
    const int row = spot / STRIPS, strip = spot % STRIPS, source_row = staged_row(tile, row, tap, sizes);
    if (!MEETS_H(row, tap) || source_row < 0) continue;
    add_row(&sums, sources + source_row * SOURCE_ROW_PITCH + strip * STRIP_ADVANCE,
            results + row * RESULT_ROW_PITCH + strip * TILE_W, RESULT_EXTENTS.x - tile.result.column - strip * TILE_W);
  }
  UNROLL for (int sum = 0; sum < TASK_SUMS; ++sum) totals->at[sum / TAPS_W][sum % TAPS_W] +=
      (sum_t)sums.at[sum / TAPS_W][sum % TAPS_W];
}

// Adds up the lanes' shares of each weight.
INLINE void store_filter(Output output, const local sum_t* shares, index_t first_channel, const Sizes sizes) {
  NO_UNROLL for (uint index = get_local_id(0); index < weights_from(first_channel, RESULT_PLANES);
                 index += GROUP_SIZE) {
    const uint tap = index % TAPS, source = index / TAPS % GROUP_SOURCES, plane = index / WEIGHTS;
    const uint task = (plane / BLOCK_RESULTS * GROUP_SOURCES + source) * TAPS_H + tap / TAPS_W;
    const local sum_t* first = shares + task * SHARE_PITCH + plane % BLOCK_RESULTS * TAPS_W + tap % TAPS_W;
    sum_t total = 0;
#pragma unroll 8
    for (int lane = 0; lane < LANES; ++lane) total += first[lane * TASKS * SHARE_PITCH];
    store_result(output, load_channel(output, 0), weight_offset(first_channel, index), 0, total);
  }
}

KERNEL grouped_tile_filter(BUFFER(const operand_t, source), BUFFER(const operand_t, dy),
#if HAS_IN_AFFINE
                           AFFINE_PARAMETERS,
#endif
                           OUTPUT_PARAMETERS, const Sizes sizes) {
  local sum_t memory[STAGED_FLOATS > SHARE_FLOATS ? STAGED_FLOATS : SHARE_FLOATS] __attribute__((aligned(16)));
  local float* source_planes = (local float*)memory;
  local float* result_planes = source_planes + SOURCE_FLOATS;
  const index_t group_block = get_group_id(0) % GROUP_BLOCKS, split = get_group_id(0) / GROUP_BLOCKS;
  const uint item = get_local_id(0), task = item % TASKS, lane = item / TASKS;
  const int tap = task % TAPS_H, source_in_group = task / TAPS_H % GROUP_SOURCES;
  const int block = task / (TAPS_H * GROUP_SOURCES),
            source_plane = block / RESULT_BLOCKS * GROUP_SOURCES + source_in_group;

  Totals totals = {0};
#if BLOCK_TILES
  volatile float aside[TASK_SUMS];
  clear_aside(aside, TASK_SUMS);
  uint turns = 0;
#endif
  NO_UNROLL for (index_t index = split; index < TILES; index += SPLITS) {
    Tile tile = tile_at(group_block, index, sizes);
#if HAS_PROLOGUE
    tile.source.prologue = (Prologue)PROLOGUE_FROM_PARAMETERS;
#endif
    source_stage(source_planes, source + source_offset, tile.source, sizes);
    result_stage(result_planes, dy + dy_offset, tile.result, sizes);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < LANES) {
      add_tile(&totals, source_planes + source_plane * SOURCE_PLANE_PITCH,
               result_planes + block * BLOCK_RESULTS * RESULT_PLANE_PITCH, tile, tap, lane, sizes);
    }
#if BLOCK_TILES
    if (++turns % BLOCK_TILES == 0) BY_ROWS(set_aside, aside, totals.at, BLOCK_RESULTS, TAPS_W);
#endif
    barrier(CLK_LOCAL_MEM_FENCE);
  }
#if BLOCK_TILES
  BY_ROWS(take_back, aside, totals.at, BLOCK_RESULTS, TAPS_W);
#endif

  if (lane < LANES) {
    UNROLL for (int sum = 0; sum < TASK_SUMS; ++sum) memory[item * SHARE_PITCH + sum] =
        totals.at[sum / TAPS_W][sum % TAPS_W];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  Output output = OUTPUT_FROM_PARAMETERS;
  output.result += split * SPLIT_PITCH;
  store_filter(output, memory, group_block * RESULT_PLANES, sizes);
}
