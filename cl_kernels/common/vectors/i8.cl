// Whole vectors of i8, as floats.

#include "common/vector.cl"

INLINE Vector side_load(const global side_t* from) { return JOIN(convert_float, LANES)(LOAD_VECTOR(from)); }

INLINE void side_store(Vector vector, global side_t* to) {
  STORE_VECTOR(JOIN(convert_char, LANES)(rounded_within(vector, -128.0f, 127.0f)), to);
}
