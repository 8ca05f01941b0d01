// Writes a tensor whose every element is the sum of a few of another, through the epilogue. The map says of which.
//
// @param MAP            expand/map_*.cl
// @param TURNS          vectors of a work-item
// @param VECTORS        vectors of the result
// @param EXTENTS        the result's extents, as (w, h, d, channel)
// @param OUTER_EXTENT   its images, or its filters
// @param FASTEST_FIRST  those five, in the order in which they lie in the result
// @param TO_STRIDES             the result's strides, as (w, h, d, channel)
// @param TO_OUTER_STRIDE        from one of its images or filters to the next
// @param RESIDUAL_STRIDES       the residual's strides, as (w, h, d, channel)
// @param RESIDUAL_OUTER_STRIDE  from one of its images to the next

#include "common/prologue.cl"
#include "expand/from.cl"
#include MAP

INLINE Place place_of(index_t vector, const Sizes sizes) {
  const index4 shape = 1 + ALONG_VECTOR * (RESULT_VECTOR - 1), vectors = EXTENTS / shape;
  const index_t extents[5] = {vectors.x, vectors.y, vectors.z, vectors.w, OUTER_EXTENT};
  const int order[5] = {FASTEST_FIRST};
  index_t digits[5];
  UNROLL for (int i = 0; i < 4; ++i) digits[order[i]] = take_digit(&vector, extents[order[i]]);
  digits[order[4]] = vector;
  const Place place = {(index4)(digits[0], digits[1], digits[2], digits[3]) * shape, digits[4]};
  return place;
}

KERNEL expand(BUFFER(const from_t, from),
#if HAS_IN_AFFINE
              AFFINE_PARAMETERS,
#endif
              OUTPUT_PARAMETERS, const Sizes sizes) {
  const Output output = OUTPUT_FROM_PARAMETERS;
  const index_t first = (index_t)get_group_id(0) * (TURNS * GROUP_SIZE) + (index_t)get_local_id(0);

  // All is read before the first store, which a compiler would not move a read across.
  Place places[TURNS];
  sum_t sums[TURNS][RESULT_VECTOR];
  UNROLL for (int turn = 0; turn < TURNS; ++turn) {
    places[turn] = place_of(min(first + turn * GROUP_SIZE, (index_t)VECTORS - 1), sizes);
    UNROLL for (int i = 0; i < RESULT_VECTOR; ++i) sums[turn][i] = 0;
    add_elements(sums[turn], from + from_offset, places[turn], sizes);
  }

  UNROLL for (int turn = 0; turn < TURNS; ++turn) {
    if (first + turn * GROUP_SIZE >= VECTORS) continue;
    const Place place = places[turn];
#if HAS_PROLOGUE
    // Only now, since the scales and shifts of all turns would take the registers that keep reads in flight.
    const Prologue prologue = PROLOGUE_FROM_PARAMETERS;
    Affine affines[RESULT_VECTOR];
    load_affines(affines, RESULT_VECTOR, prologue, place.outer, place.at.w);
    UNROLL for (int i = 0; i < RESULT_VECTOR; ++i) {
      sums[turn][i] = apply_prologue(sums[turn][i], affines[i].scale, affines[i].shift);
    }
#endif
    Channel channels[RESULT_VECTOR];
    UNROLL for (int i = 0; i < RESULT_VECTOR; ++i) channels[i] =
        load_channel(output, channel_of(place) + ALONG_CHANNELS * i);
    store_results(output, channels, 1, offset_of(place.at, TO_STRIDES) + place.outer * TO_OUTER_STRIDE,
                  offset_of(place.at, RESIDUAL_STRIDES) + place.outer * RESIDUAL_OUTER_STRIDE, sums[turn]);
  }
}
