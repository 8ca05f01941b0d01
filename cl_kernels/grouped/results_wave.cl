// The unit of mma_results.cl for AMD's and Intel's instructions. Result channels are their rows, and cells their
// columns. The terms of a phase are the taps that meet it, each with the source channels of one group.
//
// Groups that are narrower than the instruction share its rows as a set. All rows are multiplied with the sources of
// each group in turn, and keep only the sums of their own. So there are no zeros, and no NaN crosses over.
//
// @param SET_GROUPS    groups that share an instruction
// @param TAP_PERIOD_H  from one tap of a phase to the next, in height
// @param TAP_PERIOD_W  from one tap of a phase to the next, in width

#include "grouped/mma_weights.cl"
#include "matrix/wave_shares.cl"

#define SET_RESULTS (SET_GROUPS * GROUP_RESULTS)
#define SET_WAVES CEIL_DIV(SET_RESULTS, MMA_M)
#define CHANNEL_WAVES (TILE_GROUPS / SET_GROUPS * SET_WAVES)
#define CELL_WAVES (GROUP_SIZE / WAVE_SIZE / CHANNEL_WAVES)
#define PHASES (PERIOD_H * PERIOD_W)
#define MOST_STEPS CEIL_DIV(CEIL_DIV(TAPS_H, TAP_PERIOD_H) * CEIL_DIV(TAPS_W, TAP_PERIOD_W) * GROUP_SOURCES, MMA_K)
#define SOURCE_RUN MIN(MIN(B_TERMS, GROUP_SOURCES), 8)
#define LANE_CHANNELS LANE_SUMS

typedef struct {
  MmaA at[PHASES][MOST_STEPS];
} Weights;

// The taps that meet a phase.
typedef struct {
  int first_h, first_w, across, terms;
} Taps;

INLINE Taps taps_of(int phase) {
  Taps taps = {TAPS_H, TAPS_W};
  UNROLL for (int tap = 0; tap < TAP_PERIOD_H; ++tap) if (MEETS_H(phase / PERIOD_W, tap)) taps.first_h = tap;
  UNROLL for (int tap = 0; tap < TAP_PERIOD_W; ++tap) if (MEETS_W(phase % PERIOD_W, tap)) taps.first_w = tap;
  taps.across = CEIL_DIV(TAPS_W - taps.first_w, TAP_PERIOD_W);
  taps.terms = CEIL_DIV(TAPS_H - taps.first_h, TAP_PERIOD_H) * taps.across * GROUP_SOURCES;
  return taps;
}

INLINE int tap_of_term(Taps taps, uint term) {
  const uint index = term / GROUP_SOURCES, across = taps.across;
  return (taps.first_h + index / across * TAP_PERIOD_H) * TAPS_W + taps.first_w + index % across * TAP_PERIOD_W;
}

// The first counts within the tile, and the second within the set.
INLINE int first_group_of_wave(void) { return wave_index() % CHANNEL_WAVES / SET_WAVES * SET_GROUPS; }
INLINE int first_row_of_wave(void) { return wave_index() % SET_WAVES * MMA_M; }

INLINE index_t channel_of_row(int row, const Sizes sizes) {
  return (first_group(sizes) + first_group_of_wave()) * GROUP_RESULTS + first_row_of_wave() + row;
}

INLINE bool row_exists(int row, const Sizes sizes) {
  return (SET_RESULTS % MMA_M == 0 || first_row_of_wave() + row < SET_RESULTS) &&
         (GROUPS % TILE_GROUPS == 0 || channel_of_row(row, sizes) < RESULT_CHANNELS);
}

INLINE index_t stored_channel(const Sizes sizes) { return channel_of_row(first_sum_row(), sizes); }

// A row that does not exist gets the weights of channel 0.
INLINE const global operand_t* weight_at(const global operand_t* filter, int row, Taps taps, uint term,
                                         const Sizes sizes) {
  const index_t channel = row_exists(row, sizes) ? channel_of_row(row, sizes) : 0;
  return filter + filter_offset_of(channel, term % GROUP_SOURCES, filter_tap(tap_of_term(taps, term)));
}

