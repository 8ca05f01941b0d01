#define ELEMENTS ((index_t)sizes.elements)
#define COLUMNS_ARE_FASTEST 0
#define TAPS_ARE_ROWS 1
#define GROUPS 1
#define COLUMNS 4
#define ROW_EXTENTS ((index4)(3, 3, 1, 3))
#define TERM_EXTENTS ((index4)(((index_t)sizes.term_extents_x), ((index_t)sizes.term_extents_y), 1, ((index_t)sizes.term_extents_w)))
#define SOURCE_EXTENTS ((index4)(((index_t)sizes.source_extents_x), ((index_t)sizes.source_extents_y), 1, ((index_t)sizes.source_extents_w)))
#define ROW_STEPS ((index4)(1, 1, 1, 1))
#define TERM_STEPS ((index4)(1, 1, 1, 1))
#define ORIGIN ((index4)((-1), (-1), 0, 0))
#define DIVISORS ((index4)(1, 1, 1, 1))
#define SOURCE_ROW_STRIDES ((index4)(1, ((index_t)sizes.source_row_strides_y), 0, ((index_t)sizes.source_row_strides_w)))
#define SOURCE_TERM_STRIDES ((index4)(1, ((index_t)sizes.source_term_strides_y), 0, ((index_t)sizes.source_term_strides_w)))
#define SOURCE_GROUP_STRIDE 0
#define FACTOR_STRIDES ((index4)(1, ((index_t)sizes.factor_strides_y), 0, ((index_t)sizes.factor_strides_w)))
#define FACTOR_COLUMN_STRIDE ((index_t)sizes.factor_column_stride)
#define FACTOR_GROUP_STRIDE 0
#define RESULT_STRIDES ((index4)(1, 3, 0, 9))
#define RESULT_COLUMN_STRIDE 27
#define RESIDUAL_STRIDES ((index4)(1, 3, 0, 9))
#define RESIDUAL_COLUMN_STRIDE 27
#define REACH ((index4)(0, 0, 0, 0))
#define IMAGE_EXTENTS ((index4)(((index_t)sizes.image_extents_x), ((index_t)sizes.image_extents_y), 1, 1))
#define SHIFTED_CHANNELS 3
#define KEEPS_EDGE 0
#define BLENDS 1
#define HAS_BIAS 0
#define HAS_SCALES 0
#define RESIDUAL 0
#define ACT 0
#define ACT_PARAM_BITS 0u
#define RESULT_IS_EXACT 0
#define RESULT_VECTOR 1
#define GROUP_SIZE 64
#define SIZE_MEMBERS elements, term_extents_x, term_extents_y, term_extents_w, source_extents_x, source_extents_y, source_extents_w, source_row_strides_y, source_row_strides_w, source_term_strides_y, source_term_strides_w, factor_strides_y, factor_strides_w, factor_column_stride, image_extents_x, image_extents_y
#define index_t int

#line 1 "common/basics.cl"
// What every program starts with.
//
// The host defines index_t as int, or as long where an offset could pass 32 bits. A define that changes with the batch
// or image size expands to a member of `sizes`, every kernel's last parameter, so functions pass that along.

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")
#define CEIL_DIV(value, divisor) (((value) + (divisor) - 1) / (divisor))
#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void

typedef JOIN(index_t, 4) index4;
typedef JOIN(u, index_t) unsigned_index_t;

typedef struct {
  long SIZE_MEMBERS;
} Sizes;

// The two kernel parameters of a tensor: its buffer, and the elements before it there.
#define BUFFER(type, name) global type *name, long name##_offset

// `count` neighbouring elements of a type from types/, which move in one aligned access through `bits`.
#define BITS(element, count) JOIN(element##_bits, count)
#define PACK(element, count)   \
  union {                      \
    BITS(element, count) bits; \
    element##_t at[count];     \
  }

// pointer + elements, in a form that keeps NVIDIA's compiler from undoing the pointer's own sum at every use.
#define ADVANCE(type, pointer, elements) \
  ((global type*)((global char*)(pointer) + (long)(elements) * (long)sizeof(type)))

// Intel's compiler forgets the UNROLL of every loop up to the first call of a static function. And where other
// compilers move narrow elements best as words, it would keep such a PACK in memory.
#ifdef cl_intel_subgroups
#define INLINE __attribute__((always_inline))
#define WORDS_OR_ELEMENTS(words, elements) elements
#else
#define INLINE static inline __attribute__((always_inline))
#define WORDS_OR_ELEMENTS(words, elements) words
#endif

