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

// A tensor that the problem lacks is no parameter.
#define BUFFER_IF_0(type, name)
#define BUFFER_IF_1(type, name) BUFFER(const type, name),
#define BUFFER_IF(is_given, type, name) JOIN(BUFFER_IF_, is_given)(type, name)
#define START_IF_0(name) 0
#define START_IF_1(name) (name + name##_offset)
#define START_IF(is_given, name) JOIN(START_IF_, is_given)(name)

// A kernel lists OUTPUT_PARAMETERS, and starts with `const Output output = OUTPUT_FROM_PARAMETERS`.
#define OUTPUT_PARAMETERS                                                                        \
  BUFFER(result_t, result),                                                                      \
      BUFFER_IF(HAS_RESIDUAL, result_t, residual) BUFFER_IF(HAS_BIAS, bias_t, bias)              \
          BUFFER_IF(HAS_SCALES, float, scales) BUFFER_IF(HAS_SLOPES, float, slopes) float alpha, \
      float beta
#define OUTPUT_FROM_PARAMETERS                                                               \
  {result + result_offset,       START_IF(HAS_RESIDUAL, residual), START_IF(HAS_BIAS, bias), \
   START_IF(HAS_SCALES, scales), START_IF(HAS_SLOPES, slopes),     BLENDS ? alpha : 1.0f,    \
   BLENDS ? beta : 0.0f}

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
