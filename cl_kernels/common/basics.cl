// The macros, index types and sizes that every program starts with.
//
// A parameter that changes with the batch or image size is a member of `sizes`, every kernel's last argument, so
// functions pass that along.
//
// @param GROUP_SIZE      work-items in a work-group
// @param INDEX_TYPE      int, or long where an offset could pass 32 bits
// @param SIZE_MEMBERS    the sizes that each launch brings
// @param SIZE_ATTRIBUTE  how the compiler is told of GROUP_SIZE
// @param HAS_ATTRIBUTE   whether there is a KERNEL_ATTRIBUTE
// @param HAS_PARTS       whether a launch may be enqueued in parts

#include "arch/amd_barrier.cl"
#if HAS_PARTS
#include "common/parts.cl"
#endif

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")
#define CEIL_DIV(value, divisor) (((value) + (divisor) - 1) / (divisor))
#define ROUND_UP(value, multiple) (CEIL_DIV(value, multiple) * (multiple))
#define MIN(a, b) ((a) < (b) ? (a) : (b))

#if HAS_ATTRIBUTE
// @param KERNEL_ATTRIBUTE  an attribute of the kernel, for a vendor's compiler
#define KERNEL kernel __attribute__((SIZE_ATTRIBUTE(GROUP_SIZE, 1, 1), KERNEL_ATTRIBUTE)) void
#else
#define KERNEL kernel __attribute__((SIZE_ATTRIBUTE(GROUP_SIZE, 1, 1))) void
#endif

typedef INDEX_TYPE index_t;
typedef JOIN(INDEX_TYPE, 4) index4;
typedef JOIN(u, INDEX_TYPE) unsigned_index_t;

typedef struct {
  long SIZE_MEMBERS;
} Sizes;

#define SIZE(member) ((index_t)sizes.member)

// The two kernel parameters of a tensor: its buffer, and the elements before it there.
#define BUFFER(type, name) global type *name, long name##_offset

// pointer + elements, in a form that keeps NVIDIA's compiler from undoing the pointer's own sum at every use.
#define ADVANCE(type, pointer, elements) \
  ((global type*)((global char*)(pointer) + (long)(elements) * (long)sizeof(type)))

// Intel's compiler forgets the UNROLL of every loop up to the first call of a static function.
#ifdef cl_intel_subgroups
#define INLINE __attribute__((always_inline))
#else
#define INLINE static inline __attribute__((always_inline))
#endif

// Oclgrind's passes for Mesa's too, and so checks what is done for it.
#if defined(__SPIR64__) && !defined(cl_intel_subgroups)
#define COMPILER_IS_MESA
#endif

INLINE index_t offset_of(index4 position, index4 strides) {
  return position.x * strides.x + position.y * strides.y + position.z * strides.z + position.w * strides.w;
}

INLINE bool is_within(index_t position, index_t extent) {
  return (unsigned_index_t)position < (unsigned_index_t)extent;
}

// Removes and returns the fastest digit of a mixed-radix index.
INLINE index_t take_digit(index_t* index, index_t extent) {
  const index_t rest = (unsigned_index_t)*index / (unsigned_index_t)extent;
  const index_t digit = *index - rest * extent;
  *index = rest;
  return digit;
}

INLINE index4 digits_of(index_t index, index4 extents) {
  index4 digits;
  digits.x = take_digit(&index, extents.x);
  digits.y = take_digit(&index, extents.y);
  digits.z = take_digit(&index, extents.z);
  digits.w = index;
  return digits;
}