INLINE index_t offset_of(index4 position, index4 strides) {
  return position.x * strides.x + position.y * strides.y + position.z * strides.z + position.w * strides.w;
}

// Removes and returns the fastest digit of a mixed-radix index.
INLINE index_t take_digit(index_t* index, index_t extent) {
  const index_t rest = (unsigned_index_t)*index / (unsigned_index_t)extent;
  const index_t digit = *index - rest * extent;
  *index = rest;
  return digit;
}

#line 1 "common/types/f32.cl"
// An element type, which the host names for its use. This one is f32.

typedef float operand_t;
typedef uint operand_bits1;
typedef uint2 operand_bits2;
typedef uint4 operand_bits4;
typedef uint8 operand_bits8;
typedef uint16 operand_bits16;

INLINE float operand_to_sum(operand_t value) { return value; }
INLINE operand_t operand_from_float(float value) { return value; }

#line 1 "common/types/f32.cl"
// An element type, which the host names for its use. This one is f32.

typedef float sum_t;
typedef uint sum_bits1;
typedef uint2 sum_bits2;
typedef uint4 sum_bits4;
typedef uint8 sum_bits8;
typedef uint16 sum_bits16;

INLINE float sum_to_sum(sum_t value) { return value; }
INLINE sum_t sum_from_float(float value) { return value; }

#line 1 "common/shift.cl"
// In a shift convolution, the output that lies on a pixel reads each channel at that pixel plus the channel's shift,
// which is at most REACH. Positions are (w, h, d, channel), and IMAGE_EXTENTS are those of x.

// Channels past the end repeat the last one.
INLINE index4 shift_of(const global int* shifts, index_t channel) {
  const int2 shift = ((const global int2*)shifts)[min(channel, (index_t)(SHIFTED_CHANNELS - 1))];  // dh, dw
  return (index4)(shift.y, shift.x, 0, 0);
}

INLINE bool is_in_image(index4 pixel, const Sizes sizes) {
  return ((unsigned_index_t)pixel.x < (unsigned_index_t)IMAGE_EXTENTS.x) &
         ((unsigned_index_t)pixel.y < (unsigned_index_t)IMAGE_EXTENTS.y);
}

// With edge=keep, an output whose window leaves the image reads its own pixel.
INLINE bool is_kept(index4 pixel, const Sizes sizes) {
  return KEEPS_EDGE && !(is_in_image(pixel - REACH, sizes) & is_in_image(pixel + REACH, sizes));
}

#line 1 "common/types/f32.cl"
// An element type, which the host names for its use. This one is f32.

typedef float result_t;
typedef uint result_bits1;
typedef uint2 result_bits2;
typedef uint4 result_bits4;
typedef uint8 result_bits8;
typedef uint16 result_bits16;

INLINE float result_to_sum(result_t value) { return value; }
INLINE result_t result_from_float(float value) { return value; }

#line 1 "common/types/f32.cl"
// An element type, which the host names for its use. This one is f32.

typedef float bias_t;
typedef uint bias_bits1;
typedef uint2 bias_bits2;
typedef uint4 bias_bits4;
typedef uint8 bias_bits8;
typedef uint16 bias_bits16;

INLINE float bias_to_sum(bias_t value) { return value; }
INLINE bias_t bias_from_float(float value) { return value; }

#line 1 "common/epilogue.cl"
// The one way from a sum to the result:
//
//   result = act(alpha * scale * sum + bias + pre residual) + post residual + beta * result

enum { RESIDUAL_NONE, RESIDUAL_PRE, RESIDUAL_POST };
enum {
  ACT_NONE,
  ACT_RELU,
  ACT_RELU6,
  ACT_LEAKY_RELU,
  ACT_PRELU,
  ACT_GELU,
  ACT_GELU_TANH,
  ACT_SILU,
  ACT_SIGMOID,
  ACT_TANH
};

typedef struct {
  global result_t* result;
  const global result_t* residual;
  const global bias_t* bias;
  const global float* scales;
  const global float* slopes;
  float alpha, beta;
} Output;

// A kernel lists OUTPUT_PARAMETERS, and starts with `const Output output = OUTPUT_FROM_PARAMETERS`.
#define OUTPUT_PARAMETERS                                                                                              \
  BUFFER(result_t, result), BUFFER(const result_t, residual), BUFFER(const bias_t, bias), BUFFER(const float, scales), \
      BUFFER(const float, slopes), float alpha, float beta
