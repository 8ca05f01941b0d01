// The one way from a sum to the result:
//
//   result = act(alpha * scale * sum + bias + pre residual) + post residual + beta * result
//
// @param RESULT_TYPE       common/types/*.cl
// @param BLENDS            whether alpha and beta apply
// @param HAS_SCALES        whether each channel has a scale
// @param HAS_BIAS          whether each channel has a bias
// @param HAS_RESIDUAL      whether a residual is added
// @param RESIDUAL_IS_PRE   whether a residual comes before the activation
// @param RESIDUAL_IS_POST  whether a residual comes after the activation
// @param HAS_RESULT_ZERO   whether the result has a zero point, which is added too
// @param HAS_ACTIVATION    whether there is an activation
// @param ACTIVATION(v,s)   the activation of v, in a channel whose slope is s
// @param HAS_SLOPES        whether each channel has its own slope

#include "common/operands.cl"
#include RESULT_TYPE  // @as result_
#if HAS_ACTIVATION
#include "common/activations.cl"
#endif

#if HAS_BIAS
// @param BIAS_TYPE  common/types/*.cl
#include BIAS_TYPE  // @as bias_
#else
typedef float bias_t;
#endif

typedef struct {
  global result_t* result;
  const global result_t* residual;
  const global bias_t* bias;
  const global float* scales;
  const global float* slopes;
  float alpha, beta;
#if HAS_RESULT_ZERO
  float zero;
#endif
} Output;

// A tensor that the problem lacks is no parameter.
#if HAS_RESIDUAL
#define RESIDUAL_PARAMETER BUFFER(const result_t, residual),
#define RESIDUAL_START (residual + residual_offset)
#else
#define RESIDUAL_PARAMETER
#define RESIDUAL_START 0
#endif
#if HAS_BIAS
#define BIAS_PARAMETER BUFFER(const bias_t, bias),
#define BIAS_START (bias + bias_offset)
#else
#define BIAS_PARAMETER
#define BIAS_START 0
#endif
#if HAS_SCALES
#define SCALES_PARAMETER BUFFER(const float, scales),
#define SCALES_START (scales + scales_offset)
#else
#define SCALES_PARAMETER
#define SCALES_START 0
#endif
#if HAS_SLOPES
#define SLOPES_PARAMETER BUFFER(const float, slopes),
#define SLOPES_START (slopes + slopes_offset)
#else
#define SLOPES_PARAMETER
#define SLOPES_START 0
#endif

#if HAS_RESULT_ZERO
#define OUTPUT_PARAMETERS                                                                                      \
  BUFFER(result_t, result),                                                                                    \
      RESIDUAL_PARAMETER BIAS_PARAMETER SCALES_PARAMETER SLOPES_PARAMETER BUFFER(const result_t, result_zero), \
      float alpha, float beta
#define OUTPUT_FROM_PARAMETERS                                       \
  {result + result_offset, RESIDUAL_START, BIAS_START, SCALES_START, \
   SLOPES_START,           alpha,          beta,       result_zero[result_zero_offset]}
#else
// A kernel lists OUTPUT_PARAMETERS, and starts with `const Output output = OUTPUT_FROM_PARAMETERS`.
#define OUTPUT_PARAMETERS \
  BUFFER(result_t, result), RESIDUAL_PARAMETER BIAS_PARAMETER SCALES_PARAMETER SLOPES_PARAMETER float alpha, float beta
#define OUTPUT_FROM_PARAMETERS                                                       \
  {result + result_offset, RESIDUAL_START,        BIAS_START,          SCALES_START, \
   SLOPES_START,           BLENDS ? alpha : 1.0f, BLENDS ? beta : 0.0f}
#endif

// All that the epilogue needs of one channel of the result.
typedef struct {
  float scale, bias, slope;
#if HAS_RESULT_ZERO
  float zero;
#endif
} Channel;

INLINE Channel load_channel(Output output, index_t index) {
  Channel channel = {output.alpha};
#if HAS_SCALES
  channel.scale *= output.scales[index];
#endif
#if HAS_BIAS
  channel.bias = bias_to_sum(output.bias[index]);
#endif
#if HAS_SLOPES
  channel.slope = output.slopes[index];
#endif
#if HAS_RESULT_ZERO
  channel.zero = output.zero;
#endif
  return channel;
}

// Everything but beta.
INLINE float apply_epilogue(Channel channel, sum_t sum, float residual) {
#if HAS_BIAS
  float value = channel.scale * sum + channel.bias;
#else
  float value = channel.scale * sum;
#endif
#if RESIDUAL_IS_PRE
  value += residual;
#endif
#if HAS_ACTIVATION
  value = ACTIVATION(value, channel.slope);
#endif
#if RESIDUAL_IS_POST
  value += residual;
#endif
#if HAS_RESULT_ZERO
  value += channel.zero;
#endif
  return value;
}
