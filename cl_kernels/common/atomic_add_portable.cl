// A float atomic from compare-and-swap. It compares bits, so that a NaN ends the loop too.

INLINE void add_atomically(global float* target, float value) {
  volatile global uint* bits = (volatile global uint*)target;
  uint seen = *bits, expected;
  do {
    expected = seen;
    seen = atomic_cmpxchg(bits, expected, as_uint(as_float(expected) + value));
  } while (seen != expected);
}
