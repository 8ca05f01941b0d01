// In place of store.cl for one split of an atomic reduction: adds alpha times a sum to the f32 result, to which an
// earlier launch has applied beta. RESULT_VECTOR is 1.

INLINE void add_atomically(global float* target, float value);

INLINE void store_results(Output output, const Channel* channels, int channel_step, index_t at, index_t residual_at,
                          const sum_t* sums) {
  add_atomically(ADVANCE(float, output.result, at), apply_epilogue(channels[0], sums[0], 0.0f));
}