INLINE MmaA load_step(const global operand_t* filter, Taps taps, int step, const Sizes sizes) {
  uint words[A_WORDS];
  UNROLL for (int i = 0; i < A_WORDS; ++i) {
    const int row = first_a_row() + 2 * i / A_TERMS, term = step * MMA_K + first_a_term() + 2 * i % A_TERMS;
    const int read = min(term, taps.terms - MIN(A_TERMS, 2));
    const global operand_t* first = weight_at(filter, row, taps, read, sizes);
    const uint pair =
        A_TERMS > 1 ? load_weight_pair(first) : *first | (uint)*weight_at(filter, row + 1, taps, read, sizes) << 16;
    words[i] = term < taps.terms ? pair : 0;
  }
  return a_of_words(words);
}

INLINE void load_weights(Weights* weights, const global operand_t* filter, const Sizes sizes) {
  UNROLL for (int phase = 0; phase < PHASES; ++phase) {
    const Taps taps = taps_of(phase);
    UNROLL for (int step = 0; step < MOST_STEPS; ++step) {
      if (step * MMA_K < taps.terms) weights->at[phase][step] = load_step(filter, taps, step, sizes);
    }
  }
}

// `group` points at the first source channel of a group, in the lane's cell.
INLINE MmaB read_step(const local staged_t* group, int phase, int step) {
  const Taps taps = taps_of(phase);
  uint words[B_WORDS];
  UNROLL for (int slot = 0; slot < B_TERMS; slot += SOURCE_RUN) {
    const int term = step * MMA_K + first_b_term() + slot;
    const uint read = min(term, taps.terms - SOURCE_RUN);
    const int chunk = source_of_tap(phase / PERIOD_W, phase % PERIOD_W, tap_of_term(taps, read));
    read_run(words + slot / 2, group + chunk * 8 + read % GROUP_SOURCES, SOURCE_RUN);
    UNROLL for (int i = 0; i < SOURCE_RUN / 2; ++i) words[slot / 2 + i] &= term < taps.terms ? 0xffffffff : 0;
  }
  return b_of_words(words);
}

INLINE void sum_cells(Wave wave, float sums[LANE_SUMS], const local staged_t* set, const Weights* weights, int phase) {
  float parts[SET_GROUPS][LANE_SUMS] __attribute__((aligned(32))) = {0};
  UNROLL for (int index = 0; index < MOST_STEPS * SET_GROUPS; ++index) {
    const int step = index / SET_GROUPS, group = index % SET_GROUPS;
    if (step * MMA_K >= taps_of(phase).terms) continue;
    add_product(wave, parts[group], weights->at[phase][step], read_step(set + group * GROUP_SOURCES, phase, step));
  }
  UNROLL for (int i = 0; i < LANE_SUMS; ++i) {
    const int own_group = (first_sum_row() + i) / GROUP_RESULTS;
    sums[i] = parts[0][i];
    UNROLL for (int group = 1; group < SET_GROUPS; ++group) sums[i] = own_group == group ? parts[group][i] : sums[i];
  }
}

INLINE void store_cell(Output output, const Channel* channels, const float sums[LANE_SUMS], Corner corner, Pixel pixel,
                       const Sizes sizes) {
  const index_t image = corner.image + (IMAGES == 1 ? 0 : pixel.image);
  const index_t row = corner.row + pixel.row, column = corner.column + pixel.column;
  UNROLL for (int i = 0; i < LANE_SUMS; i += RESULT_VECTOR) {
    const index_t channel = stored_channel(sizes) + i;
    if (row_exists(first_sum_row() + i, sizes) && result_has(corner, pixel, sizes)) {
      store_results(output, channels + i, 1, RESULT_OFFSET(image, channel, row, column),
                    RESIDUAL_OFFSET(image, channel, row, column), sums + i);
    }
  }
}

INLINE void multiply_tile(Wave wave, Output output, const Channel* channels, const Weights* weights,
                          const local uint4* staged, Corner corner, const Sizes sizes) {
  NO_UNROLL for (int turn = 0; turn < CEIL_DIV(CELLS, MMA_N * CELL_WAVES); ++turn) {
    const uint cell = (turn * CELL_WAVES + wave_index() / CHANNEL_WAVES) * MMA_N + own_column();
    const local staged_t* set = (const local staged_t*)(staged + source_of_cell(min(cell, (uint)CELLS - 1))) +
                                first_group_of_wave() * GROUP_SOURCES;
    UNROLL for (int phase = 0; phase < PHASES; ++phase) {
      const Corner phase_corner = {corner.image, 0, corner.row + phase / PERIOD_W, corner.column + phase % PERIOD_W};
      float sums[LANE_SUMS];
      sum_cells(wave, sums, set, weights, phase);
      if (cell < CELLS) store_cell(output, channels, sums, phase_corner, first_result_of(cell), sizes);
    }
  }
}
