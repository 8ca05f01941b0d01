// A padding mode in bwd-data. A tile that meets the padding puts its sums into a slab of local memory, and adds those
// of the padding to the elements that were repeated there, one axis after the other.
//
// @param FOLD_MODE      the mode's function
// @param FOLD_LEADING   positions of the padding before the image, as (w, h, d, image)
// @param FOLD_TRAILING  and after it
// @param IMAGE_EXTENTS  the result's extents, without the padding

#include "common/geometry.cl"
#include "common/pad_mode.cl"

// The tile that stands in for the one with these digits. Tiles at the edge take longer, and a work-group whose tiles
// are a multiple of `across` apart would otherwise get only such.
INLINE index4 spread_edges(index4 tile, index_t across) {
  tile.x = (unsigned_index_t)(tile.x + tile.y) % (unsigned_index_t)across;
  return tile;
}

// Some channels of a box of pixels, which are counted along (w, d, image, h).
typedef struct {
  index4 first, steps;  // the first pixel's position in the image, and how far apart the pixels lie
  int4 box;
  int channels;
  int item, items;  // of those that share the work, which are no fewer than the channels
  local float* sums;
} Slab;

INLINE int slab_pixels(Slab slab) { return slab.box.x * slab.box.y * slab.box.z * slab.box.w; }

INLINE index4 slab_position(Slab slab, index_t pixel) {
  return slab.first + digits_of(pixel, slab.box.xzwy).xwyz * slab.steps;
}

INLINE bool is_in_result(index4 at, const Sizes sizes) {
  return is_within(at.x, IMAGE_EXTENTS.x) & is_within(at.y, IMAGE_EXTENTS.y) & is_within(at.z, IMAGE_EXTENTS.z) &
         is_within(at.w, IMAGE_EXTENTS.w);
}

// With 16 or 32 channels, fours of them are swizzled against bank conflicts.
INLINE local float* slab_place(Slab slab, uint pixel, uint channel) {
  const uint swizzle = slab.channels == 32 ? pixel % 8 : slab.channels == 16 ? pixel / 2 % 4 : 0;
  return slab.sums + pixel * slab.channels + (channel ^ swizzle * 4);
}

// One of the slab's axes.
typedef struct {
  index_t first, step, extent;
  int side, pitch, leading, trailing;
} PadFoldAxis;

INLINE PadFoldAxis fold_axis(Slab slab, int index, const Sizes sizes) {
#define FOLD_AXIS(of, pitch) \
  {slab.first.of, slab.steps.of, IMAGE_EXTENTS.of, slab.box.of, pitch, FOLD_LEADING.of, FOLD_TRAILING.of}
  const PadFoldAxis axes[3] = {FOLD_AXIS(x, 1), FOLD_AXIS(y, slab.box.x * slab.box.z * slab.box.w),
                               FOLD_AXIS(z, slab.box.x)};
  return axes[index];
}

INLINE bool leaves_image(PadFoldAxis axis) {
  if (axis.leading + axis.trailing == 0) return false;
  return axis.first < 0 || (axis.trailing > 0 && axis.first + (axis.side - 1) * axis.step >= axis.extent);
}

INLINE bool must_fold(Slab slab, const Sizes sizes) {
  bool found = false;
  UNROLL for (int index = 0; index < 3; ++index) found |= leaves_image(fold_axis(slab, index, sizes));
  return found;
}

// A work-item keeps its places across the axis, so only the next axis needs a barrier.
INLINE void fold_along(Slab slab, PadFoldAxis axis) {
  const uint vector = slab.channels % 4 == 0 ? 4 : 1, vectors = slab.channels / vector;
  NO_UNROLL for (int pad = -axis.leading; pad < axis.trailing; ++pad) {
    const index_t position = pad < 0 ? pad : axis.extent + pad, from = position - axis.first;
    if (!is_within(from, axis.side * axis.step) || from % axis.step != 0) continue;
    const index_t to = FOLD_MODE(position, axis.extent - 1) - axis.first;
    NO_UNROLL for (uint index = slab.item; index < slab_pixels(slab) / axis.side * vectors; index += slab.items) {
      const uint across = index / vectors, channel = index % vectors * vector;
      const uint pixel = across / axis.pitch * axis.pitch * axis.side + across % axis.pitch;
      local float* element = slab_place(slab, pixel + to / axis.step * axis.pitch, channel);
      const local float* repeat = slab_place(slab, pixel + from / axis.step * axis.pitch, channel);
      if (vector == 4) *(local float4*)element += *(const local float4*)repeat;
      if (vector == 1) *element += *repeat;
    }
  }
}
