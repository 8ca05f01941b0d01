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
