// The warp-wide instructions of NVIDIA's sm_80 and later that the mma kernels use. warp_emulated.cl says what each
// does.

typedef int Exchange;  // only the emulation needs one

INLINE void start_copy(local uint4* to, const global operand_t* from, bool exists) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"((uint)(ulong)to), "l"(from), "r"(exists ? 16 : 0)
               : "memory");
}

INLINE void finish_copies(void) { asm volatile("cp.async.wait_all;" ::: "memory"); }

#define LDMATRIX(modifier)                                                                    \
  asm volatile("ldmatrix.sync.aligned.m8n8.x4" modifier ".shared.b16 {%0, %1, %2, %3}, [%4];" \
               : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])               \
               : "r"((uint)(ulong)row)                                                        \
               : "memory")

INLINE void load_matrices(local Exchange* exchange, uint* words, const local uint4* row, bool transposed) {
  if (transposed) LDMATRIX(".trans");
  if (!transposed) LDMATRIX("");
}

#define MMA(shape, operands)                                                                         \
  "mma.sync.aligned." shape ".row.col.f32." MMA_TYPE "." MMA_TYPE ".f32 {%0, %1, %2, %3}, " operands \
  ", {%0, %1, %2, %3};"
#define SUMS "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])

INLINE void multiply(local Exchange* exchange, float* sums, const uint* a, const uint* b, int terms) {
  if (terms == 8) asm volatile(MMA("m16n8k8", "{%4, %5}, {%6}") : SUMS : "r"(a[0]), "r"(a[1]), "r"(b[0]));
  if (terms == 16) {
    asm volatile(MMA("m16n8k16", "{%4, %5, %6, %7}, {%8, %9}")
                 : SUMS
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
  }
}

INLINE void swap_with_neighbour(local Exchange* exchange, float* values) {
  UNROLL for (int i = 0; i < 4; ++i) asm volatile("shfl.sync.bfly.b32 %0, %0, 1, 31, -1;" : "+f"(values[i]));
}
