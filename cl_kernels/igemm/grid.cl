// The grid in which work-items fill one operand's tile, each on a vector. `mn` stands for m in A, and for n in B.
//
// @param SIDE_VECTOR    elements that a work-item moves at once
// @param SIDE_ALONG_K   whether a vector runs along k, and not along m or n
// @param SIDE_MN_LANES  work-items side by side in m or n
// @param SIDE_K_LANES   work-items side by side in k

#define SIDE_MN_VECTOR (SIDE_ALONG_K ? 1 : SIDE_VECTOR)
#define SIDE_K_VECTOR (SIDE_ALONG_K ? SIDE_VECTOR : 1)
#define SIDE_MN_SPAN (SIDE_MN_LANES * SIDE_MN_VECTOR)
#define SIDE_K_SPAN (SIDE_K_LANES * SIDE_K_VECTOR)
