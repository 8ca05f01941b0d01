// Portable twins of the instructions in warp_ptx.cl, for tests. The whole work-group must call each of them together.

typedef struct {
  uint4 words[GROUP_SIZE];
  uint2 more_words[GROUP_SIZE];
} Exchange;

typedef PACK(operand, 8) Octet;
typedef PACK(operand, 4) Quartet;

INLINE int first_of_warp(void) { return get_local_id(0) / 32 * 32; }

INLINE void publish(local Exchange* exchange, uint4 words, uint2 more_words) {
  barrier(CLK_LOCAL_MEM_FENCE);
  exchange->words[get_local_id(0)] = words;
  exchange->more_words[get_local_id(0)] = more_words;
  barrier(CLK_LOCAL_MEM_FENCE);
}

// 16 bytes, or as many zeros. They have arrived after finish_copies().
INLINE void start_copy(local uint4* to, const global operand_t* from, bool exists) {
  *to = exists ? *(const global uint4*)from : (uint4)0;
}

INLINE void finish_copies(void) {}

// Lanes 8m to 8m + 7 point at the rows of matrix m, which has 8 x 8 elements. Of each of the four matrices, perhaps
// transposed, a lane receives two neighbours from row lane / 4.
INLINE void load_matrices(local Exchange* exchange, uint* words, const local uint4* row, bool transposed) {
  publish(exchange, *row, 0);
  const int line = get_local_id(0) % 32 / 4, pair = get_local_id(0) % 4 * 2;
  for (int matrix = 0; matrix < 4; ++matrix) {
    const local ushort* at = (const local ushort*)&exchange->words[first_of_warp() + 8 * matrix];
    at += transposed ? pair * 8 + line : line * 8 + pair;
    words[matrix] = at[0] | (uint)at[transposed ? 8 : 1] << 16;
  }
}

// sums[16 rows x 8 columns] += a[16 x terms] * b[terms x 8], for 8 or 16 terms. With line = lane / 4 and
// pair = lane % 4 * 2, a lane holds
//   sums[i]  row line + i / 2 * 8   column pair + i % 2
//   a[i]     row line + i % 2 * 8   terms pair + i / 2 * 8 and the next
//   b[i]     column line            terms pair + i * 8 and the next
INLINE void multiply(local Exchange* exchange, float* sums, const uint* a, const uint* b, int terms) {
  publish(exchange, terms == 16 ? (uint4)(a[0], a[1], a[2], a[3]) : (uint4)(a[0], a[1], 0, 0),
          (uint2)(b[0], terms == 16 ? b[1] : 0));
  const int line = get_local_id(0) % 32 / 4, pair = get_local_id(0) % 4 * 2;
  NO_UNROLL for (int index = 0; index < 4 * terms; ++index) {
    const int i = index % 4, term = index / 4, holder = first_of_warp() + term % 8 / 2;
    const Octet rows = {exchange->words[holder + 4 * line]};
    const Quartet columns = {exchange->more_words[holder + 4 * (pair + i % 2)]};
    sums[i] += operand_to_sum(rows.at[term / 8 * 4 + i / 2 * 2 + term % 2]) *
               operand_to_sum(columns.at[term / 8 * 2 + term % 2]);
  }
}

// Lanes 2j and 2j + 1 trade four values.
INLINE void swap_with_neighbour(local Exchange* exchange, float* values) {
  publish(exchange, as_uint4(vload4(0, values)), 0);
  vstore4(as_float4(exchange->words[get_local_id(0) ^ 1]), 0, values);
}
