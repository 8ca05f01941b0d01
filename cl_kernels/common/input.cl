// How a loader reads the source: where a position lands, and what fills a gap.

#include "common/operands.cl"

// Whether a position along an axis has a value, and is no gap.
INLINE bool has_input(index_t position, index_t extent) { return is_within(position, extent); }

// The element that `scaled / divisor` lands on along an axis, or -1 in the padding and between the elements.
INLINE index_t input_position(index_t scaled, index_t divisor, index_t extent) {
  return scaled >= 0 && scaled % divisor == 0 && scaled / divisor < extent ? scaled / divisor : -1;
}

#define INPUT_GAP 0

// What the sums see of an element.
INLINE sum_t input_value(operand_t element) { return operand_to_sum(element); }

// Intel's compiler would take a vector of narrow elements apart where it is loaded, and so wait for it there.
#ifdef cl_intel_subgroups
#define KEPT_WHOLE volatile
#else
#define KEPT_WHOLE
#endif

// Sets `bits` to those of `count` neighbouring elements; or of a gap, and then nothing is read. From `?:`, Intel's
// compiler would make more moves, and spill.
#define LOAD_INPUT(bits, count, from, exists)                                    \
  do {                                                                           \
    (bits) = INPUT_GAP;                                                          \
    if (exists) (bits) = *(const KEPT_WHOLE global BITS(operand, count)*)(from); \
  } while (false)
