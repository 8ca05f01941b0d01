// A tile whose columns may each read other elements, as in depthwise and finely grouped layers. A work-item sums a quad
// straight from the source. The first stage has the whole factor, a term to a line.

#include "chain/quads.cl"
#include "chain/tile.cl"
#include "common/input.cl"

#define TERMS_IN_FLIGHT 9

// `columns` are the offsets of the four columns' groups, unless these lie side by side.
INLINE float4 sum_quad(local Bench* bench, const local Piece* piece, int terms, const global operand_t* source,
                       int2 quad, bool side_by_side) {
  const Guard guard = {piece->last_position, piece->guard_bits};
  const uint4 columns = bench->column_sources[quad.y / 4];
  const Place row = bench->rows[quad.x] + (Place)(0, side_by_side ? columns.x : 0);
  const local operand_t* factors = (const local operand_t*)bench->stages + quad.y;
  const int pitch = piece->tile_n;

  float4 sum = 0;
  NO_UNROLL for (int first = 0; first < terms; first += TERMS_IN_FLIGHT) {
    Quad values[TERMS_IN_FLIGHT];
    UNROLL for (int i = 0; i < TERMS_IN_FLIGHT; ++i) {
      const Place place = row + bench->source_terms[min(first + i, terms - 1)];
      if (side_by_side) {
        LOAD_INPUT(values[i].bits, 4, source + place.y, exists(guard, place));
      } else {
        values[i].bits = INPUT_GAP;
        if (!exists(guard, place)) continue;
        const uint4 at = columns + place.y;
        values[i].at[0] = source[at.x], values[i].at[1] = source[at.y];
        values[i].at[2] = source[at.z], values[i].at[3] = source[at.w];
      }
    }
    UNROLL for (int i = 0; i < TERMS_IN_FLIGHT; ++i) {
      if (first + i < terms) sum += widen(values[i]) * staged_quad(factors + (first + i) * pitch);
    }
  }
  return sum;
}

INLINE void sum_directly(local Bench* bench, const local Piece* piece, Tile tile, const global operand_t* source) {
  const int quads = quads_of(piece, tile);
  NO_UNROLL for (int index = get_local_id(0); index < quads; index += GROUP_SIZE) {
    const int2 quad = quad_at(piece, index);
    if (!has_quad(tile, quad)) continue;
    *(local float4*)(sums_of(bench) + quad.x * piece->sums_pitch + quad.y) =
        piece->source_has_quads ? sum_quad(bench, piece, tile.terms, source, quad, true)
                                : sum_quad(bench, piece, tile.terms, source, quad, false);
  }
}
