// A tile whose columns may each read other elements, as in depthwise and finely grouped layers. A work-item sums a quad
// straight from the source. The first stage has the whole factor as f32, a term to a line.
//
// @param TERMS_AT_ONCE  whose loads overlap. tile_k is a multiple of it

#include "chain/tile.cl"
#include "common/input.cl"

INLINE void stage_whole_factor(local Bench* bench, const local Piece* piece, Tile tile,
                               const global operand_t* factor) {
  const int item = get_local_id(0), tile_n = piece->tile_n, bits = 31 - clz(tile_n), column = item & (tile_n - 1);
  if (column >= ROUND_UP(tile.columns, 4)) return;
  const uint offset = bench->columns[column].y;
  const int step = GROUP_SIZE >> bits, last = piece->tile_k - 1;
  NO_UNROLL for (int first = item >> bits; first <= last; first += 4 * step) {
    operand_t values[4];
    UNROLL for (int i = 0; i < 4; ++i) {
      const int term = first + i * step;
      values[i] = factor[term < tile.terms ? offset + bench->factor_terms[min(term, last)].y : 0];
    }
    UNROLL for (int i = 0; i < 4; ++i) {
      const int term = first + i * step;
      if (term <= last)
        ((local float*)bench->stages)[term * tile_n + column] = term < tile.terms ? operand_to_sum(values[i]) : 0;
    }
  }
}

// The four columns' groups start at `columns`. If those lie `side_by_side`, one load serves them all.
INLINE OperandQuad load_quad(const global operand_t* source, Guard guard, Place place, uint4 columns,
                             bool side_by_side) {
  OperandQuad quad;
  if (side_by_side) {
    LOAD_INPUT(quad.bits, 4, source + place.y, exists(guard, place));
    return quad;
  }
  const uint4 at = columns + place.y;
  quad.bits = INPUT_GAP;
  if (exists(guard, place)) {
    quad.at[0] = source[at.x], quad.at[1] = source[at.y], quad.at[2] = source[at.z], quad.at[3] = source[at.w];
  }
  return quad;
}

INLINE void sum_quads(local Bench* bench, const local Piece* piece, Tile tile, Quads quads,
                      const global operand_t* source, bool side_by_side) {
  const Guard guard = {piece->last_position, piece->guard_bits};
  const int terms = piece->tile_k, factor_pitch = piece->tile_n / 4, sums_pitch = piece->sums_pitch;
  FOR_EACH_QUAD(quad, quads, tile) {
    const uint4 columns = bench->column_sources[(uint)quad.y / 4];
    const Place row = bench->rows[quad.x] + (Place)(0, side_by_side ? columns.x : 0);
    const local float4* factors = (const local float4*)bench->stages + (uint)quad.y / 4;
    float4 sum = 0;
    NO_UNROLL for (int first = 0; first < terms; first += TERMS_AT_ONCE) {
      OperandQuad values[TERMS_AT_ONCE];
      UNROLL for (int i = 0; i < TERMS_AT_ONCE; ++i) {
        values[i] = load_quad(source, guard, row + bench->source_terms[first + i], columns, side_by_side);
      }
      UNROLL for (int i = 0; i < TERMS_AT_ONCE; ++i, factors += factor_pitch) sum += widen(values[i]) * *factors;
    }
    *(local float4*)(sums_of(bench) + quad.x * sums_pitch + quad.y) = sum;
  }
}

INLINE void sum_directly(local Bench* bench, const local Piece* piece, Tile tile, Quads quads,
                         const global operand_t* source) {
  if (piece->source_has_quads) {
    sum_quads(bench, piece, tile, quads, source, true);
  } else {
    sum_quads(bench, piece, tile, quads, source, false);
  }
}
