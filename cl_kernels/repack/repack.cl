// Repacks both operands in one launch. One that needs no repacking has no tiles.
//
// @param VECTOR         channels that a work-item takes at once
// @param LOCAL_VECTORS  vectors that the larger tile takes in local memory
// @param FACTOR_TILES   work-groups that copy the factor; the others copy the source
// @param MAKES_TRIPLES  whether the copies hold three bf16 values for each f32

#include "common/operands.cl"
#if MAKES_TRIPLES
#include "repack/triple.cl"
typedef ushort copy_t;
#else
typedef operand_t copy_t;
#endif
#include "repack/tile.cl"  // @as source_
#include "repack/tile.cl"  // @as factor_

KERNEL repack(BUFFER(const operand_t, source), BUFFER(copy_t, packed_source), BUFFER(const operand_t, factor),
              BUFFER(copy_t, packed_factor), const Sizes sizes) {
  local BITS(operand, VECTOR) vectors[LOCAL_VECTORS];
  const index_t tile = get_group_id(0);
  if (tile < FACTOR_TILES) {
    factor_read_tile(factor + factor_offset, tile, vectors, sizes);
  } else {
    source_read_tile(source + source_offset, tile - FACTOR_TILES, vectors, sizes);
  }
  barrier(CLK_LOCAL_MEM_FENCE);  // after one inside a branch, PoCL lets the first work-item's branches stand for all
  if (tile < FACTOR_TILES) {
    factor_write_tile(packed_factor + packed_factor_offset, tile, vectors, sizes);
  } else {
    source_write_tile(packed_source + packed_source_offset, tile - FACTOR_TILES, vectors, sizes);
  }
}
