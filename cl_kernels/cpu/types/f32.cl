// LANES neighbouring elements at any address. This file is for f32.

INLINE Vector element_load(const global element_t* from) { return LOAD_VECTOR(from); }
INLINE void element_store(Vector vector, global element_t* to) { STORE_VECTOR(vector, to); }
