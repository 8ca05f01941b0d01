// A split sum that is added up in its own launch. The splits of one part of the result meet at a joint in the
// workspace. Each leaves its sums there, and the last to arrive adds them up, always in the same order. None waits.
//
// The workspace may hold anything. So a joint's mark has the launch's ticket above the count of those that arrived.
//
// @param JOINTS       parts of the result
// @param JOINT_ITEMS  work-items that hold a part
// @param JOINT_SUMS   sums of each of them, a multiple of 4

#include "arch/counters.cl"
#include "common/operands.cl"
#include "common/split.cl"

#define COUNT_BITS 16
#define MARK_VECTORS 8  // a line of the cache
#define SPLIT_VECTORS (JOINT_ITEMS * JOINT_SUMS / 4)
#define FOR_EACH_VECTOR(vector) UNROLL for (int vector = 0; vector < JOINT_SUMS / 4; ++vector)

typedef struct {
  global ulong* mark;
  global BITS(sum, 4) * vectors;  // this work-item's first, of split 0
  index_t split;
} Joint;

// `share` counts the parts of all splits. The first work-item starts the count, unless another split has.
INLINE Joint open_joint(global sum_t* joints, ulong ticket, index_t share, index_t split, const Sizes sizes) {
  const uint item = get_local_id(0) % JOINT_ITEMS;
  global BITS(sum, 4)* start = (global BITS(sum, 4)*)joints;
  start += (share - split * JOINTS) * (MARK_VECTORS + SPLITS * SPLIT_VECTORS);
  const Joint joint = {(global ulong*)start, start + MARK_VECTORS + item, split};
  if (item == 0) {
    const ulong found = glance_at_mark(joint.mark), fresh = ticket << COUNT_BITS;
    if ((found ^ fresh) >> COUNT_BITS != 0) replace_mark(joint.mark, found, fresh);
  }
  return joint;
}

INLINE void leave_sums(Joint joint, const sum_t* sums) {
  FOR_EACH_VECTOR(vector) {
    PACK(sum, 4) pack;
    UNROLL for (int i = 0; i < 4; ++i) pack.at[i] = sums[4 * vector + i];
    joint.vectors[joint.split * SPLIT_VECTORS + vector * JOINT_ITEMS] = pack.bits;
  }
}

// For the first work-item, between two barriers.
INLINE bool arrives_last(Joint joint, const Sizes sizes) {
  return count_on_mark(joint.mark) % (1 << COUNT_BITS) == SPLITS - 1;
}

INLINE void add_split(Joint joint, index_t split, sum_t* sums) {
  FOR_EACH_VECTOR(vector) {
    const PACK(sum, 4) pack = {joint.vectors[split * SPLIT_VECTORS + vector * JOINT_ITEMS]};
    UNROLL for (int i = 0; i < 4; ++i) sums[4 * vector + i] += pack.at[i];
  }
}

// The first addition commutes, so either of the first two splits can start from the sums that it holds. The others
// start from -0, which alone changes no bit of what is added to it.
INLINE void add_up(Joint joint, sum_t* sums, const Sizes sizes) {
  const bool keeps_own = joint.split < 2;
  UNROLL for (int i = 0; i < JOINT_SUMS; ++i) sums[i] = keeps_own ? sums[i] : (sum_t)-0.0f;
  NO_UNROLL for (index_t split = 0; split < SPLITS; ++split) {
    if (!keeps_own || split != joint.split) add_split(joint, split, sums);
  }
}
