// fwd and bwd-data from a tile in local memory. A work-item sums one row of a strip for BLOCK_RESULTS channels: for
// each source channel and row of the filter, it reads a span of the source once and slides that row of weights along
// it. The sums leave through local memory, so that neighbouring work-items store neighbouring elements.
//
// @param ROW_RUN       rows that neighbouring work-items take, before the next strip or group
// @param TAP_PERIOD_H  how far apart the rows of the filter are that one row of the result meets
// @param BLOCK_SPANS   the spans after which a work-item sets its sums aside, or 0

#include "grouped/tile.cl"
#if BLOCK_SPANS
#include "common/long_sum.cl"

#define SUMS (sizeof(Sums) / sizeof(float))
#endif

#define ITEMS (TILE_GROUPS * STRIPS * RESULT_ROWS * RESULT_BLOCKS)

// The staged filter is [group][source channel][tap row][result block][tap column][result of the block].
#define WEIGHT_PITCH ROUND_UP(TAPS_W* BLOCK_RESULTS, 4)
#define FILTER_ROW_PITCH (RESULT_BLOCKS * WEIGHT_PITCH | 4)
#define FILTER_GROUP_PITCH (GROUP_SOURCES * TAPS_H * FILTER_ROW_PITCH | 4)
#define STAGED_FLOATS (SOURCE_FLOATS + TILE_GROUPS * FILTER_GROUP_PITCH)

typedef struct {
  float at[BLOCK_RESULTS][ROUND_UP(TILE_W, RESULT_PIECE)];
} Sums;

INLINE void stage_filter(local float* staged, Factor factor, index_t first_channel) {
  const uint last = weights_from(first_channel, RESULT_PLANES) - 1;
#pragma unroll 8
  for (uint first = 0; first < RESULT_PLANES * WEIGHTS; first += GROUP_SIZE) {
    const uint index = min(first + (uint)get_local_id(0), last), plane = index / WEIGHTS,
               result = plane % GROUP_RESULTS;
    const uint tap = filter_tap(index % TAPS), source = index / TAPS % GROUP_SOURCES;
    staged[plane / GROUP_RESULTS * FILTER_GROUP_PITCH + (source * TAPS_H + tap / TAPS_W) * FILTER_ROW_PITCH +
           result / BLOCK_RESULTS * WEIGHT_PITCH + tap % TAPS_W * BLOCK_RESULTS + result % BLOCK_RESULTS] =
        weight_value(factor, first_channel, index);
  }
}

INLINE void add_row(Sums* sums, const local float* staged_span, const local float* staged_weights) {
  float span[ROUND_UP(SPAN, SOURCE_PIECE)], pieces[WEIGHT_PITCH], weights[TAPS_W][BLOCK_RESULTS];
  MOVE(read_piece, span, staged_span, SPAN, SOURCE_PIECE);
  MOVE(read_piece, pieces, staged_weights, WEIGHT_PITCH, 4);
  UNROLL for (int i = 0; i < TAPS_W * BLOCK_RESULTS; ++i) weights[i / BLOCK_RESULTS][i % BLOCK_RESULTS] = pieces[i];
  UNROLL for (turn_t tap = 0; tap < TAPS_W; ++tap) {
    UNROLL for (int column = 0; column < TILE_W; ++column) {
      if (!meets_column(column, tap)) continue;
      UNROLL for (int member = 0; member < BLOCK_RESULTS; ++member) {
        sums->at[member][column] += span[SLOT_W(column, tap)] * weights[tap][member];
      }
    }
  }
}

// `strip` and `weights` are the work-item's own, at the group's first channel and first row. Rows of padding are
// skipped, which saves time where all work-items of a wave are near an edge.
INLINE void sum_row(Sums* sums, const local float* strip, const local float* weights, Tile tile, int row,
                    const Sizes sizes) {
#if BLOCK_SPANS
  volatile float aside[SUMS];
  clear_aside(aside, SUMS);
  int room = BLOCK_SPANS;
#endif
  int tap = 0;
  NO_UNROLL while (tap < TAPS_H && (!MEETS_H(row, tap) || staged_row(tile, row, tap, sizes) < 0))++ tap;
  NO_UNROLL for (; tap < TAPS_H; tap += TAP_PERIOD_H) {
    const int source_row = staged_row(tile, row, tap, sizes);
    if (source_row < 0) break;
    NO_UNROLL for (int source = 0; source < GROUP_SOURCES; ++source) {
#if BLOCK_SPANS
      if (--room < 0) {
        BY_ROWS(set_aside, aside, sums->at, BLOCK_RESULTS, SUMS / BLOCK_RESULTS);
        room = BLOCK_SPANS - 1;
      }
#endif
      add_row(sums, strip + source * SOURCE_PLANE_PITCH + source_row * SOURCE_ROW_PITCH,
              weights + (source * TAPS_H + tap) * FILTER_ROW_PITCH);
    }
  }
#if BLOCK_SPANS
  BY_ROWS(take_back, aside, sums->at, BLOCK_RESULTS, SUMS / BLOCK_RESULTS);
#endif
}

