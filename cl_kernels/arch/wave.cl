// Waves, the work-items that run an instruction together, and their lanes.
//
// @param WAVE_SIZE    lanes of a wave
// @param IS_EMULATED  whether a wave's instructions are done in portable code

#include "common/basics.cl"

INLINE uint lane(void) { return (uint)get_local_id(0) % WAVE_SIZE; }
INLINE uint wave_index(void) { return (uint)get_local_id(0) / WAVE_SIZE; }

#if IS_EMULATED
#include "arch/mailboxes.cl"
#else
// Only an emulation needs anything to reach the other lanes.
typedef int Wave;
#define MAILBOX_BYTES 0
INLINE Wave open_wave(const local void* mailboxes_end) { return 0; }
#endif
