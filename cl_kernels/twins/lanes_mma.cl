// The lane map of mma.sync m16n8k8 (tf32), m16n8k16 (f16, bf16) and m16n8k32 (i8), from the PTX manual.

#define WORD_SLOTS (4 / (int)sizeof(staged_t))
#define TWIN_M 16
#define TWIN_N 8
#define TWIN_K (8 * WORD_SLOTS)

INLINE Place place_of_a(int m, int k) {
  return place(m % 8 * 4 + k / WORD_SLOTS % 4, (k / (TWIN_K / 2) * 2 + m / 8) * WORD_SLOTS + k % WORD_SLOTS);
}

INLINE Place place_of_b(int k, int n) {
  return place(n * 4 + k / WORD_SLOTS % 4, k / (TWIN_K / 2) * WORD_SLOTS + k % WORD_SLOTS);
}

INLINE Place place_of_d(int m, int n) { return place(m % 8 * 4 + n / 2, m / 8 * 2 + n % 2); }
