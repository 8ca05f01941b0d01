// How work-groups take turns. They draw tiles from one counter, in order, and count those that are done in another.
//
// The counters lie in the workspace, which may hold anything. So each launch brings a ticket that no other has had, and
// the first group to show it clears them.
//
// @param SPLIT_TILES  of one call, that there are counters for

#include "arch/counters.cl"

#define LINE_BYTES 128  // of the cache
#define GLANCES_BETWEEN_DOUBTS 4096

typedef struct {
  ulong claimed, cleared;  // the ticket of the launch that has done so
  uint first_gap[LINE_BYTES / 4 - 4];
  uint drawn, second_gap[LINE_BYTES / 4 - 1];
  uint done, third_gap[LINE_BYTES / 4 - 1];
  uint arrived[SPLIT_TILES];  // splits that have stored their partial sums
} Counters;

INLINE bool claim(global Counters* counters, ulong ticket) { return swap_mark(&counters->claimed, ticket) != ticket; }

INLINE void clear(global Counters* counters) {
  if (get_local_id(0) == 0) counters->drawn = counters->done = 0;
  NO_UNROLL for (int i = get_local_id(0); i < SPLIT_TILES; i += GROUP_SIZE) counters->arrived[i] = 0;
}

// Two runs must not share a workspace. If they do, this wait and the next give up, so that the device does not hang.
INLINE void await_clearing(global Counters* counters, ulong ticket) {
  for (uint looks = 1; look_at_mark(&counters->cleared) != ticket; ++looks) {
    if (looks % GLANCES_BETWEEN_DOUBTS == 0 && look_at_mark(&counters->claimed) != ticket) return;
  }
}

INLINE void await_tiles(global Counters* counters, uint count, uint own_tile) {
  if (count == 0) return;
  for (uint glances = 1; glance_at(&counters->done) < count; ++glances) {
    if (glances % GLANCES_BETWEEN_DOUBTS == 0 && glance_at(&counters->drawn) <= own_tile) return;
  }
  look_at(&counters->done);
}

INLINE uint draw(global Counters* counters) { return take_number(&counters->drawn); }

// Whether all other splits of a tile have stored their partial sums. The last leaves the counter at 0.
INLINE bool arrives_last(global uint* arrived, uint splits) {
  const bool is_last = count_and_look(arrived) == splits - 1;
  if (is_last) atomic_xchg(arrived, 0);
  return is_last;
}
