// Does the copy engine's work on a planar tensor, whose strides or taps it cannot address. A warp takes a share of a
// box through its registers: each lane reads the channels of a pixel, so that the warp reads along the pixels of a
// channel.
//
// @param IS_TF32      whether the operands are f32, which are rounded on their way
// @param SHARE_READS  elements of a share that each lane reads

#include "arch/hopper_elements.cl"
#include "arch/hopper_local.cl"
#include "hopper/rings.cl"
#if IS_TF32
#include "arch/nvidia_tf32.cl"
#endif

// Shares of a box of so many pixels and channels.
#define SHARES_OF(box, channels) CEIL_DIV((int)((box).x * (box).y * (box).z * (box).w) * (channels), 32 * SHARE_READS)

typedef struct {
  MapShape shape;
  BoxPlace place;
  index_t channel_stride;
  bool has_whole_chunks;
} Box;

INLINE uint pixels_of(Box box) { return box.shape.box.x * box.shape.box.y * box.shape.box.z * box.shape.box.w; }

// Returns whether the pixel is in the tensor. If not, the first one stands in for it.
INLINE bool read_pixel(uint* elements, int channels, Box box, uint pixel) {
  const MapShape shape = box.shape;
  const index4 at = box.place.at + digits_of(pixel, shape.box.xzwy).xwyz * shape.steps;
  const bool exists =
      (pixel < pixels_of(box)) & (box.place.channel < shape.channels) & all(at >= 0 & at < shape.extents);
  const index_t first = exists ? offset_of(at, shape.strides) + box.place.channel * box.channel_stride : 0;
  const global operand_t* from = ADVANCE(const operand_t, shape.data, first);
  UNROLL for (int i = 0; i < channels; ++i) {
    elements[i] = read_element_if(box.has_whole_chunks || box.place.channel + i < shape.channels,
                                  ADVANCE(const operand_t, from, i* box.channel_stride));
  }
  return exists;
}

#if IS_TF32
INLINE uint staged_word(const uint* elements, int word) { return round_to_tf32(elements[word]); }
#else
INLINE uint staged_word(const uint* elements, int word) {
  return pick_bytes(elements[2 * word], elements[2 * word + 1], 0x5410);
}
#endif

#if STAGES_RUNS
// A row is the box's 32 pixels of one channel.
INLINE void stage_pixel(const uint* elements, int channels, bool exists, bool is_in_box, uint box_at, uint pixel) {
  UNROLL for (int i = 0; i < channels; ++i) {
    const uint word = exists ? staged_word(elements, i) : 0;
    if (is_in_box) store_word(word, box_at + i / 8 * 1024 + swizzled(i % 8 * 128 + lane() * 4, 128));
  }
}
#else
// A row is the channels of one pixel.
INLINE void stage_pixel(const uint* elements, int channels, bool exists, bool is_in_box, uint box_at, uint pixel) {
  const uint row_bytes = channels * sizeof(operand_t);
  UNROLL for (int i = 0; i < row_bytes / 4; i += 4) {
    const uint4 words = (uint4)(staged_word(elements, i), staged_word(elements, i + 1), staged_word(elements, i + 2),
                                staged_word(elements, i + 3));
    const uint to = box_at + swizzled(pixel * row_bytes + 4 * i, row_bytes);
    store_vector_if(exists, words, to);
    store_vector_if(is_in_box & !exists, (uint4)0, to);
  }
}
#endif

// The reads start before the stage is free, so the registers are a stage more.
INLINE void gather_share(Box box, int channels, uint share, Ring ring, uint box_offset) {
  const int turns = MIN(SHARE_READS / channels, CEIL_DIV(pixels_of(box), 32));
  const uint first = share * turns * 32 + lane();
  uint elements[SHARE_READS], existing = 0;
  UNROLL for (int turn = 0; turn < turns; ++turn) {
    existing |= read_pixel(elements + turn * channels, channels, box, first + turn * 32) << turn;
  }
  await_empty(ring);
  UNROLL for (int turn = 0; turn < turns; ++turn) {
    const uint pixel = first + turn * 32;
    stage_pixel(elements + turn * channels, channels, existing >> turn & 1, pixel < pixels_of(box),
                stage_at(ring) + box_offset, pixel);
  }
  fence_for_copies();
  sync_warp();
  if (lane() == 0) arrive(full_barrier(ring));
}
