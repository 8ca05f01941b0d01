// Values whose making is hidden from NVIDIA's front end, at no cost. It would take an address apart and add it up anew
// at each use, with a register for every constant that could have been an immediate.
//
// @param HIDES_VALUES         whether the kernel is for NVIDIA's compiler, and may hold its assembly
// @param HIDES_BYTE_POINTERS  whether it also stages bytes

#include "common/basics.cl"

INLINE int opaque(int value) {
#if HIDES_VALUES
  asm("" : "+r"(value));
#endif
  return value;
}

INLINE const global void* opaque_pointer(const global void* pointer) {
#if HIDES_VALUES
  asm("" : "+l"(pointer));
#endif
  return pointer;
}
