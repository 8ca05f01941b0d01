// The unit of mma_filter.cl for NVIDIA's tensor cores. A warp takes one chunk of 8 source channels, and sums for each
// tap
//
//   dw[16 result channels, 8 source channels] += dy[16 result channels, 16 pixels] * x[16 pixels, 8 source channels]
//
// with as many blocks of 16 as cover its group. Products that join two groups land in sums that are never stored.

#include "arch/nvidia_ldmatrix.cl"
#include "grouped/mma.cl"
#include "matrix/row_pairs.cl"

#define BLOCKS CEIL_DIV(GROUP_RESULTS, 16)
#define GROUP_CHUNKS CEIL_DIV(GROUP_RESULTS, 8)

typedef struct {
  float at[TAPS][BLOCKS][4];
} Sums;

// Within the tile.
INLINE int first_result_of_warp(void) { return wave_index() * 8 / GROUP_SOURCES * GROUP_RESULTS; }

// Where dy has no pixel, x is read from `zeros` too, since a NaN there must not reach taps that never meet it.
INLINE void add_32_pixels(Wave wave, Sums* sums, const local uint4* staged, const local uint4* zeros, Corner corner,
                          uint first_pixel, const Sizes sizes) {
  uint results[2][BLOCKS][4];
  UNROLL for (int later = 0; later < 2; ++later) {
    const uint pixel = first_pixel + later * 16 + lane() / 16 * 8 + lane() % 8;
    UNROLL for (int block = 0; block < BLOCKS; ++block) {
      const int chunk = first_result_of_warp() / 8 + min(2 * block + lane() / 8 % 2, (uint)GROUP_CHUNKS - 1);
      const local uint4* row = staged + SOURCE_STAGE_CHUNKS + pixel * RESULT_PIXEL_PITCH + chunk;
      load_matrices(wave, results[later][block], pixel < CELLS ? row : zeros, true);
    }
  }

  const uint pixel = first_pixel + lane();
  const bool exists = pixel < CELLS && result_has(corner, first_result_of(pixel), sizes);
  const local uint4* first = staged + source_of_cell(pixel) + wave_index();
  UNROLL for (int tap = 0; tap < TAPS; ++tap) {
    uint sources[4];
    load_matrices(wave, sources, exists ? first + source_of_tap(0, 0, tap) : zeros, true);
    UNROLL for (int index = 0; index < 2 * BLOCKS; ++index) {
      const int later = index / BLOCKS, block = index % BLOCKS;
      float* own = sums->at[tap][block];
      multiply_rows(wave, own, own + 2, results[later][block], sources + 2 * later);
    }
  }
}

INLINE void add_tile(Wave wave, Sums* totals, const local uint4* staged, const local uint4* zeros, Corner corner,
                     const Sizes sizes) {
  Sums sums = {0};
  NO_UNROLL for (int first_pixel = 0; first_pixel < CELLS; first_pixel += 32) {
    add_32_pixels(wave, &sums, staged, zeros, corner, first_pixel, sizes);
  }
  UNROLL for (int index = 0; index < TAPS * BLOCKS; ++index) {
    UNROLL for (int i = 0; i < 4; ++i) totals->at[index / BLOCKS][index % BLOCKS][i] +=
        sums.at[index / BLOCKS][index % BLOCKS][i];
  }
}

INLINE void store_filter(Output output, const Sums* totals, const Sizes sizes) {
  const int source = wave_index() * 8 + lane() % 4 * 2;
  UNROLL for (int chunk = 0; chunk < GROUP_CHUNKS; ++chunk) {
    const int result = first_result_of_warp() + chunk * 8 + lane() / 4;
    const index_t channel = first_group(sizes) * GROUP_RESULTS + result;
    if (result / GROUP_RESULTS != source / GROUP_SOURCES || channel >= RESULT_CHANNELS) continue;
    const index_t first = own_split(sizes) * SPLIT_PITCH + filter_offset_of(channel, source % GROUP_SOURCES, 0);
    UNROLL for (int tap = 0; tap < TAPS; ++tap) {
      UNROLL for (int i = 0; i < 2; i += RESULT_VECTOR) {
        const Channel plain = load_channel(output, 0);
        store_results(output, &plain, 0, first + filter_offset_of(0, i, tap), 0,
                      &totals->at[tap][chunk / 2][chunk % 2 * 2 + i]);
      }
    }
  }
}
