// Where a vendor's documents put an element of a matrix: which lane has it, and as which of its elements.

#include "arch/mma.cl"

typedef struct {
  int lane, slot;
} LanePlace;

INLINE LanePlace place(int holder, int slot) {
  const LanePlace made = {holder, slot};
  return made;
}
