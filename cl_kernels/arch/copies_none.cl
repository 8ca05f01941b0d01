// No copy is asynchronous, so there is nothing to wait for.

#include "common/basics.cl"

typedef int Copies;

INLINE void end_batch(Copies* copies) {}
#define AWAIT_BATCHES(copies, left)
INLINE void await_copies(Copies* copies) {}
