// A target says where a row's sums go. Here that is the row's own place, whatever the column.

typedef index_t Target;

INLINE Target make_target(index4 position, index4 strides, const Sizes sizes) { return offset_of(position, strides); }
INLINE index4 column_shift(View view, index_t column) { return 0; }
INLINE bool takes_sum(Target target, index4 shift, const Sizes sizes) { return true; }
INLINE index_t target_offset(Target target, index4 shift, index4 strides, const Sizes sizes) { return target; }
INLINE int skewed_row(View view, uint row, uint rows, index4 shift) { return row; }