INLINE void store_pack(Output output, const local float* planes, Place place, index_t first_channel,
                       const Sizes sizes) {
  const local float* at = planes + result_local_offset(place);
  float sums[RESULT_PACK];
  Channel channels[RESULT_PACK];
  if (RESULT_IS_CHANNELS_LAST) {
    UNROLL for (int i = 0; i < RESULT_PACK; ++i) {
      sums[i] = at[i * RESULT_PLANE_PITCH];
      channels[i] = load_channel(output, first_channel + place.plane + i);
    }
  } else {
    MOVE(read_piece, sums, at, RESULT_PACK, RESULT_PACK_PIECE);
    channels[0] = load_channel(output, first_channel + place.plane);
  }
  const index_t plane = place.plane, row = place.row, column = place.column;
  store_results(output, channels, RESULT_IS_CHANNELS_LAST, RESULT_OFFSET(0, plane, row, column),
                RESIDUAL_OFFSET(0, plane, row, column), sums);
}

INLINE void store_tile(Output output, const local float* planes, Corner corner, const Sizes sizes) {
  output.result += RESULT_OFFSET(corner.image, corner.channel, corner.row, corner.column);
#if HAS_RESIDUAL
  output.residual += RESIDUAL_OFFSET(corner.image, corner.channel, corner.row, corner.column);
#endif
  NO_UNROLL for (int pack = result_first_pack(); pack < RESULT_SLICE_PACKS; pack += RESULT_PACK_LANES) {
#pragma unroll 4
    for (int turn = 0; turn < RESULT_SLICE_TURNS; ++turn) {
      const int slice = result_first_slice() + turn * RESULT_SLICE_LANES;
      const Place place = result_place(slice, pack);
      if (result_holds(slice, pack) && result_has(corner, place, sizes))
        store_pack(output, planes, place, corner.channel, sizes);
    }
  }
}

KERNEL grouped_tile(BUFFER(const operand_t, source), BUFFER(const operand_t, filter),
#if HAS_IN_AFFINE
                    AFFINE_PARAMETERS,
#endif
#if HAS_ZERO_POINTS
                    ZERO_PARAMETERS,
#endif
                    OUTPUT_PARAMETERS, const Sizes sizes) {
  local float memory[STAGED_FLOATS > RESULT_FLOATS ? STAGED_FLOATS : RESULT_FLOATS] __attribute__((aligned(16)));
  local float* staged_filter = memory + SOURCE_FLOATS;
  Output output = OUTPUT_FROM_PARAMETERS;
  Tile tile = tile_at(get_group_id(0) % GROUP_BLOCKS, get_group_id(0) / GROUP_BLOCKS, sizes);
#if HAS_BYTES
  const Factor factor = {filter + filter_offset, ZEROS_FROM_PARAMETERS};
  tile.source.zero = source_zero(factor.zeros);
  stage_filter(staged_filter, factor, tile.result.channel);
#else
  stage_filter(staged_filter, filter + filter_offset, tile.result.channel);
#endif
#if HAS_PROLOGUE
  tile.source.prologue = (Prologue)PROLOGUE_FROM_PARAMETERS;
#endif
  source_stage(memory, source + source_offset, tile.source, sizes);
  barrier(CLK_LOCAL_MEM_FENCE);

  // Neighbouring work-items read the same span, or spans in different banks.
  const int item = get_local_id(0);
  index_t rest = item;
  const int block = take_digit(&rest, RESULT_BLOCKS), row_of_run = take_digit(&rest, ROW_RUN);
  const int strip = take_digit(&rest, STRIPS), group = take_digit(&rest, TILE_GROUPS),
            row = rest * ROW_RUN + row_of_run;
  Sums sums = {0};
  if (item < ITEMS) {
    sum_row(&sums, memory + group * GROUP_SOURCES * SOURCE_PLANE_PITCH + strip * STRIP_ADVANCE,
            staged_filter + group * FILTER_GROUP_PITCH + block * WEIGHT_PITCH, tile, row, sizes);
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  if (item < ITEMS) {
    UNROLL for (int member = 0; member < BLOCK_RESULTS; ++member) {
      const Place place = {group * GROUP_RESULTS + block * BLOCK_RESULTS + member, row, strip * TILE_W};
      MOVE(write_piece, memory + result_local_offset(place), sums.at[member], TILE_W, RESULT_PIECE);
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  WITH_OR_WITHOUT_BETA(output, store_tile(output, memory, tile.result, sizes));
}
