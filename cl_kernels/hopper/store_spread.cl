// Stores a split sum with no second launch. The splits of a part leave their sums at a joint and wait for each other,
// and then each adds up and stores its share of the part.
//
// Nothing promises that they all run at once. So one that has waited too long says so on the mark. All then leave, and
// the last to arrive takes every share.
//
// @param PATIENCE             how often a split looks at the mark before it gives up
// @param STORE_ALONG_COLUMNS  whether the result's columns are neighbours

#include "common/store.cl"
#include "hopper/view.cl"
#include "matrix/join.cl"

#define GAVE_UP (1u << (COUNT_BITS - 1))
#define SHARE_VECTORS ROUND_UP(CEIL_DIV(SPLIT_VECTORS, SPLITS), 32)

// A work-item has as many reads on their way as its registers hold: of several vectors, or of some of the splits.
#define READS_AT_ONCE (GROUP_SIZE > 384 ? 16 : 24)
#define SPLITS_AT_ONCE CEIL_DIV(SPLITS, CEIL_DIV(SPLITS, READS_AT_ONCE))
#define TURNS_AT_ONCE MIN(CEIL_DIV(SHARE_VECTORS, WARPGROUP), MIN(READS_AT_ONCE / SPLITS_AT_ONCE, 4))

typedef struct {
  global float* joints;
  ulong ticket;
  Joint joint;
} Store;

INLINE Store open_store(Output output, Maps maps, local uchar* staging, uint loaded, const Sizes sizes) {
  const Store store = {0};
  return store;
}

INLINE void prepare_store(Store* store, Tile tile, const Sizes sizes) {
  store->joint = open_joint(store->joints, store->ticket, part_number(tile.index), tile.index.split, sizes);
}

INLINE void close_store(void) {}

typedef enum { NOTHING, OWN_SHARE, WHOLE_PART } Duty;

// The flag goes only onto a count that is not yet complete, so all splits find the same.
INLINE Duty await_duty(Joint joint, const Sizes sizes) {
  ulong mark = count_on_mark(joint.mark) + 1;
  if (mark % GAVE_UP == SPLITS) return mark & GAVE_UP ? WHOLE_PART : OWN_SHARE;
  NO_UNROLL for (index_t looks = 0; mark % (2 * GAVE_UP) < SPLITS; ++looks) {
    if (looks >= PATIENCE) replace_mark(joint.mark, mark, mark | GAVE_UP);
    mark = look_at_mark(joint.mark);
  }
  return mark & GAVE_UP ? NOTHING : OWN_SHARE;
}

// As the vectors lie, a warp has 8 rows of its columns. Unless those are neighbours, it takes up to 32 rows of fewer.
#define EIGHTS (STORE_ALONG_COLUMNS ? 1 : PART_ROWS % 32 == 0 ? 4 : PART_ROWS % 16 == 0 ? 2 : 1)
INLINE uint vector_in_turn(uint index) {
  const uint eight = index / (EIGHTS * WARPGROUP) * EIGHTS + index / 4 % EIGHTS;
  return eight * WARPGROUP + index / (4 * EIGHTS) % 32 * 4 + index % 4;
}

// A vector has two neighbouring rows of two columns.
INLINE void store_vector(Output output, Tile tile, uint vector, float4 totals, const Sizes sizes) {
  const uint holder = vector % WARPGROUP;
  const float sums[4] = {totals.x, totals.y, totals.z, totals.w};
  UNROLL for (int i = 0; i < 4; i += RESULT_VECTOR) {
    const index_t column = part_column(tile.index) + holder / 32 * 16 + i / 2 * 8 + holder % 32 / 4;
    index4 position;
    const bool inside = locate_row(tile, vector / WARPGROUP * 8 + holder % 4 * 2 + i % 2, &position, sizes);
    if (!inside || column >= COLUMNS) continue;
    const index_t k = tile.index.group * COLUMNS + column;
    const Channel channel = load_channel(output, CHANNEL_OF(k));
    store_results(output, &channel, 0, offset_of(position, RESULT_STRIDES) + RESULT_COLUMN(k),
                  offset_of(position, RESIDUAL_STRIDES) + RESIDUAL_COLUMN(k), sums + i);
  }
}

INLINE void store_vectors(Joint joint, Output output, Tile tile, uint start, uint end, const Sizes sizes) {
  const uint item = get_local_id(0) % WARPGROUP;
  const global float4* vectors = (const global float4*)joint.vectors - item;
  NO_UNROLL for (uint first = start + item; first < end; first += TURNS_AT_ONCE * WARPGROUP) {
    float4 totals[TURNS_AT_ONCE];
    UNROLL for (int turn = 0; turn < TURNS_AT_ONCE; ++turn) totals[turn] = -0.0f;
    NO_UNROLL for (int split = 0; split < SPLITS; split += SPLITS_AT_ONCE) {
      UNROLL for (int turn = 0; turn < TURNS_AT_ONCE; ++turn) {
        const global float4* own =
            vectors + vector_in_turn(min(first + turn * WARPGROUP, end - 1)) + split * SPLIT_VECTORS;
        UNROLL for (int i = 0; i < SPLITS_AT_ONCE; ++i) {
          const bool exists = i <= (SPLITS - 1) % SPLITS_AT_ONCE || split + i < SPLITS;
          const float4 addend = own[exists ? i * SPLIT_VECTORS : 0];
          totals[turn] += exists ? addend : (float4)-0.0f;
        }
      }
    }
    UNROLL for (int turn = 0; turn < TURNS_AT_ONCE; ++turn) {
      if (first + turn * WARPGROUP < end)
        store_vector(output, tile, vector_in_turn(first + turn * WARPGROUP), totals[turn], sizes);
    }
  }
}

INLINE void store_part(Store* store, Output output, Tile tile, float sums[ITEM_SUMS], const Sizes sizes) {
  const Joint joint = store->joint;
  leave_sums(joint, sums);
  sync_warpgroup(warp() / 4);
  const Duty duty = is_elected() ? await_duty(joint, sizes) : NOTHING;
  uint start = joint.split * SHARE_VECTORS, end = min(start + (uint)SHARE_VECTORS, (uint)SPLIT_VECTORS);
  if (!warpgroup_has_any(duty == OWN_SHARE)) start = 0, end = warpgroup_has_any(duty == WHOLE_PART) ? SPLIT_VECTORS : 0;
  store_vectors(joint, output, tile, start, end, sizes);
}
