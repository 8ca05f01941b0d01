// The activation functions. They compare, and do not use fmax, since a NaN must stay one.

#include "arch/quick_math.cl"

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
INLINE float act_hardsigmoid(float value, float slope) { return act_relu6(value + 3.0f, 0) * (1.0f / 6.0f); }
INLINE float act_softplus(float value, float slope) {
  return act_relu(value, 0) + quick_log1p(quick_exp(-fabs(value)));
}
INLINE float act_elu(float value, float slope) { return select(value, slope * quick_expm1(value), value < 0.0f); }

// Here and in mish, the last factor keeps a NaN.
INLINE float act_hardswish(float value, float slope) {
  return clamp((value + 3.0f) * (1.0f / 6.0f), 0.0f, 1.0f) * value;
}

// tanh(softplus(value)) is n / (n + 2), with n = e^value * (e^value + 2). From 20 on it is 1, and n would soon
// overflow.
INLINE float act_mish(float value, float slope) {
  const float power = quick_exp(fmin(value, 20.0f)), n = power * (power + 2.0f);
  return quick_divide(n, n + 2.0f) * value;
}

// A prologue's, which is taken once for every tile and tap that reads an element.
INLINE float quick_act_silu(float value, float slope) { return quick_divide(value, 1.0f + quick_exp(-value)); }

INLINE float act_clip(float value, float lowest, float highest) {
  return value < lowest ? lowest : value > highest ? highest : value;
}
