// The multiply unit that the host has chosen.
//
// @param UNIT  matrix/unit_*.cl

#include UNIT

#define FOR_EACH_SUM(i, j) UNROLL for (int i = 0; i < ITEM_M; ++i) UNROLL for (int j = 0; j < ITEM_N; ++j)
