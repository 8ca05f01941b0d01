// The producers of operands that the copy engine can address: a warp for each.

#include "hopper/copy_stages.cl"

// At a full barrier.
#define SOURCE_ARRIVALS 1
#define FACTOR_ARRIVALS 1

INLINE void prepare_producers(Supply source, Supply factor, const Sizes sizes) {
  if (warp() == 1) build_maps(source.maps, SOURCE_BLOCKS, source_shape(source.data, lane(), sizes), OPERAND_ELEMENT);
  if (warp() == 2) build_maps(factor.maps, 1, factor_shape(factor.data, sizes), OPERAND_ELEMENT);
}

INLINE void produce(Supply source, Supply factor, const Sizes sizes) {
  if (lane() != 0) return;
  if (warp() % 4 == 0) {
    copy_source(source.ring, source.maps, sizes);
  } else {
    copy_factor(factor.ring, factor.maps, sizes);
  }
}