#define OUTPUT_FROM_PARAMETERS                                                                      \
  {result + result_offset, residual + residual_offset, bias + bias_offset,  scales + scales_offset, \
   slopes + slopes_offset, BLENDS ? alpha : 1.0f,      BLENDS ? beta : 0.0f}

// All that the epilogue needs of one channel of the result.
typedef struct {
  float scale, bias, slope;
} Channel;

INLINE Channel load_channel(Output output, index_t index) {
  const Channel channel = {HAS_SCALES ? output.alpha * output.scales[index] : output.alpha,
                           HAS_BIAS ? bias_to_sum(output.bias[index]) : 0.0f,
                           ACT == ACT_PRELU ? output.slopes[index] : as_float(ACT_PARAM_BITS)};
  return channel;
}

// Comparisons, not fmax: a NaN must stay one.
INLINE float activate(float value, float slope) {
  switch (ACT) {
    case ACT_RELU: return value < 0.0f ? 0.0f : value;
    case ACT_RELU6: return value < 0.0f ? 0.0f : value > 6.0f ? 6.0f : value;
    case ACT_LEAKY_RELU:
    case ACT_PRELU: return value < 0.0f ? slope * value : value;
    case ACT_GELU: return 0.5f * value * (1.0f + erf(value * M_SQRT1_2_F));
    case ACT_GELU_TANH: return value / (1.0f + exp(-1.5957691216f * (value + 0.044715f * value * value * value)));
    case ACT_SILU: return value / (1.0f + exp(-value));
    case ACT_SIGMOID: return 1.0f / (1.0f + exp(-value));
    case ACT_TANH: return tanh(value);
    default: return value;
  }
}

// Everything but beta.
INLINE float apply_epilogue(Channel channel, sum_t sum, float residual) {
  float value = HAS_BIAS ? channel.scale * sum + channel.bias : channel.scale * sum;
  if (RESIDUAL == RESIDUAL_PRE) value += residual;
  value = activate(value, channel.slope);
  return RESIDUAL == RESIDUAL_POST ? value + residual : value;
}

#line 1 "common/store.cl"
// Stores finished sums through the epilogue, one at a time or RESULT_VECTOR neighbours at once.

INLINE void store_result(Output output, Channel channel, index_t at, index_t residual_at, sum_t sum) {
  float value = apply_epilogue(channel, sum, RESIDUAL ? result_to_sum(output.residual[residual_at]) : 0.0f);
  if (output.beta != 0.0f) value += output.beta * result_to_sum(output.result[at]);
  *ADVANCE(result_t, output.result, at) = RESULT_IS_EXACT ? (result_t)sum : result_from_float(value);
}

// Element i belongs to channels[i * channel_step]. Both offsets must be aligned for the vector.
INLINE void store_results(Output output, const Channel* channels, int channel_step, index_t at, index_t residual_at,
                          const sum_t* sums) {
  global BITS(result, RESULT_VECTOR)* target =
      (global BITS(result, RESULT_VECTOR)*)ADVANCE(result_t, output.result, at);
  PACK(result, RESULT_VECTOR) pack = {0};
  float values[RESULT_VECTOR];

  if (RESIDUAL) pack.bits = *(const global BITS(result, RESULT_VECTOR)*)(output.residual + residual_at);
  UNROLL for (int i = 0; i < RESULT_VECTOR; ++i) {
    values[i] = apply_epilogue(channels[i * channel_step], sums[i], result_to_sum(pack.at[i]));
  }
  if (output.beta != 0.0f) {
    pack.bits = *target;
    UNROLL for (int i = 0; i < RESULT_VECTOR; ++i) values[i] += output.beta * result_to_sum(pack.at[i]);
  }
  UNROLL for (int i = 0; i < RESULT_VECTOR; ++i) {
    pack.at[i] = RESULT_IS_EXACT ? (result_t)sums[i] : result_from_float(values[i]);
  }
  *target = pack.bits;
}

#line 1 "direct/sum.cl"
// What a work-item sums over, and its running sum.

#define BLOCK_TERMS 4096  // long sums go block by block, which keeps their rounding error small

typedef struct {
  const global operand_t* source;  // at the row's group and channel digit
  const global operand_t* factor;  // at the column
  const global int* shifts;
  index_t column;
} Operands;

