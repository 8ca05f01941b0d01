// Tensor maps, which tell the copy engine about a tensor and its boxes. Every work-group builds its own in the
// workspace, so the host needs no CUDA call.

#include "arch/hopper_barriers.cl"
#include "arch/hopper_local.cl"
#include "arch/hopper_target.cl"
#include "arch/nvidia_shuffle.cl"
#include "common/operands.cl"

#define MAP_BYTES 128

// A load rounds to TF32, and leaves the others as they are.
typedef enum { ANY_16_BITS, F32, TF32 } MapElement;
#define OPERAND_ELEMENT (sizeof(operand_t) == 2 ? ANY_16_BITS : TF32)

typedef struct {
  const global void* data;
  index_t channels;         // the contiguous dimension
  index4 extents, strides;  // of the other four, in elements
  int box_bytes;            // of channels. If it is 32, 64 or 128, it is also the swizzle
  index4 box, steps;        // how many positions a box takes, and how far apart
  bool is_unswizzled;
} MapShape;

#define REPLACE(field, bits) SM90A "tensormap.replace.tile." field ".shared::cta.b1024.b" #bits " [%0], "
#define SET_FIELD(field, value) asm volatile(REPLACE(field, 32) value ";" ::"r"(draft) : "memory")
#define SET_AXIS(field, axis, value) \
  asm volatile(REPLACE(field, 32) #axis ", %1;" ::"r"(draft), "r"((int)(value)) : "memory")
#define SET_AXES(field, first, others) \
  SET_AXIS(field, 0, first);           \
  SET_AXIS(field, 1, (others).x);      \
  SET_AXIS(field, 2, (others).z);      \
  SET_AXIS(field, 3, (others).w);      \
  SET_AXIS(field, 4, (others).y)
#define SET_STRIDE(axis, elements) \
  asm volatile(REPLACE("global_stride", 64) #axis ", %1;" ::"r"(draft), "l"((ulong)(elements) * bytes) : "memory")

// Writes a map in local memory, over zeros.
INLINE void draft_map(uint draft, MapShape shape, MapElement element) {
  const int bytes = element == ANY_16_BITS ? 2 : 4;
  UNROLL for (int i = 0; i < MAP_BYTES; i += 16) {
    asm volatile("st.shared.v4.b32 [%0], {0, 0, 0, 0};" ::"r"(draft + i) : "memory");
  }
  asm volatile(REPLACE("global_address", 64) "%1;" ::"r"(draft), "l"(shape.data) : "memory");
  SET_FIELD("rank", "4");  // one less than the dimensions
  if (element == ANY_16_BITS) SET_FIELD("elemtype", "1");
  if (element == F32) SET_FIELD("elemtype", "7");
  if (element == TF32) SET_FIELD("elemtype", "11");
  if (shape.box_bytes == 32) SET_FIELD("swizzle_mode", "1");
  if (shape.box_bytes == 64) SET_FIELD("swizzle_mode", "2");
  if (shape.box_bytes == 128 && !shape.is_unswizzled) SET_FIELD("swizzle_mode", "3");
  SET_AXES("global_dim", shape.channels, max(shape.extents, (index_t)1));
  SET_AXES("box_dim", shape.box_bytes / bytes, shape.box * shape.steps);
  SET_AXES("element_stride", 1, shape.steps);
  SET_STRIDE(0, shape.strides.x);
  SET_STRIDE(1, shape.strides.z);
  SET_STRIDE(2, shape.strides.w);
  SET_STRIDE(3, shape.strides.y);
}

// A range of maps in the workspace, and room for their drafts in local memory.
typedef struct {
  global uchar* at;
  uint drafts;
  uint filler;  // see docs/kernels.md on padding
} Maps;

INLINE Maps maps_from(Maps maps, int first) {
  const Maps later = {maps.at + first * MAP_BYTES, maps.drafts + first * MAP_BYTES};
  return later;
}

INLINE const global uchar* map_at(Maps maps, int index) { return maps_from(maps, index).at; }

INLINE uint own_word_of(const global uchar* map) {
  uint word;
  asm volatile("ld.relaxed.gpu.global.u32 %0, [%1];" : "=r"(word) : "l"(map + 4 * lane()) : "memory");
  return word;
}

// A warp builds up to 8 maps for itself, and after a barrier for its work-group. Lane i gives the shape of map i. One
// that an earlier call has left in its place is not written again, which saves a round trip to the cache.
INLINE void build_maps(Maps maps, int count, MapShape shape, MapElement element) {
  uint found[8];
  UNROLL for (int i = 0; i < count; ++i) found[i] = own_word_of(map_at(maps, i));
  if (lane() < count) draft_map(maps_from(maps, lane()).drafts, shape, element);
  sync_warp();
  bool differs = false;
  UNROLL for (int i = 0; i < count; ++i) differs |= found[i] != load_word(maps_from(maps, i).drafts + 4 * lane());
  if (lanes_with(differs) != 0) {
    UNROLL for (int i = 0; i < count; ++i) {
      asm volatile(
          "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%0], [%1], 128;" ::
              "l"(map_at(maps, i)),
          "r"(maps_from(maps, i).drafts)
          : "memory");
    }
  }
  UNROLL for (int i = 0; i < count; ++i) {
    asm volatile("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(map_at(maps, i)) : "memory");
    if (lane() == 0) asm volatile("prefetch.tensormap [%0];" ::"l"(map_at(maps, i)) : "memory");
  }
}
