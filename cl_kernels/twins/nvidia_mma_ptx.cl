// The twin of matrix/nvidia_mma_ptx.cl, from the PTX manual.

INLINE void load_matrices(Wave wave, uint words[4], const local staged_t* row, bool transposed) {
  const local uchar* origin = (const local uchar*)wave;
  const uint address = (const local uchar*)row - origin;
  post(wave, &address, 1, 0, 0);
  for (int matrix = 0; matrix < 4; ++matrix) {
    words[matrix] = 0;
    for (int element = 0; element < 2; ++element) {
      const int i = own_lane() / 4, j = own_lane() % 4 * 2 + element;
      const int row_address = wave[(8 * matrix + (transposed ? j : i)) * MAILBOX_WORDS];
      const local uchar* bytes = origin + row_address + 2 * (transposed ? i : j);
      const uint value = row_address % 16 == 0 ? bytes[0] | bytes[1] << 8 : 0xffff;  // a card would fault
      words[matrix] |= value << 16 * element;
    }
  }
}

INLINE uint round_to_tf32(uint word) { return isnan(as_float(word)) ? 0x7fffe000 : (word + 0x1000) & 0xffffe000; }

INLINE void multiply_fragments(Wave wave, sum_t upper[2], sum_t lower[2], const uint a[4], const uint b[2]) {
  sum_t d[4] = {upper[0], upper[1], lower[0], lower[1]};
  post(wave, a, 4, b, 2);
  add_posted_product(wave, d);
  upper[0] = d[0], upper[1] = d[1], lower[0] = d[2], lower[1] = d[3];
}
