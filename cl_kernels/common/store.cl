// Stores finished sums through the epilogue: one at a time, or RESULT_VECTOR neighbours at once.
//
// @param RESULT_VECTOR    elements that are stored at once
// @param RESULT_IS_EXACT  whether sums are stored as they are, as i32

#include "common/epilogue.cl"
#if HAS_NVIDIA_BYTE_PAIRS
#include "arch/quick_math.cl"
#endif

// Compiles a statement that stores to `output` twice, so that the usual call, with beta = 0, skips all work for beta.
#define WITH_OR_WITHOUT_BETA(output, statement) \
  if (output.beta == 0.0f) {                    \
    output.beta = 0.0f;                         \
    statement;                                  \
  } else                                        \
    statement

INLINE void store_result(Output output, Channel channel, index_t at, index_t residual_at, sum_t sum) {
#if HAS_RESIDUAL
  float value = apply_epilogue(channel, sum, result_to_sum(output.residual[residual_at]));
#else
  float value = apply_epilogue(channel, sum, 0.0f);
#endif
  if (output.beta != 0.0f) value += output.beta * result_to_sum(output.result[at]);
  *ADVANCE(result_t, output.result, at) = RESULT_IS_EXACT ? (result_t)sum : result_from_float(value);
}

typedef BITS(result, RESULT_VECTOR) ResultBits;

// A store may be to the residual itself, so a compiler moves no such read ahead of one. A kernel can.
INLINE ResultBits read_residuals(Output output, index_t residual_at) {
#if HAS_RESIDUAL
  return *(const global ResultBits*)(output.residual + residual_at);
#else
  return 0;
#endif
}

// Element i belongs to channels[i * channel_step]. The offset must be aligned for the vector.
INLINE void store_with_residuals(Output output, const Channel* channels, int channel_step, index_t at,
                                 ResultBits residuals, const sum_t* sums) {
  global ResultBits* to = (global ResultBits*)ADVANCE(result_t, output.result, at);
  PACK(result, RESULT_VECTOR) pack = {residuals};
  float values[RESULT_VECTOR];
  UNROLL for (int i = 0; i < RESULT_VECTOR; ++i) {
    values[i] = apply_epilogue(channels[i * channel_step], sums[i], result_to_sum(pack.at[i]));
  }
  if (output.beta != 0.0f) {
    BITS_OF(pack) = *to;
    UNROLL for (int i = 0; i < RESULT_VECTOR; ++i) values[i] += output.beta * result_to_sum(pack.at[i]);
  }
#if HAS_NVIDIA_BYTE_PAIRS
  if (sizeof(result_t) == 1 && RESULT_VECTOR % 4 == 0) {
    const bool is_unsigned = (result_t)-1 > 0;
    UNROLL for (int i = 0; i < RESULT_VECTOR; i += 4) {
      *(uint*)(pack.at + i) = round_to_bytes(values + i, is_unsigned);
    }
    *to = BITS_OF(pack);
    return;
  }
#endif
  UNROLL for (int i = 0; i < RESULT_VECTOR; ++i) {
    pack.at[i] = RESULT_IS_EXACT ? (result_t)sums[i] : result_from_float(values[i]);
  }
  *to = BITS_OF(pack);
}

INLINE void store_results(Output output, const Channel* channels, int channel_step, index_t at, index_t residual_at,
                          const sum_t* sums) {
  store_with_residuals(output, channels, channel_step, at, read_residuals(output, residual_at), sums);
}
