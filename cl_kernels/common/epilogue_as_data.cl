// The epilogue of common/epilogue.cl with its choices as data, for a program that serves many layers.
//
// @param RESULT_TYPE           common/types/*.cl
// @param HAS_RARE_ACTIVATIONS  whether a layer has one of those after TANH

#include "common/activations.cl"
#include "common/operands.cl"
#include RESULT_TYPE  // @as result_

// As in clconv.h.
enum { NO_RESIDUAL, PRE_RESIDUAL, POST_RESIDUAL };
enum { NO_ACTIVATION, RELU, RELU6, LEAKY_RELU, PRELU, GELU, GELU_TANH, SILU, SIGMOID, TANH };

enum { NO_BIAS, F32_BIAS, OPERAND_BIAS };

typedef struct {
  float alpha, beta, slope, upper_end;
  int has_scales, bias, residual, activation;
} Epilogue;

// All that the epilogue needs of one channel of the result.
typedef struct {
  float scale, bias, slope;
} Channel;

INLINE Channel load_channel(Epilogue epilogue, const global float* scales, const global void* bias,
                            const global float* slopes, index_t index) {
  Channel channel = {epilogue.alpha, -0.0f, epilogue.slope};  // adding -0 changes nothing
  if (epilogue.has_scales) channel.scale *= scales[index];
  if (epilogue.bias == F32_BIAS) channel.bias = ((const global float*)bias)[index];
  if (epilogue.bias == OPERAND_BIAS) channel.bias = operand_to_sum(((const global operand_t*)bias)[index]);
  if (epilogue.activation == PRELU) channel.slope = slopes[index];
  return channel;
}

#define ACTIVATE(function)                                                                           \
  (float4)(function(values.x, slopes.x), function(values.y, slopes.y), function(values.z, slopes.z), \
           function(values.w, slopes.w))

INLINE float4 activate(int activation, float4 values, float4 slopes) {
  if (activation == NO_ACTIVATION) return values;
  switch (activation) {
    case RELU: return ACTIVATE(act_relu);
    case RELU6: return ACTIVATE(act_relu6);
    case GELU: return ACTIVATE(act_gelu);
    case GELU_TANH: return ACTIVATE(act_gelu_tanh);
    case SILU: return ACTIVATE(act_silu);
    case SIGMOID: return ACTIVATE(act_sigmoid);
    case TANH: return ACTIVATE(act_tanh);
    case LEAKY_RELU: return ACTIVATE(act_leaky_relu);
    default: return ACTIVATE(act_prelu);
  }
}

#if HAS_RARE_ACTIVATIONS
enum { HARDSWISH = TANH + 1, HARDSIGMOID, MISH, SOFTPLUS, ELU };

#define CLIP_TO_UPPER_END(value, lowest) act_clip(value, lowest, epilogue.upper_end)

INLINE float4 activate_any(Epilogue epilogue, float4 values, float4 slopes) {
  if (epilogue.activation <= TANH) return activate(epilogue.activation, values, slopes);
  switch (epilogue.activation) {
    case HARDSWISH: return ACTIVATE(act_hardswish);
    case HARDSIGMOID: return ACTIVATE(act_hardsigmoid);
    case MISH: return ACTIVATE(act_mish);
    case SOFTPLUS: return ACTIVATE(act_softplus);
    case ELU: return ACTIVATE(act_elu);
    default: return ACTIVATE(CLIP_TO_UPPER_END);
  }
}
#endif

// Everything but beta, for four channels.
INLINE float4 finish_sums(Epilogue epilogue, float4 sums, float4 scales, float4 biases, float4 slopes,
                          float4 residuals) {
  float4 values = scales * sums + biases;
  if (epilogue.residual == PRE_RESIDUAL) values += residuals;
#if HAS_RARE_ACTIVATIONS
  values = activate_any(epilogue, values, slopes);
#else
  values = activate(epilogue.activation, values, slopes);
#endif
  if (epilogue.residual == POST_RESIDUAL) values += residuals;
  return values;
}
