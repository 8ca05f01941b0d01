// Brings one operand into local memory, a tile at a time. The work-items form a grid, each on a vector that runs along
// k or along mn, and the grid covers the tile in several turns. The view has side_mn_part() and its relatives.
//
// An asynchronous copy goes straight to the tile. Any other waits out the multiplication in registers, and on its way
// may be converted, and turned to lie across the tile.
//
// @param SIDE_TILE_MN   extent of the tile in m or n
// @param SIDE_TILE_K    extent of the tile in k
// @param SIDE_ELEMENTS  elements that the tile takes of a stage, with its padding
// @param SIDE_IS_ASYNC  whether the copies are asynchronous

#include "arch/async_copy.cl"
#include "common/input.cl"
#include "common/staged.cl"
#include "matrix/tile.cl"  // @as side_
#include "igemm/grid.cl"   // @as side_
#include "igemm/view.cl"
#if HAS_HALO
#include "igemm/halo_view.cl"
#endif
#if IS_QUANTISED
// @param SIDE_IS_FLIPPED  whether u8 is staged as i8, with its top bit flipped
// @param SIDE_HAS_GAPS    whether there are gaps, and a zero point to fill them with
// @param SIDE_IS_SUMMED   whether the other operand's zero point calls for the sums of the tile's lines
// @param SIDE_LINES       lines of which a work-item sums a share
// @param SIDE_SHARERS     waves that each leave four shares of a line

#define SIDE_FLIP (SIDE_IS_FLIPPED ? 0x80808080u : 0u)
#define SIDE_BYTES(word) ((BITS(operand, SIDE_VECTOR))(word))  // from a word of four equal ones

// In place of an asynchronous copy. Given four equal words, NVIDIA's assembler would copy them anew for each store.
INLINE void side_fill(local staged_t* to, uint word) {
  const uint4 words = (uint4)(word, rotate(word, 8u), rotate(word, 16u), rotate(word, 24u));
  if (SIDE_VECTOR == 16) *(local uint4*)to = words;
  if (SIDE_VECTOR == 8) *(local uint2*)to = words.xy;
  if (SIDE_VECTOR == 4) *(local uint*)to = words.x;
}
#endif

#define SIDE_MN_TURNS (SIDE_TILE_MN / SIDE_MN_SPAN)
#define SIDE_K_TURNS (SIDE_TILE_K / SIDE_K_SPAN)

typedef struct {
  const global operand_t* data;
  int mn, k;  // of this work-item's first vector, within the tile
  index_t end_k;
  Part mn_parts[SIDE_MN_TURNS];
  BITS(operand, SIDE_VECTOR) held[SIDE_K_TURNS][SIDE_MN_TURNS];
#if IS_QUANTISED
  uint gap;  // the zero point, in each byte
  int lines[SIDE_LINES];
#endif
} side_stager_t;

INLINE bool side_lane_is_idle(void) {
  return SIDE_MN_LANES * SIDE_K_LANES < GROUP_SIZE && get_local_id(0) >= SIDE_MN_LANES * SIDE_K_LANES;
}

// Where element `i` of one of the work-item's vectors lies in the tile.
INLINE local staged_t* side_own_element(const side_stager_t* stager, local staged_t* tile, int mn_turn, int k_turn,
                                        int i) {
  return side_element(tile, stager->mn, stager->k, mn_turn * SIDE_MN_SPAN + (SIDE_ALONG_K ? 0 : i),
                      k_turn * SIDE_K_SPAN + (SIDE_ALONG_K ? i : 0));
}

INLINE void side_open(side_stager_t* stager, const global operand_t* data, View view, index_t first_mn, index_t end_k,
                      const Sizes sizes) {
  const uint item = get_local_id(0);
  stager->data = opaque_pointer(data);
  stager->end_k = end_k;
  stager->mn = (SIDE_ALONG_K ? item / SIDE_K_LANES : item % SIDE_MN_LANES) * SIDE_MN_VECTOR;
  stager->k = (SIDE_ALONG_K ? item % SIDE_K_LANES : item / SIDE_MN_LANES) * SIDE_K_VECTOR;

  UNROLL for (int turn = 0; turn < SIDE_MN_TURNS; ++turn) {
    const index_t mn = first_mn + side_mn_at(stager->mn + turn * SIDE_MN_SPAN);
    stager->mn_parts[turn] = side_mn_part(view, fold_back(mn, side_mn_count(view) - SIDE_MN_VECTOR), sizes);
  }
}

