// Whole vectors of f16, for which CPUs have instructions.

INLINE Vector element_load(const global element_t* from) {
  return JOIN(vload_half, LANES)(0, (const global half*)from);
}

INLINE void element_store(Vector vector, global element_t* to) {
  JOIN(JOIN(vstore_half, LANES), _rte)(vector, 0, (global half*)to);
}
