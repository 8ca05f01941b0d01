// The source of few_out.cl, which its units read straight into their registers, a chunk of channels at a time.
//
// @param WARP_H              rows of a wave
// @param SLOTS_H             rows of the source that a wave reads
// @param LINES               taps in width times result channels, in whole instructions
// @param SLOT_PITCH          from one line of parts to the next, in local memory
// @param CHUNK_UNROLL        chunks that are unrolled together
// @param SOURCE_HAS_VECTORS  whether 8 channels of the source can be read at once

#include "tiled/result.cl"
#include "tiled/resident_filters.cl"

INLINE index_t source_offset_of(Corner corner, const Sizes sizes) {
  return offset_of((index4)(corner.x, corner.y, corner.z, corner.image), SOURCE_ROW_STRIDES) +
         corner.channel * SOURCE_TERM_STRIDES.w;
}

// Whether the slot that is so far from a corner has an element.
INLINE bool has_slot(Corner corner, int down, int across, const Sizes sizes) {
  return HAS_PAD_MODE ||
         (has_input(corner.y + down, SOURCE_EXTENTS.y) && has_input(corner.x + across, SOURCE_EXTENTS.x));
}

#if HAS_PAD_MODE
// And where that lies.
INLINE index_t slot_offset(Corner corner, int down, int across, const Sizes sizes) {
  corner.y = padded_position(corner.y + down, SOURCE_EXTENTS.y);
  corner.x = padded_position(corner.x + across, SOURCE_EXTENTS.x);
  return source_offset_of(corner, sizes);
}
#endif

#if HAS_PROLOGUE
// Those of 8 channels from the corner's on, of which the first `channels` exist. The others meet weights of zero, and
// must stay finite.
INLINE void load_lane_affines(Affine affines[8], Corner corner, int channels) {
  if (TERM_CHANNELS % 8 == 0)
    return load_affines(affines, 8, corner.prologue, corner.image, channels > 0 ? corner.channel : 0);
  UNROLL for (int i = 0; i < 8; ++i) {
    affines[i] = i < channels ? load_affine(corner.prologue, corner.image, corner.channel + i) : (Affine){0.0f, 0.0f};
  }
}

// With a mask, since `?:` would become a branch for every word.
INLINE uint changed_word(uint word, const Affine* affines, bool exists) {
  return changed_pair(word, affines[0], affines[1]) & -(uint)exists;
}
#endif
