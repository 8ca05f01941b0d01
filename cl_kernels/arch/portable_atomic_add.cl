// A float atomic from compare-and-swap. It compares bits, so that a NaN ends the loop too.

#include "common/basics.cl"

INLINE void add_atomically(global float* to, float value) {
  volatile global uint* bits = (volatile global uint*)to;
  uint seen = 0, expected;  // a guess, since a plain read would race with the other work-groups
  do {
    expected = seen;
    seen = atomic_cmpxchg(bits, expected, as_uint(as_float(expected) + value));
  } while (seen != expected);
}
