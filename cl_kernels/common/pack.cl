// Neighbouring elements of a type from types/, which move in one aligned access and stay in registers.
//
//   BITS(element, count)  the type in which they move
//   PACK(element, count)  a union of those `bits` and of the elements `at`, which takes an index but is no pointer
//   BITS_OF(pack)         its `bits`, wherever the count may be 1

#include "common/basics.cl"

#define BITS(element, count) JOIN(element##_bits, count)

#ifdef cl_intel_subgroups
// Intel's compiler would keep a union with an array in memory.
#define PACK_ELEMENTS(type, count) type __attribute__((vector_size(ROUND_UP(count, 2) * sizeof(type)))) at
#else
#define PACK_ELEMENTS(type, count) type at[count]
#endif

#ifdef COMPILER_IS_MESA
// Mesa's compiler keeps a union in memory if it is used as two types. So the bits are a vector of the elements, and a
// lone element is the first of two.
#define WORDS_OR_ELEMENTS(words, elements) elements
#define PACK(element, count)                                                                        \
  union {                                                                                           \
    __typeof__(__builtin_choose_expr(count == 1, (BITS(element, 2))0, (BITS(element, count))0)) at; \
    BITS(element, count) bits;                                                                      \
  }
#define BITS_OF(pack) __builtin_choose_expr(sizeof(pack) == sizeof((pack).bits), (pack).bits, (pack).at[0])
#else
// Narrow elements move best as words.
#define WORDS_OR_ELEMENTS(words, elements) words
#define PACK(element, count)           \
  union {                              \
    BITS(element, count) bits;         \
    PACK_ELEMENTS(element##_t, count); \
  }
#define BITS_OF(pack) (pack).bits
#endif

// Declares a type's BITS, given the words that hold 1, 2, 4, 8 and 16 of its elements.
#define DEFINE_BITS(bits, element, one, two, four, eight, sixteen) \
  typedef WORDS_OR_ELEMENTS(one, element) bits##1;                 \
  typedef WORDS_OR_ELEMENTS(two, element##2) bits##2;              \
  typedef WORDS_OR_ELEMENTS(four, element##4) bits##4;             \
  typedef WORDS_OR_ELEMENTS(eight, element##8) bits##8;            \
  typedef WORDS_OR_ELEMENTS(sixteen, element##16) bits##16
