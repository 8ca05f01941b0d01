// Mailboxes, through which the lanes of an emulated wave share registers. They lie in local memory. An emulation does
// what its instruction does, lane for lane, so that any device can test the kernel around it.
//
// @param MAILBOX_WORDS  words of a work-item's mailbox, half for each operand

#include "arch/wave.cl"

// Barriers are slow to compile for a CPU, and unrolling would multiply them.
#undef UNROLL
#define UNROLL NO_UNROLL

#define MAILBOX_BYTES (GROUP_SIZE * MAILBOX_WORDS * 4)

typedef local uint* Wave;  // its first mailbox

// The MAILBOX_BYTES before `mailboxes_end` must be spare.
INLINE Wave open_wave(const local void* mailboxes_end) {
  return (local uint*)mailboxes_end - (GROUP_SIZE - wave_index() * WAVE_SIZE) * MAILBOX_WORDS;
}

// Every work-item of the group must come here.
INLINE void post(Wave wave, const uint* a, int a_words, const uint* b, int b_words) {
  local uint* mailbox = wave + lane() * MAILBOX_WORDS;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = 0; i < a_words; ++i) mailbox[i] = a[i];
  for (int i = 0; i < b_words; ++i) mailbox[MAILBOX_WORDS / 2 + i] = b[i];
  barrier(CLK_LOCAL_MEM_FENCE);
}
