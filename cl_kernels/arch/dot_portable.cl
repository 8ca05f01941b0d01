// Adds the dot product of two packs of four i8 to a sum, in plain arithmetic.

#include "common/basics.cl"

INLINE int add_dot(int a, int b, int sum) {
  const char4 x = as_char4(a), y = as_char4(b);
  return as_int(as_uint(sum) + as_uint(x.s0 * y.s0 + x.s1 * y.s1 + x.s2 * y.s2 + x.s3 * y.s3));
}
