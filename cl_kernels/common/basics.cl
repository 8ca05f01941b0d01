// What every program starts with.
//
// The host defines index_t as int, or as long where an offset could pass 32 bits. A define that changes with the batch
// or image size expands to a member of `sizes`, every kernel's last parameter, so functions pass that along.

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")
#define CEIL_DIV(value, divisor) (((value) + (divisor) - 1) / (divisor))
#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void

typedef JOIN(index_t, 4) index4;
typedef JOIN(u, index_t) unsigned_index_t;

typedef struct {
  long SIZE_MEMBERS;
} Sizes;

// The two kernel parameters of a tensor: its buffer, and the elements before it there.
#define BUFFER(type, name) global type *name, long name##_offset

// `count` neighbouring elements of a type from types/, which move in one aligned access through `bits`.
#define BITS(element, count) JOIN(element##_bits, count)
#define PACK(element, count)   \
  union {                      \
    BITS(element, count) bits; \
    element##_t at[count];     \
  }

// pointer + elements, in a form that keeps NVIDIA's compiler from undoing the pointer's own sum at every use.
#define ADVANCE(type, pointer, elements) \
  ((global type*)((global char*)(pointer) + (long)(elements) * (long)sizeof(type)))

// Intel's compiler forgets the UNROLL of every loop up to the first call of a static function. And where other
// compilers move narrow elements best as words, it would keep such a PACK in memory.
#ifdef cl_intel_subgroups
#define INLINE __attribute__((always_inline))
#define WORDS_OR_ELEMENTS(words, elements) elements
#else
#define INLINE static inline __attribute__((always_inline))
#define WORDS_OR_ELEMENTS(words, elements) words
#endif

INLINE index_t offset_of(index4 position, index4 strides) {
  return position.x * strides.x + position.y * strides.y + position.z * strides.z + position.w * strides.w;
}

// Removes and returns the fastest digit of a mixed-radix index.
INLINE index_t take_digit(index_t* index, index_t extent) {
  const index_t rest = (unsigned_index_t)*index / (unsigned_index_t)extent;
  const index_t digit = *index - rest * extent;
  *index = rest;
  return digit;
}
