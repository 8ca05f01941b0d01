// Destinations for the data gradient of a shift with edge=zero: the sum of pixel p and channel c goes to p + shift[c].
//
// Where that leaves the image, no output has read the pixel opposite p, across the image's centre. It takes a sum of
// zero instead, so every element is written exactly once.

#include "igemm/view.cl"

typedef struct __attribute__((aligned(16))) {
  index_t own, opposite;
  index_t x, y;
} Destination;

INLINE Destination destination_of(index4 position, index4 strides, const Sizes sizes) {
  index4 opposite = position;
  opposite.xy = IMAGE_EXTENTS.xy - 1 - position.xy;
  const Destination destination = {offset_of(position, strides), offset_of(opposite, strides), position.x, position.y};
  return destination;
}

INLINE index4 column_move(View view, index_t column) { return shift_of(view.shifts, column); }

INLINE bool takes_sum(Destination destination, index4 shift, const Sizes sizes) {
  return is_in_image((index4)(destination.x, destination.y, 0, 0) + shift, sizes);
}

INLINE index_t destination_offset(Destination destination, index4 shift, index4 strides, const Sizes sizes) {
  return takes_sum(destination, shift, sizes) ? destination.own + offset_of(shift, strides) : destination.opposite;
}

// Each column takes its rows in an order that offsets its shift, so that neighbouring columns write to the same pixel.
INLINE int row_in_turn(View view, uint row, uint rows, index4 shift) {
  const uint pixels = shift.y * view.rows.extents.x + shift.x;
  return (row + (rows * 1024 - pixels) % rows) % rows;
}
