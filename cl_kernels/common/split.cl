// A sum that is split over several work-groups. Each stores its own partial sums.
//
// @param SPLITS       work-groups that share the terms, or the tiles, of one part of the result
// @param SPLIT_PITCH  elements from one split's partial sums to the next's

#include "common/basics.cl"
