// The last of a part's splits to arrive adds them all up.

#include "hopper/tile.cl"
#include "matrix/join.cl"

// Whether this warpgroup now holds the whole sums. The compiler must see that a warp agrees on this, or it moves the
// whole main loop to slower registers.
INLINE bool join_splits(Joint joint, float sums[ITEM_SUMS], const Sizes sizes) {
  leave_sums(joint, sums);
  sync_warpgroup(warp() / 4);
  if (!warpgroup_has_any(is_elected() && arrives_last(joint, sizes))) return false;
  add_up(joint, sums, sizes);
  return true;
}
