// Plain destinations, where a row's sums go to its own place in every column.

#include "igemm/view.cl"

typedef index_t Destination;

INLINE Destination destination_of(index4 position, index4 strides, const Sizes sizes) {
  return offset_of(position, strides);
}
INLINE index4 column_move(View view, index_t column) { return 0; }
INLINE bool takes_sum(Destination destination, index4 move, const Sizes sizes) { return true; }
INLINE index_t destination_offset(Destination destination, index4 move, index4 strides, const Sizes sizes) {
  return destination;
}
INLINE int row_in_turn(View view, uint row, uint rows, index4 move) { return row; }
