// The activation functions of the epilogue. They compare, and do not use fmax, since a NaN must stay one.

#include "common/basics.cl"

INLINE float act_relu(float value, float slope) { return value < 0.0f ? 0.0f : value; }
INLINE float act_relu6(float value, float slope) { return value < 0.0f ? 0.0f : value > 6.0f ? 6.0f : value; }
INLINE float act_leaky_relu(float value, float slope) { return value < 0.0f ? slope * value : value; }
INLINE float act_prelu(float value, float slope) { return act_leaky_relu(value, slope); }
INLINE float act_gelu(float value, float slope) { return 0.5f * value * (1.0f + erf(value * M_SQRT1_2_F)); }

INLINE float act_gelu_tanh(float value, float slope) {
  return value / (1.0f + exp(-1.5957691216f * (value + 0.044715f * value * value * value)));
}

INLINE float act_silu(float value, float slope) { return value / (1.0f + exp(-value)); }
INLINE float act_sigmoid(float value, float slope) { return 1.0f / (1.0f + exp(-value)); }
INLINE float act_tanh(float value, float slope) { return tanh(value); }
