// Where the elements of one operand's tile lie in local memory. Nothing else knows. `mn` is m in A, and n in B.
//
// @param SIDE_K_IS_CONTIGUOUS  whether the tile's runs go along k, and not along m or n
// @param SIDE_PITCH            elements from one of the tile's runs to the next

#include "common/basics.cl"

// Places add up. A constant step that is added to the pointer by itself costs no register and no instruction.
INLINE int side_place(int mn, int k) { return SIDE_K_IS_CONTIGUOUS ? mn * SIDE_PITCH + k : mn + k * SIDE_PITCH; }

// Every access to the tile goes through this, which may swizzle whole runs of 16 aligned bytes.
#define SIDE_AT(pointer) (pointer)
