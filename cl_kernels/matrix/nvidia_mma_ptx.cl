// The warp-wide instructions under nvidia_mma.cl. MMA_INSTRUCTION names the shape and the types.

// Only an emulated twin needs anything to reach the other lanes.
typedef int Wave;
INLINE Wave open_wave(const local staged_t* factor) { return 0; }

// Lanes 8m to 8m + 7 point at the 16-byte rows of matrix m. Each lane receives, of each of the four matrices, word
// lane % 4 of row lane / 4; `transposed` first turns each matrix as 8 x 8 elements of 16 bits.
INLINE void load_matrices(Wave wave, uint words[4], const local staged_t* row, bool transposed) {
  if (transposed) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"((uint)(ulong)row));
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"((uint)(ulong)row));
  }
}

// Tensor cores would cut an f32 off after 10 bits of mantissa. Rounding it first halves the error.
INLINE uint round_to_tf32(uint word) {
  uint rounded;
  asm(TF32_CONVERSION " %0, %1;" : "=r"(rounded) : "f"(as_float(word)));
  return rounded;
}

// 16 rows x 8 columns. The lane holds two neighbouring columns of row lane / 4 in `upper`, and of 8 rows on in `lower`.
INLINE void multiply_fragments(Wave wave, sum_t upper[2], sum_t lower[2], const uint a[4], const uint b[2]) {
  asm(MMA_INSTRUCTION " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : SUM_CONSTRAINT(upper[0]), SUM_CONSTRAINT(upper[1]), SUM_CONSTRAINT(lower[0]), SUM_CONSTRAINT(lower[1])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}
