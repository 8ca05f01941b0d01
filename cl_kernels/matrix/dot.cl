// The multiply unit for i8 where there is no matrix unit: dot products of four terms, on a register tile of
// PART_ROWS x PART_COLUMNS. Both tiles have their terms side by side, and a work-item reads 16 of them at once.

#define ITEM_ROWS PART_ROWS
#define ITEM_COLUMNS PART_COLUMNS
#define ROW_LANES (TILE_ROWS / PART_ROWS)
#define COLUMN_LANES (TILE_COLUMNS / PART_COLUMNS)

INLINE int sum_row(int i) { return i * ROW_LANES + (uint)get_local_id(0) % ROW_LANES; }
INLINE int sum_column(int j) { return j * COLUMN_LANES + (uint)get_local_id(0) / ROW_LANES; }

INLINE void multiply(sum_t sums[ITEM_ROWS][ITEM_COLUMNS], const local staged_t* source, const local staged_t* factor) {
  NO_UNROLL for (int term = 0; term < TILE_TERMS; term += 16) {
    int4 columns[ITEM_COLUMNS];
    UNROLL for (int j = 0; j < ITEM_COLUMNS; ++j) {
      columns[j] = *(const local int4*)(factor + sum_column(j) * FACTOR_LINE_PITCH + term);
    }
    UNROLL for (int i = 0; i < ITEM_ROWS; ++i) {
      const int4 row = *(const local int4*)(source + sum_row(i) * SOURCE_LINE_PITCH + term);
      UNROLL for (int j = 0; j < ITEM_COLUMNS; ++j) {
        sums[i][j] = add_dot(row.y, columns[j].y, add_dot(row.x, columns[j].x, sums[i][j]));
        sums[i][j] = add_dot(row.w, columns[j].w, add_dot(row.z, columns[j].z, sums[i][j]));
      }
    }
  }
}
