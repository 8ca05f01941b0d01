// What the sums see of an element of the layer's input: in_act(element * scale + shift), rounded to the element's type.
// A gap is no element, and stays zero.
//
// @param HAS_PROLOGUE   whether the input is changed as it is read
// @param HAS_IN_AFFINE  whether each channel of each image has a scale and a shift

#include "common/operands.cl"

#if HAS_PROLOGUE
// @param IN_CHANNELS        channels of the input, in all groups
// @param AFFINES_ARE_QUADS  whether the scales and shifts can be read four at a time
// @param HAS_IN_ACTIVATION  whether the input has an activation
// @param IN_ACTIVATION(v)   the input's activation of v

#if HAS_IN_ACTIVATION
#include "common/activations.cl"
#endif

typedef struct {
  const global float* scales;
  const global float* shifts;
} Prologue;

// A kernel lists AFFINE_PARAMETERS if there are any, and starts with `const Prologue prologue =
// PROLOGUE_FROM_PARAMETERS`.
#if HAS_IN_AFFINE
#define AFFINE_PARAMETERS BUFFER(const float, in_scales), BUFFER(const float, in_shifts)
#define PROLOGUE_FROM_PARAMETERS {in_scales + in_scales_offset, in_shifts + in_shifts_offset}
#else
#define PROLOGUE_FROM_PARAMETERS {0, 0}
#endif

// All that the prologue needs of one channel of one image.
typedef struct {
  float scale, shift;
} Affine;

// The same prologue with its images and channels counted from these.
INLINE Prologue prologue_from(Prologue prologue, index_t image, index_t channel) {
#if HAS_IN_AFFINE
  prologue.scales += image * IN_CHANNELS + channel, prologue.shifts += image * IN_CHANNELS + channel;
#endif
  return prologue;
}

// Both must exist.
INLINE Affine load_affine(Prologue prologue, index_t image, index_t channel) {
  Affine affine = {1.0f, 0.0f};
#if HAS_IN_AFFINE
  affine.scale = prologue.scales[image * IN_CHANNELS + channel];
  affine.shift = prologue.shifts[image * IN_CHANNELS + channel];
#endif
  return affine;
}

// Those of `count` channels, from a multiple of `count` on.
INLINE void load_affines(Affine* affines, int count, Prologue prologue, index_t image, index_t channel) {
  prologue = prologue_from(prologue, image, channel);
  if (!AFFINES_ARE_QUADS || count % 4 != 0) {
    UNROLL for (int i = 0; i < count; ++i) affines[i] = load_affine(prologue, 0, i);
    return;
  }
  UNROLL for (int i = 0; i < count; i += 4) {
    const float4 scales = *(const global float4*)(prologue.scales + i);
    const float4 shifts = *(const global float4*)(prologue.shifts + i);
    affines[i] = (Affine){scales.x, shifts.x}, affines[i + 1] = (Affine){scales.y, shifts.y};
    affines[i + 2] = (Affine){scales.z, shifts.z}, affines[i + 3] = (Affine){scales.w, shifts.w};
  }
}

// Those of a vector of `count` elements, which runs along the channels or else keeps to one.
INLINE void load_vector_affines(Affine* affines, int count, bool along_channels, Prologue prologue, index_t image,
                                index_t channel) {
  if (along_channels) return load_affines(affines, count, prologue, image, channel);
  UNROLL for (int i = 0; i < count; ++i) affines[i] = load_affine(prologue, image, channel);
}

// Everything but the rounding.
INLINE float apply_prologue(float value, float scale, float shift) {
#if HAS_IN_AFFINE
  value = value * scale + shift;
#endif
#if HAS_IN_ACTIVATION
  value = IN_ACTIVATION(value);
#endif
  return value;
}

INLINE operand_t changed_input(operand_t element, Affine affine) {
  return operand_from_float(apply_prologue(operand_to_sum(element), affine.scale, affine.shift));
}

// The same for an element that is a float by now.
INLINE float changed_value(float value, Affine affine) {
  return operand_to_sum(operand_from_float(apply_prologue(value, affine.scale, affine.shift)));
}

// changed_pair() changes the two elements of 16 bits in a word. CHANGE_INPUTS changes the `bits` of `count` elements,
// each by its own of the `affines`, unless they are those of a gap.
#if HAS_NVIDIA_PAIRS
// @param PAIR_TYPE      PTX's name of the operands' type
// @param PAIR_HAS_RELU  whether that starts with .relu, which stands for the activation

#include "arch/quick_math.cl"

INLINE float unrounded_input(operand_t element, Affine affine) {
  const float value = operand_to_sum(element);
  if (PAIR_HAS_RELU) return HAS_IN_AFFINE ? value * affine.scale + affine.shift : value;
  return apply_prologue(value, affine.scale, affine.shift);
}

INLINE uint changed_pair(uint word, Affine low, Affine high) {
  ROUND_PAIR(word, PAIR_TYPE, unrounded_input(word & 0xffff, low), unrounded_input(word >> 16, high));
  return word;
}

#define CHANGE_INPUTS(bits, count, affines, exists)                                                              \
  do {                                                                                                           \
    union {                                                                                                      \
      BITS(operand, count) all;                                                                                  \
      uint words[CEIL_DIV(count, 2)];                                                                            \
    } pack_ = {bits};                                                                                            \
    UNROLL for (int i_ = 0; i_ < count; i_ += 2) {                                                               \
      pack_.words[i_ / 2] = changed_pair(pack_.words[i_ / 2], (affines)[i_], (affines)[MIN(i_ + 1, count - 1)]); \
    }                                                                                                            \
    (bits) = (exists) ? pack_.all : (BITS(operand, count))0;                                                     \
  } while (false)
#else
INLINE uint changed_pair(uint word, Affine low, Affine high) {
  return changed_input(word & 0xffff, low) | (uint)changed_input(word >> 16, high) << 16;
}

#define CHANGE_INPUTS(bits, count, affines, exists)                                                      \
  do {                                                                                                   \
    PACK(operand, count) pack_ = {bits};                                                                 \
    UNROLL for (int i_ = 0; i_ < count; ++i_) pack_.at[i_] = changed_input(pack_.at[i_], (affines)[i_]); \
    (bits) = (exists) ? BITS_OF(pack_) : (BITS(operand, count))0;                                        \
  } while (false)
#endif
#endif
