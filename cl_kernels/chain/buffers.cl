// The buffers of all of a chain's calls. A buffer's address holds for one launch only, so each is an argument.
//
// @param HAS_MANY_BUFFERS  whether the kernel takes 256, and not 64

#include "arch/wave.cl"

// EACH(MACRO, name, index) for a run of buffers, whose names end in digits of base 4.
#define EACH_OF_4(EACH, name, first) \
  EACH(name##0, first) EACH(name##1, first + 1) EACH(name##2, first + 2) EACH(name##3, first + 3)
#define EACH_OF_16(EACH, name, first) \
  EACH_OF_4(EACH, name##0, first)     \
  EACH_OF_4(EACH, name##1, first + 4) EACH_OF_4(EACH, name##2, first + 8) EACH_OF_4(EACH, name##3, first + 12)
#define EACH_OF_64(EACH, name, first) \
  EACH_OF_16(EACH, name##0, first)    \
  EACH_OF_16(EACH, name##1, first + 16) EACH_OF_16(EACH, name##2, first + 32) EACH_OF_16(EACH, name##3, first + 48)

#if HAS_MANY_BUFFERS
#define BUFFERS 256
#define EACH_BUFFER(EACH)      \
  EACH_OF_64(EACH, buffer0, 0) \
  EACH_OF_64(EACH, buffer1, 64) EACH_OF_64(EACH, buffer2, 128) EACH_OF_64(EACH, buffer3, 192)
#else
#define BUFFERS 64
#define EACH_BUFFER(EACH) EACH_OF_64(EACH, buffer, 0)
#endif

#define AS_PARAMETER(name, index) global char *name,

// Arguments cannot be indexed, so the waves share the work of listing them in `buffers`.
#define LIST_BUFFER(name, index) \
  if (get_local_id(0) == (index) * (GROUP_SIZE / WAVE_SIZE) / BUFFERS * WAVE_SIZE) buffers[index] = name;

typedef global char* Buffer;

INLINE global void* tensor_at(const local Buffer* buffers, ulong where) {
  return buffers[where >> 56] + (where & ((1ul << 56) - 1));
}
