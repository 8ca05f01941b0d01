// The tensor maps of a planar tensor. A box is one run of pixels along its contiguous axis, for several channels: that
// axis and the channels trade places. `along` is 1 on that axis, and else 0.

#include "arch/hopper_boxes.cl"
#include "arch/hopper_tensor_map.cl"

INLINE MapShape shape_of_runs(MapShape shape, index4 along, int run_bytes, int channels, index_t channel_stride) {
  const index4 across = 1 - along;
  const MapShape runs = {shape.data,
                         offset_of(shape.extents, along),
                         shape.extents * across + shape.channels * along,
                         shape.strides * across + channel_stride * along,
                         run_bytes,
                         across + (index_t)channels * along,
                         (index4)1};
  return runs;
}

INLINE BoxPlace place_of_run(BoxPlace place, index4 along) {
  const BoxPlace run = {offset_of(place.at, along), place.at * (1 - along) + place.channel * along};
  return run;
}
