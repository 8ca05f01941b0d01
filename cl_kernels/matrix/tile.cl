// Where the elements of one operand's tile lie in local memory. Nothing else knows. A run of 16 aligned bytes
// stays whole.
//
// @param SIDE_K_IS_CONTIGUOUS  whether the tile's runs go along k, and not along m or n
// @param SIDE_PITCH            elements from one of the tile's runs to the next

#include "common/basics.cl"

INLINE int side_place(int mn, int k) { return SIDE_K_IS_CONTIGUOUS ? mn * SIDE_PITCH + k : mn + k * SIDE_PITCH; }