typedef struct {
  sum_t blocks, block;
  int block_terms;
} Sum;

INLINE void add_product(Sum* sum, Operands operands, index_t source_at, index_t factor_at) {
  sum->block += operand_to_sum(operands.source[source_at]) * operand_to_sum(operands.factor[factor_at]);
  if (++sum->block_terms == BLOCK_TERMS) sum->blocks += sum->block, sum->block = 0, sum->block_terms = 0;
}

INLINE sum_t total_of(Sum sum) { return sum.blocks + sum.block; }

#line 1 "direct/sum_taps.cl"
// One sum of any pass of any convolution. With rows and terms as (w, h, d, channel):
//
//   result[row, column] = sum over terms of source[(row * ROW_STEPS + term * TERM_STEPS + ORIGIN) / DIVISORS]
//                                           * factor[term, column]
//
// where the division leaves no remainder. src/algorithms/common/correlation.hpp says what these are in each pass.

// Where a term reads the source along one axis, or -1 in the padding and between the elements.
#define SOURCE_POSITION(axis, term) \
  exact_position(row.axis* ROW_STEPS.axis + (term) * TERM_STEPS.axis + ORIGIN.axis, DIVISORS.axis, SOURCE_EXTENTS.axis)

INLINE index_t exact_position(index_t scaled, index_t divisor, index_t extent) {
  return scaled >= 0 && scaled % divisor == 0 && scaled / divisor < extent ? scaled / divisor : -1;
}

INLINE sum_t sum_terms(Operands operands, index4 row, const Sizes sizes) {
  Sum sum = {0};
  index4 term = 0, position = 0;
  NO_UNROLL for (term.z = 0; term.z < TERM_EXTENTS.z; ++term.z) {
    if ((position.z = SOURCE_POSITION(z, term.z)) < 0) continue;
    NO_UNROLL for (term.y = 0; term.y < TERM_EXTENTS.y; ++term.y) {
      if ((position.y = SOURCE_POSITION(y, term.y)) < 0) continue;
      NO_UNROLL for (term.x = 0; term.x < TERM_EXTENTS.x; ++term.x) {
        if ((position.x = SOURCE_POSITION(x, term.x)) < 0) continue;
        const index_t source_at = offset_of(position, SOURCE_TERM_STRIDES), factor_at = offset_of(term, FACTOR_STRIDES);
#pragma unroll 4
        for (index_t channel = 0; channel < TERM_EXTENTS.w; ++channel) {
          add_product(&sum, operands, source_at + channel * SOURCE_TERM_STRIDES.w,
                      factor_at + channel * FACTOR_STRIDES.w);
        }
      }
    }
  }
  return total_of(sum);
}

#line 1 "direct/general.cl"
// One element of the result a work-item, from whichever sum_terms() the host has chosen.

KERNEL direct_general(BUFFER(const operand_t, source), BUFFER(const operand_t, factor), BUFFER(const int, shifts),
                      OUTPUT_PARAMETERS, const Sizes sizes) {
  const Output output = OUTPUT_FROM_PARAMETERS;
  index_t rest = get_global_id(0), channel = 0;
  if (rest >= ELEMENTS) return;

  // Neighbouring work-items write neighbouring elements.
  index4 row;
  if (COLUMNS_ARE_FASTEST) channel = take_digit(&rest, GROUPS * COLUMNS);
  row.x = take_digit(&rest, ROW_EXTENTS.x);
  row.y = take_digit(&rest, ROW_EXTENTS.y);
  row.z = take_digit(&rest, ROW_EXTENTS.z);
  if (!COLUMNS_ARE_FASTEST) channel = take_digit(&rest, GROUPS * COLUMNS);
  row.w = rest;
  const index_t group = channel / COLUMNS, column = channel % COLUMNS;

  source += source_offset + group * SOURCE_GROUP_STRIDE + row.w * SOURCE_ROW_STRIDES.w;
  factor += factor_offset + group * FACTOR_GROUP_STRIDE + column * FACTOR_COLUMN_STRIDE;
  const Operands operands = {source, factor, shifts + shifts_offset, channel};
  store_result(output, load_channel(output, channel), offset_of(row, RESULT_STRIDES) + channel * RESULT_COLUMN_STRIDE,
               offset_of(row, RESIDUAL_STRIDES) + channel * RESIDUAL_COLUMN_STRIDE, sum_terms(operands, row, sizes));
}
