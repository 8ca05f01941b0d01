// The buffers of all of a chain's calls. A buffer's address holds for one launch only, so each is an argument. Their
// names end in digits of base 4, and they come in blocks of 16.
//
// @param HAS_MANY_BUFFERS  whether the kernel takes 256, and not 32

#include "arch/wave.cl"

#define FOUR_BUFFERS(EACH, name, first) \
  EACH(name##0, first) EACH(name##1, first + 1) EACH(name##2, first + 2) EACH(name##3, first + 3)
#define BUFFERS_OF_BLOCK(EACH, name) \
  FOUR_BUFFERS(EACH, name##0, 0)     \
  FOUR_BUFFERS(EACH, name##1, 4) FOUR_BUFFERS(EACH, name##2, 8) FOUR_BUFFERS(EACH, name##3, 12)

#if HAS_MANY_BUFFERS
#define BLOCKS 16
#define FOUR_BLOCKS(EACH, name, first) \
  EACH(name##0, first) EACH(name##1, first + 1) EACH(name##2, first + 2) EACH(name##3, first + 3)
#define EACH_BLOCK(EACH)        \
  FOUR_BLOCKS(EACH, buffer0, 0) \
  FOUR_BLOCKS(EACH, buffer1, 4) FOUR_BLOCKS(EACH, buffer2, 8) FOUR_BLOCKS(EACH, buffer3, 12)
#else
#define BLOCKS 2
#define EACH_BLOCK(EACH) EACH(buffer0, 0) EACH(buffer1, 1)
#endif

typedef global char* Buffer;

#define DECLARE_BUFFER(name, index) global char *name,
#define DECLARE_BLOCK(name, index) BUFFERS_OF_BLOCK(DECLARE_BUFFER, name)
#define BUFFER_PARAMETERS EACH_BLOCK(DECLARE_BLOCK)

// Arguments cannot be indexed, so the waves share the work of listing them in local memory.
#define LIST_BUFFER(name, index) listed[index] = name;
#define LIST_BLOCK(name, index) \
  case index: BUFFERS_OF_BLOCK(LIST_BUFFER, name) break;
#define LIST_BUFFERS(buffers)                                                                                \
  NO_UNROLL for (int block = wave_index(); block < BLOCKS && lane() == 0; block += GROUP_SIZE / WAVE_SIZE) { \
    local Buffer* const listed = (buffers) + block * 16;                                                     \
    switch (block) { EACH_BLOCK(LIST_BLOCK) }                                                                \
  }

INLINE global void* tensor_at(const local Buffer* buffers, ulong where) {
  return buffers[where >> 56] + (where & ((1ul << 56) - 1));
}
