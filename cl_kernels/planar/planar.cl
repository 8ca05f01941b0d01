// Slides a filter of any length over single planes, in any pass. A work-group has a tile of a few planes, and goes
// through the terms in parts. In bwd-weights the rows are the taps, and dy is what slides.
//
// @param TILES        tiles of a plane, as (w, h, d, 1)
// @param PARTS        parts of a class of terms, as (w, h, d, term channels)
// @param PART_COUNT   parts of all classes
// @param SPLIT_PARTS  parts of each split

#include "common/split.cl"
#include "common/store.cl"
#include "planar/multiply.cl"
#include "planar/stage.cl"

// Classes that share their cache lines follow each other.
INLINE Terms terms_of_part(Plane plane, index_t part, const Sizes sizes) {
  index4 term_class = 0, first;
  term_class.x = take_digit(&part, TERM_CLASSES.x);
  first.x = take_digit(&part, PARTS.x) * PART_W;
  term_class.y = take_digit(&part, TERM_CLASSES.y);
  first.y = take_digit(&part, PARTS.y) * PART_H;
  term_class.z = take_digit(&part, TERM_CLASSES.z);
  first.z = take_digit(&part, PARTS.z) * PART_D;
  first.w = part;
  return terms_from(plane, term_class, first);
}

INLINE void stage_sums(local float4* staged, const Sums* sums, int4 patch) {
  local float4* first = staged + patch.w * SLICE_PITCH + (patch.z * TILE_H + patch.y) * SUM_VECTORS + (uint)patch.x / 4;
  UNROLL for (int row = 0; row < PATCH_H; ++row) {
    float line[4 * VECTORS_OF(PATCH_W)] = {0};
    UNROLL for (int i = 0; i < PATCH_W; ++i) {
      line[i] = sums->running[row * PATCH_W + i];
      if (LONGEST_BLOCKS > 0) line[i] += sums->aside[row * PATCH_W + i];
    }
    UNROLL for (int i = 0; i < VECTORS_OF(PATCH_W); ++i) {
      first[row * SUM_VECTORS + i] = (float4)(line[4 * i], line[4 * i + 1], line[4 * i + 2], line[4 * i + 3]);
    }
  }
}

// Neighbouring lanes take neighbouring rows, and add up their slices.
INLINE void store_tile(Output output, const local float* sums, Plane plane, index4 first_row, int lane,
                       const Sizes sizes) {
  const Channel channel = load_channel(output, TAPS_ARE_ROWS ? 0 : plane.channel);
  const index4 corner = plane.phase.first_row + first_row * ROW_PERIODS, rows = plane.phase.rows - first_row;
  const index_t start = offset_of(corner, RESULT_STRIDES) + RESULT_COLUMN(plane.channel);
  const index_t residual_start = offset_of(corner, RESIDUAL_STRIDES) + RESIDUAL_COLUMN(plane.channel);
#pragma unroll 4
  for (int index = lane; index < TILE_D * TILE_H * TILE_W; index += LANES) {
    const int4 place = place_in_box(index, TILE_W, TILE_H, TILE_D);
    if (place.x >= rows.x || place.y >= rows.y || place.z >= rows.z) continue;
    const local float* first = sums + (place.z * TILE_H + place.y) * 4 * SUM_VECTORS + place.x;
    float sum = first[0];
    for (int slice = 1; slice < SLICES; ++slice) sum += first[slice * 4 * SLICE_PITCH];
    const index4 row = as_index(place) * ROW_PERIODS;
    store_result(output, channel, start + offset_of(row, RESULT_STRIDES),
                 residual_start + offset_of(row, RESIDUAL_STRIDES), sum);
  }
}

KERNEL planar(BUFFER(const operand_t, source), BUFFER(const operand_t, factor), OUTPUT_PARAMETERS, const Sizes sizes) {
  local float4 memory[PLANES * PLANE_PITCH];
  const int own_plane = (uint)get_local_id(0) % PLANES, lane = (uint)get_local_id(0) / PLANES;
  local float4* staged = memory + own_plane * PLANE_PITCH;
  const int4 patch = place_in_box(lane, TILE_W / PATCH_W, TILE_H / PATCH_H, TILE_D) * (int4)(PATCH_W, PATCH_H, 1, 1);

  index_t rest = get_group_id(0);
  const Plane plane = find_plane(take_digit(&rest, CEIL_DIV(PLANE_COUNT, PLANES)) * PLANES + own_plane, sizes);
  index4 first_row = 0;
  first_row.x = take_digit(&rest, TILES.x) * TILE_W;
  first_row.y = take_digit(&rest, TILES.y) * TILE_H;
  first_row.z = take_digit(&rest, TILES.z) * TILE_D;
  const index_t split = SPLITS > 1 ? rest : 0;

  Sums sums;
  sums.blocks = 0;
  UNROLL for (int i = 0; i < PATCH; ++i) sums.running[i] = sums.aside[i] = 0;
  const index_t end = min((split + 1) * SPLIT_PARTS, (index_t)PART_COUNT);
  NO_UNROLL for (index_t part = split * SPLIT_PARTS; part < end; ++part) {
    const Terms terms = terms_of_part(plane, part, sizes);
    stage_box(staged, WINDOW_VECTORS, WINDOW_H, WINDOW_D, WINDOW_PITCH, source + source_offset,
              source_lattice(plane, first_row, terms, sizes), lane);
    stage_box(staged + FACTOR_START, FACTOR_VECTORS, PART_H, PART_D, FACTOR_PITCH, factor + factor_offset,
              factor_lattice(plane, terms, sizes), lane);
    barrier(CLK_LOCAL_MEM_FENCE);
    multiply_part(&sums, staged, patch, terms.count);
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  stage_sums(staged, &sums, patch);
  barrier(CLK_LOCAL_MEM_FENCE);
  Output output = OUTPUT_FROM_PARAMETERS;
  output.result += split * SPLIT_PITCH;
  if (plane.exists) store_tile(output, (const local float*)staged, plane, first_row, lane, sizes);
}
