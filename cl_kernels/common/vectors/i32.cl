// Whole vectors of i32, as floats that hold whole numbers.

#include "common/vector.cl"

INLINE Vector side_load(const global side_t* from) { return JOIN(convert_float, LANES)(LOAD_VECTOR(from)); }
INLINE void side_store(Vector vector, global side_t* to) { STORE_VECTOR(JOIN(convert_int, LANES)(vector), to); }
