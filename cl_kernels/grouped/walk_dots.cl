// The products of walk_results.cl for bytes in small groups: dot products of four source channels, which are never
// unpacked. All results of a work-item lie in one group.
//
// A u8 has its top bit flipped, which makes it an i8 whose zero point is 128 less. A gap holds the source's zero point,
// so every result has all its terms, and
//
//   sum of (x - x_zero) * (w - w_zero) = sum of x * w - w_zero * sum of x - x_zero * sum of (w - w_zero)
//
// @param DOT_PRODUCT      arch/dot_*.cl
// @param FILTER_IS_WORDS  whether the filter lies as [result][tap][source], aligned and with no gaps

#include "grouped/walk.cl"
#include DOT_PRODUCT

#define ONES 0x01010101
#define WORDS (WEIGHTS / 4)                // of one result channel, as [tap][layer]
#define LANE_PITCH (CHANNELS * WORDS | 1)  // so that the lanes read different banks
#define STAGED_WEIGHTS (CHANNEL_LANES * LANE_PITCH)

typedef struct {
  int at[LAYERS][TAPS_H][TAPS_W][CHANNELS];
  int zeros[CHANNELS];
  int offsets[CHANNELS];  // the last of the three sums, with its factor
} Filter;

INLINE int as_signed(uint bytes, bool are_unsigned) { return as_int(are_unsigned ? bytes ^ 0x80808080 : bytes); }

INLINE void unpack_lines(Lines* lines, const PackedLines* packed, const Walk* walk) {
  UNROLL for (int layer = 0; layer < LAYERS; ++layer) {
    UNROLL for (int line = 0; line < LINES; ++line) {
      UNROLL for (int pack = 0; pack < PACKS; ++pack) {
        lines->at[layer][line][pack][0] = as_signed(as_uint(packed->packs[layer][line][pack]), SOURCE_IS_UNSIGNED);
      }
    }
  }
}

// `index` counts the words from a result channel on.
INLINE uint load_word(const global operand_t* filter, index_t first_result, uint index) {
  if (FILTER_IS_WORDS) return ((const global uint*)filter)[first_result * WORDS + index];
  filter += filter_offset_of(first_result + index / WORDS, index % LAYERS * 4, index % WORDS / LAYERS);
  uint word = 0;
  UNROLL for (int i = 0; i < 4; ++i) word |= (uint)as_uchar(filter[i * FACTOR_STRIDES.w]) << 8 * i;
  return word;
}

// Through local memory, since the weights of neighbouring work-items lie a whole filter apart.
INLINE void stage_filter(local int* staged, Factor factor, const Sizes sizes) {
  const uint last = weights_from(first_channel_of_group(sizes), GROUP_CHANNELS) / 4 - 1;
#pragma unroll 32
  for (uint first = 0; first < GROUP_CHANNELS * WORDS; first += GROUP_SIZE) {
    const uint index = min(first + (uint)get_local_id(0), last);
    const uint word = load_word(factor.weights, first_channel_of_group(sizes), index);
    staged[index + index / (CHANNELS * WORDS) * (LANE_PITCH - CHANNELS * WORDS)] = as_signed(word, FACTOR_IS_UNSIGNED);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE void load_filter(Filter* filter, const local int* staged, int channel_in_group, const Walk* walk,
                        Factor factor) {
  staged += channel_in_group / CHANNELS * LANE_PITCH;
  UNROLL for (int channel = 0; channel < CHANNELS; ++channel) {
    int total = 0;
    UNROLL for (int index = 0; index < WORDS; ++index) {
      const int tap = index / LAYERS, layer = index % LAYERS;
      const int word = staged[channel * WORDS + filter_tap(tap) * LAYERS + layer];
      filter->at[layer][tap / TAPS_W][tap % TAPS_W][channel] = word;
      total = add_dot(word, ONES, total);
    }
    filter->zeros[channel] = factor_zero(factor.zeros, walk->channel + channel) - (FACTOR_IS_UNSIGNED ? 128 : 0);
    filter->offsets[channel] =
        (walk->source_zero - (SOURCE_IS_UNSIGNED ? 128 : 0)) * (total - WEIGHTS * filter->zeros[channel]);
  }
}

INLINE void add_tap(int sums[PIXEL_SUMS], const int sources[PIXEL_TERMS], const int weights[CHANNELS]) {
  UNROLL for (int i = 0; i < PIXEL_SUMS; ++i) {
    sums[i] = add_dot(sources[0], i < CHANNELS ? weights[i % CHANNELS] : ONES, sums[i]);
  }
}

INLINE int finished_sum(const int sums[PIXEL_SUMS], int result, const Filter* filter) {
  return sums[result] - filter->zeros[result] * sums[PIXEL_SUMS - 1] - filter->offsets[result];
}
