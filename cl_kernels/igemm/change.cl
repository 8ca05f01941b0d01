// Takes the source through the prologue, stage after stage. A work-item changes the vectors that it copies: in its
// registers, or after an asynchronous copy where they have landed, before the barrier shows them to the others.
//
// @param VECTOR_IMAGES    1 if the source's vectors run along the images, and else 0
// @param VECTOR_CHANNELS  1 if they run along the channels, and else 0

#include "arch/schedule_held.cl"
#include "common/prologue.cl"
#include "igemm/stage.cl"  // @as a_

typedef struct {
  Prologue prologue;
  View view;
  Sizes sizes;
  bool has_terms;                  // an empty batch has none, and no scales to read
  index_t first_k;                 // of the stage that is changed next
  index_t row_digits[A_MN_TURNS];  // images, or in bwd-weights channels
} Changer;

INLINE void open_changer(Changer* changer, Prologue prologue, const a_stager_t* stager, View view, Corner corner,
                         index_t first_k, const Sizes sizes) {
  changer->prologue = prologue_from(prologue, 0, corner.group * (IN_CHANNELS / GROUPS));
  changer->view = view;
  changer->sizes = sizes;
  changer->has_terms = !TAPS_ARE_ROWS || first_k < stager->end_k;
  changer->first_k = first_k;
  UNROLL for (int turn = 0; turn < A_MN_TURNS; ++turn) {
    const index_t row = corner.row + a_mn_at(stager->mn + turn * A_MN_SPAN);
    changer->row_digits[turn] = row_digits(view, fold_back(row, a_mn_count(view) - A_MN_VECTOR)).w;
  }
}

INLINE void load_own_affines(Affine* affines, Prologue prologue, index_t image, index_t channel) {
  if (VECTOR_CHANNELS) return load_affines(affines, A_VECTOR, prologue, image, channel);
  UNROLL for (int i = 0; i < A_VECTOR; ++i) affines[i] = load_affine(prologue, image + i * VECTOR_IMAGES, channel);
}

INLINE void change_stage(Changer* changer, a_stager_t* stager, local staged_t* tile) {
  const Sizes sizes = changer->sizes;
  const index_t first_k = changer->first_k;
  changer->first_k += A_TILE_K;
  if (a_lane_is_idle() || !changer->has_terms) return;

  Affine affines[A_VECTOR];
  index_t loaded_image = -1;
  UNROLL for (int k_turn = 0; k_turn < A_K_TURNS; ++k_turn) {
    const int k = stager->k + k_turn * A_K_SPAN;
    const Part k_part = a_k_part(changer->view, first_k, k, sizes);
    const bool has_k = first_k + (STAGE_IS_OF_CHANNELS ? 0 : k) < stager->end_k;
    const index_t term_digit = has_k ? term_digits(changer->view, first_k, k).w : 0;
    UNROLL for (int mn_turn = 0; mn_turn < A_MN_TURNS; ++mn_turn) {
      const index_t image = TAPS_ARE_ROWS ? term_digit : changer->row_digits[mn_turn];
      const index_t channel = TAPS_ARE_ROWS ? changer->row_digits[mn_turn] : term_digit;
      // A long vector's scales and shifts take four reads, but most tiles lie within one image. For a short one the
      // branch would cost more: it makes AMD's compiler spill the operands of plain multiply-adds.
      const bool keeps_channels = VECTOR_CHANNELS && A_VECTOR > 4 && (TAPS_ARE_ROWS ? A_MN_TURNS == 1 : mn_turn > 0);
      if (!keeps_channels || image != loaded_image) load_own_affines(affines, changer->prologue, image, channel);
      loaded_image = image;

      const bool exists = has_k & a_exists(stager->mn_parts[mn_turn], k_part, sizes);
#if A_IS_ASYNC
      local BITS(operand, A_VECTOR)* landed =
          (local BITS(operand, A_VECTOR)*)a_own_element(stager, tile, mn_turn, k_turn, 0);
      CHANGE_INPUTS(*landed, A_VECTOR, affines, exists);
#else
      USE_AFTER_SETTLING(stager->held[k_turn][mn_turn]);
      CHANGE_INPUTS(stager->held[k_turn][mn_turn], A_VECTOR, affines, exists);
#endif
    }
  }
}
