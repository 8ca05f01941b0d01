// The emulation of asynchronous copies. It does the worst that a card may: a copy spoils its destination as it
// starts, and lands only when it is awaited. So a missing wait gives a wrong result.

#include "common/basics.cl"

// Beyond so many, the oldest lands early, as any may.
#define MOST_PENDING 32

typedef struct {
  local uint* to;
  const global uint* from;
  int words, batch;
  bool exists;
} PendingCopy;

typedef struct {
  uint started, landed;
  int batch;
  PendingCopy pending[MOST_PENDING];
} Copies;

INLINE void land_oldest(Copies* copies) {
  const PendingCopy* copy = &copies->pending[copies->landed++ % MOST_PENDING];
  NO_UNROLL for (int i = 0; i < copy->words; ++i) copy->to[i] = copy->exists ? copy->from[i] : 0;
}

INLINE void start_copy(Copies* copies, local void* to, const global void* from, int bytes, bool exists) {
  if (copies->started - copies->landed == MOST_PENDING) land_oldest(copies);
  const PendingCopy copy = {to, from, bytes / 4, copies->batch, exists};
  copies->pending[copies->started++ % MOST_PENDING] = copy;
  NO_UNROLL for (int i = 0; i < copy.words; ++i) copy.to[i] = 0xffffffff;  // a NaN in every type
}

INLINE void end_batch(Copies* copies) { ++copies->batch; }

INLINE void land_before(Copies* copies, int batch) {
  NO_UNROLL while (copies->landed != copies->started && copies->pending[copies->landed % MOST_PENDING].batch < batch) {
    land_oldest(copies);
  }
}

#define AWAIT_BATCHES(copies, left) land_before(copies, (copies)->batch - (left))

INLINE void await_copies(Copies* copies) { land_before(copies, INT_MAX); }
