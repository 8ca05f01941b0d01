// NVIDIA's load of four matrices from local memory. Lanes 8m to 8m + 7 point at the 16-byte rows of matrix m. Each
// lane receives, of each matrix, word lane % 4 of row lane / 4; `transposed` first turns it as 8 x 8 elements of 16
// bits.

#include "arch/wave.cl"

#if IS_EMULATED
INLINE void load_matrices(Wave wave, uint words[4], const local void* row, bool transposed) {
  const local uchar* origin = (const local uchar*)wave;
  const uint address = (const local uchar*)row - origin;
  post(wave, &address, 1, 0, 0);
  for (int matrix = 0; matrix < 4; ++matrix) {
    words[matrix] = 0;
    for (int element = 0; element < 2; ++element) {
      const int i = lane() / 4, j = lane() % 4 * 2 + element;
      const int row_address = wave[(8 * matrix + (transposed ? j : i)) * MAILBOX_WORDS];
      const local uchar* bytes = origin + row_address + 2 * (transposed ? i : j);
      const uint value = row_address % 16 == 0 ? bytes[0] | bytes[1] << 8 : 0xffff;  // a card would fault
      words[matrix] |= value << 16 * element;
    }
  }
}
#else
#define LDMATRIX(modifier)                                                                    \
  asm volatile("ldmatrix.sync.aligned.m8n8.x4" modifier ".shared.b16 {%0, %1, %2, %3}, [%4];" \
               : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])               \
               : "r"((uint)(ulong)row))

INLINE void load_matrices(Wave wave, uint words[4], const local void* row, bool transposed) {
  if (transposed) {
    LDMATRIX(".trans");
  } else {
    LDMATRIX("");
  }
}
#endif
