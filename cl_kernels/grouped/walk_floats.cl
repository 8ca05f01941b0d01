// The products of a walk, one source channel at a time in floats.

#include "grouped/walk.cl"

#define STAGED_WEIGHTS ROUND_UP(GROUP_CHANNELS* WEIGHTS, GROUP_SIZE)

typedef Weights Filter;

INLINE void unpack_lines(Lines* lines, const PackedLines* packed, const Walk* walk) {
  UNROLL for (int layer = 0; layer < LAYERS; ++layer) {
    UNROLL for (int line = 0; line < LINES; ++line) {
      UNROLL for (int column = 0; column < PACKS * PACK_COLUMNS; ++column) {
        UNROLL for (int i = 0; i < PIXEL_TERMS; ++i) {
          const PACK(operand, SOURCE_PACK) pack = {packed->packs[layer][line][column / PACK_COLUMNS]};
          const operand_t element = pack.at[column % PACK_COLUMNS + (IMAGES > 1 ? i : i / GROUP_RESULTS)];
#if HAS_BYTES
          lines->at[layer][line][column][i] = source_value(element, walk->source_zero);
#else
          lines->at[layer][line][column][i] = input_value(element);
#endif
        }
      }
    }
  }
}

// Through local memory, since the weights of neighbouring work-items lie a whole filter apart.
INLINE void stage_filter(local float* staged, Factor factor, const Sizes sizes) {
  const uint last = weights_from(first_channel_of_group(sizes), GROUP_CHANNELS) - 1;
#pragma unroll 32
  for (uint first = 0; first < STAGED_WEIGHTS; first += GROUP_SIZE) {
    const uint index = first + get_local_id(0);
    staged[index] = weight_value(factor, first_channel_of_group(sizes), min(index, last));
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE void load_filter(Filter* filter, const local float* staged, int channel_in_group, const Walk* walk,
                        Factor factor) {
  staged += channel_in_group * WEIGHTS;
  UNROLL for (int weight = 0; weight < WEIGHTS; ++weight) {
    const int layer = weight / (TAPS_H * TAPS_W), in_filter = weight / TAPS * TAPS + filter_tap(weight % TAPS);
    UNROLL for (int channel = 0; channel < CHANNELS; ++channel) {
      filter->at[layer][weight / TAPS_W % TAPS_H][weight % TAPS_W][channel] =
          walk->has_layer[layer] ? staged[channel * WEIGHTS + in_filter] : 0;
    }
  }
}

INLINE void add_tap(float sums[PIXEL_SUMS], const float sources[PIXEL_TERMS], const float weights[CHANNELS]) {
  UNROLL for (int i = 0; i < PIXEL_RESULTS; ++i) sums[i] += sources[i] * weights[i % CHANNELS];
}

INLINE float finished_sum(const float sums[PIXEL_SUMS], int result, const Filter* filter) { return sums[result]; }
