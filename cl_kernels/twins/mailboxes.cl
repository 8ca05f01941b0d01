// A twin does in portable code what a matrix instruction does, so that a unit's fragments can be tested anywhere.
// The lanes show each other their registers through mailboxes, in spare local memory after the factor's tile.

// Barriers are slow to compile for a CPU, and unrolling would multiply them.
#undef UNROLL
#define UNROLL NO_UNROLL

typedef local uint* Wave;  // its first mailbox

// Where the vendor's documents put an element of a matrix: which lane has it, and which of that lane's elements it is.
typedef struct {
  int lane, slot;
} Place;

INLINE Place place(int lane, int slot) {
  const Place made = {lane, slot};
  return made;
}

INLINE int own_lane(void) { return get_local_id(0) % TWIN_LANES; }

INLINE Wave open_wave(const local staged_t* factor) {
  return (local uint*)(factor + FACTOR_TILE_ELEMENTS) - (GROUP_SIZE - get_local_id(0) + own_lane()) * MAILBOX_WORDS;
}

// Every work-item of the group must come here.
INLINE void post(Wave wave, const uint* a, int a_words, const uint* b, int b_words) {
  local uint* mailbox = wave + own_lane() * MAILBOX_WORDS;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = 0; i < a_words; ++i) mailbox[i] = a[i];
  for (int i = 0; i < b_words; ++i) mailbox[MAILBOX_WORDS / 2 + i] = b[i];
  barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE sum_t posted_element(Wave wave, Place at, int first_word) {
  const int word_slots = 4 / sizeof(staged_t);
  const union {
    uint bits;
    staged_t slots[4 / sizeof(staged_t)];
  } word = {wave[at.lane * MAILBOX_WORDS + first_word + at.slot / word_slots]};
  return staged_to_sum(word.slots[at.slot % word_slots]);
}

INLINE sum_t posted_product(Wave wave, Place a, Place b) {
  return posted_element(wave, a, 0) * posted_element(wave, b, MAILBOX_WORDS / 2);
}