// Starts one copy, on a lane that is not idle. `k_part` is that of the turn's k, and `has_k` whether the sum has it.
INLINE void side_start_one(side_stager_t* stager, Copies* copies, local staged_t* tile, int mn_turn, int k_turn,
                           Part k_part, bool has_k, const Sizes sizes) {
  const Part mn_part = stager->mn_parts[mn_turn];
#if HAS_PAD_MODE
  const global operand_t* from = ADVANCE(const operand_t, stager->data, side_padded_offset(mn_part, k_part, sizes));
#else
  const global operand_t* from = ADVANCE(const operand_t, stager->data, side_offset(mn_part, k_part));
#endif
  const bool exists = has_k & side_exists(mn_part, k_part, sizes);
#if IS_QUANTISED
  // A gap is staged as the zero point, and what lies past the end of the sum as 0.
#if SIDE_IS_ASYNC
  // A stage of channels lies past it wholly or not at all, and then nothing reads it.
  const uint filler = STAGE_IS_OF_CHANNELS || has_k ? stager->gap : SIDE_FLIP;
  // All turns' fillers go ahead of the first copy, since each copy that follows a store waits for it.
  const bool fills = SIDE_HAS_GAPS && mn_turn == 0;
  UNROLL for (int turn = 0; turn < SIDE_MN_TURNS; ++turn) {
    if (!fills || (has_k & side_exists(stager->mn_parts[turn], k_part, sizes))) continue;
    side_fill(side_own_element(stager, tile, turn, k_turn, 0), filler);
  }
  local staged_t* to = side_own_element(stager, tile, mn_turn, k_turn, 0);
  if (!SIDE_HAS_GAPS || exists) start_copy(copies, to, from, SIDE_VECTOR, SIDE_HAS_GAPS || exists);
#else
  stager->held[k_turn][mn_turn] = SIDE_BYTES(has_k ? stager->gap : SIDE_FLIP);
  if (exists) stager->held[k_turn][mn_turn] = *(const KEPT_WHOLE global BITS(operand, SIDE_VECTOR)*)from;
#endif
#else
#if SIDE_IS_ASYNC
  start_copy(copies, side_own_element(stager, tile, mn_turn, k_turn, 0), from, SIDE_VECTOR * sizeof(operand_t), exists);
#else
  LOAD_INPUT(stager->held[k_turn][mn_turn], SIDE_VECTOR, from, exists);
#endif
#endif
}

INLINE void side_start(side_stager_t* stager, Copies* copies, local staged_t* tile, View view, index_t first_k,
                       const Sizes sizes) {
  if (side_lane_is_idle()) return;
  UNROLL for (int k_turn = 0; k_turn < SIDE_K_TURNS; ++k_turn) {
    const int k = stager->k + k_turn * SIDE_K_SPAN;
    const Part k_part = side_k_part(view, first_k, k, sizes);
    const bool has_k = first_k + (STAGE_IS_OF_CHANNELS ? 0 : k) < stager->end_k;
    UNROLL for (int mn_turn = 0; mn_turn < SIDE_MN_TURNS; ++mn_turn) {
      side_start_one(stager, copies, tile, mn_turn, k_turn, k_part, has_k, sizes);
    }
  }
}

#if SIDE_IS_ASYNC
INLINE void side_finish(const side_stager_t* stager, local staged_t* tile) {}
#else
INLINE void side_finish_one(const side_stager_t* stager, local staged_t* tile, int mn_turn, int k_turn) {
  const bool is_turned = SIDE_ALONG_K != SIDE_K_IS_CONTIGUOUS;
  local staged_t* first = side_own_element(stager, tile, mn_turn, k_turn, 0);
  // Taken apart, a vector of narrow elements would be put together again one by one.
  if (!is_turned && !STAGES_SUMS) {
    *(local BITS(operand, SIDE_VECTOR)*)first = stager->held[k_turn][mn_turn];
    return;
  }
  const PACK(operand, SIDE_VECTOR) read = {stager->held[k_turn][mn_turn]};
  PACK(staged, SIDE_VECTOR) written;
  UNROLL for (int i = 0; i < SIDE_VECTOR; ++i) {
    written.at[i] = to_staged(read.at[i]);
    if (is_turned) *side_own_element(stager, tile, mn_turn, k_turn, i) = written.at[i];
  }
  if (!is_turned) *(local BITS(staged, SIDE_VECTOR)*)first = BITS_OF(written);
}

INLINE void side_finish(const side_stager_t* stager, local staged_t* tile) {
  if (side_lane_is_idle()) return;
  UNROLL for (int k_turn = 0; k_turn < SIDE_K_TURNS; ++k_turn) {
    UNROLL for (int mn_turn = 0; mn_turn < SIDE_MN_TURNS; ++mn_turn) side_finish_one(stager, tile, mn_turn, k_turn);
  }
}
#endif
