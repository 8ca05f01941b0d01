// The one way from a sum to the result:
//
//   result = act(alpha * scale * sum + bias + pre residual) + post residual + beta * result
//
// @param RESULT_TYPE       common/types/*.cl
// @param BIAS_TYPE         common/types/*.cl
// @param BLENDS            whether alpha and beta apply
// @param HAS_SCALES        whether each channel has a scale
// @param HAS_BIAS          whether each channel has a bias
// @param HAS_RESIDUAL      whether a residual is added
// @param RESIDUAL_IS_PRE   whether a residual comes before the activation
// @param RESIDUAL_IS_POST  whether a residual comes after the activation
// @param HAS_ACTIVATION    whether there is an activation
// @param ACTIVATION        the activation's function
// @param HAS_SLOPES        whether each channel has its own slope
// @param SLOPE_BITS        the slope that all channels share, as a float's bits

#include "common/operands.cl"
#include RESULT_TYPE  // @as result_
#include BIAS_TYPE    // @as bias_
#if HAS_ACTIVATION
#include "common/activations.cl"
#endif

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
  value = ACTIVATION(value, HAS_SLOPES ? channel.slope : as_float(SLOPE_BITS));
#endif
#if RESIDUAL_IS_POST
  value += residual;
#endif
  return value;
}
