#define WAYS 2
#define VECTOR 4
#define SPLITS ((index_t)sizes.splits)
#define SPLIT_PITCH ((index_t)sizes.split_pitch)
#define ELEMENTS ((index_t)sizes.elements)
#define CHANNELS ((index_t)sizes.channels)
#define CHANNEL_PITCH ((index_t)sizes.channel_pitch)
#define EXTENTS ((index4)(((index_t)sizes.extents_x), ((index_t)sizes.extents_y), ((index_t)sizes.extents_z), ((index_t)sizes.extents_w)))
#define RESULT_STRIDES ((index4)(((index_t)sizes.result_strides_x), ((index_t)sizes.result_strides_y), ((index_t)sizes.result_strides_z), ((index_t)sizes.result_strides_w)))
#define RESIDUAL_STRIDES ((index4)(((index_t)sizes.residual_strides_x), ((index_t)sizes.residual_strides_y), ((index_t)sizes.residual_strides_z), ((index_t)sizes.residual_strides_w)))
#define RESULT_SLOWEST_STRIDE ((index_t)sizes.result_slowest_stride)
#define RESIDUAL_SLOWEST_STRIDE ((index_t)sizes.residual_slowest_stride)
#define BLENDS 1
#define HAS_BIAS 0
#define HAS_SCALES 0
#define RESIDUAL 0
#define ACT 0
#define ACT_PARAM_BITS 0u
#define RESULT_IS_EXACT 0
#define RESULT_VECTOR 1
#define GROUP_SIZE 64
#define SIZE_MEMBERS splits, split_pitch, elements, channels, channel_pitch, extents_x, extents_y, extents_z, extents_w, result_strides_x, result_strides_y, result_strides_z, result_strides_w, residual_strides_x, residual_strides_y, residual_strides_z, residual_strides_w, result_slowest_stride, residual_slowest_stride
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

#line 1 "common/sum_splits.cl"
// Adds up the partial sums of a split reduction in a fixed order, and stores the totals through the epilogue.
// The partials are SPLITS packed tensors of the result's shape, SPLIT_PITCH apart. WAYS work-items share each vector.

#define LANES (GROUP_SIZE / WAYS)

typedef PACK(sum, VECTOR) Sums;

INLINE void add(Sums* total, BITS(sum, VECTOR) bits) {
  const Sums addend = {bits};
  UNROLL for (int i = 0; i < VECTOR; ++i) total->at[i] += addend.at[i];
}

INLINE void store_element(Output output, Channel channel, index_t element, sum_t sum, const Sizes sizes) {
  index4 position;
  position.x = take_digit(&element, EXTENTS.x);
  position.y = take_digit(&element, EXTENTS.y);
  position.z = take_digit(&element, EXTENTS.z);
  position.w = take_digit(&element, EXTENTS.w);
  store_result(output, channel, offset_of(position, RESULT_STRIDES) + element * RESULT_SLOWEST_STRIDE,
               offset_of(position, RESIDUAL_STRIDES) + element * RESIDUAL_SLOWEST_STRIDE, sum);
}

KERNEL sum_splits(BUFFER(const sum_t, partials), OUTPUT_PARAMETERS, const Sizes sizes) {
  local BITS(sum, VECTOR) shares[GROUP_SIZE];
  const Output output = OUTPUT_FROM_PARAMETERS;
  const int item = get_local_id(0), way = item / LANES;
  const index_t element = ((index_t)get_group_id(0) * LANES + item % LANES) * VECTOR;

  Sums total = {0};
  if (element < ELEMENTS) {
    const global sum_t* first = partials + partials_offset + element;
#pragma unroll 8
    for (int split = way; split < SPLITS; split += WAYS) {
      add(&total, *(const global BITS(sum, VECTOR)*)(first + split * SPLIT_PITCH));
    }
  }
  if (WAYS > 1) {
    shares[item] = total.bits;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (way > 0 || element >= ELEMENTS) return;
  UNROLL for (int other = 1; other < WAYS; ++other) add(&total, shares[item + other * LANES]);

  Channel channels[VECTOR];
  UNROLL for (int i = 0; i < VECTOR; ++i) channels[i] = load_channel(output, (element + i) / CHANNEL_PITCH % CHANNELS);
  if (RESULT_VECTOR == VECTOR) {  // the result lies just as the partials do
    store_results(output, channels, 1, element, element, total.at);
    return;
  }
  UNROLL for (int i = 0; i < VECTOR; ++i) {
    if (element + i < ELEMENTS) store_element(output, channels[i], element + i, total.at[i], sizes);
  }
}
