// Amends a stage of the source once it has landed, since the copy engine can only bring elements as they are, and zeros
// for the padding. The warps after the producers do that while earlier stages are being multiplied.
//
// @param AMENDERS  work-items that amend a stage
// @param TEAMS     of so many, which take the stages in turn. Each then hides the others' latencies

#include "arch/copies_nvidia.cl"
#include "arch/hopper_local.cl"
#include "common/pad_mode.cl"
#include "common/prologue.cl"
#include "hopper/rings.cl"

#define FIRST_AMENDER (GROUP_SIZE - TEAMS * AMENDERS)
#define VECTOR_ELEMENTS (16 / (int)sizeof(operand_t))
#define PIXEL_VECTORS (CHUNK / VECTOR_ELEMENTS)
#define IMAGE_LINE (COPY_BOX.x * COPY_BOX.z)  // pixels of one image and one height, which lie together
#define CHUNKS_ARE_WHOLE (SOURCE_CHANNELS / GROUPS % CHUNK == 0)

// What a stage is amended from.
typedef struct {
  const global operand_t* source;
#if HAS_PROLOGUE
  Prologue prologue;
#endif
} Amendments;

INLINE uint amender(void) { return get_local_id(0) - FIRST_AMENDER; }
INLINE void sync_amenders(void) { SYNC_ITEMS(AMENDERS); }

// Of the 16 bytes that are a pixel's `vector`-th, behind the swizzle.
INLINE uint vector_at(uint copy_at, uint pixel, uint vector) {
  return copy_at + swizzled((pixel * PIXEL_VECTORS + vector) * 16, PIXEL_VECTORS * 16);
}

INLINE bool meets_padding(Copy copy, const Sizes sizes) {
  const index4 last = copy.first + (copy.pixels - 1) * COPY_STEPS;
  return any(copy.first.xyz < 0) || any(last.xyz >= SOURCE_EXTENTS.xyz);
}

INLINE bool is_in_image(index4 at, const Sizes sizes) {
  return is_within(at.x, SOURCE_EXTENTS.x) & is_within(at.y, SOURCE_EXTENTS.y) & is_within(at.z, SOURCE_EXTENTS.z);
}

#if HAS_PAD_MODE
// Gives each pixel in the padding the channels that it repeats. Returns whether there was any.
INLINE bool repeat_padding(Tile tile, index4 step, uint stage_at, const global operand_t* source, const Sizes sizes) {
  bool found = false;
  NO_UNROLL for (int block = 0; block < SOURCE_BLOCKS; ++block) {
    const Copy copy = copy_of(tile, step, block, sizes);
    if (!meets_padding(copy, sizes)) continue;
    found = true;
    NO_UNROLL for (uint pixel = amender(); pixel < IMAGE_LINE * COPY_BOX.w * COPY_BOX.y; pixel += AMENDERS) {
      const index4 in_box = digits_of(pixel, COPY_BOX.xzwy).xwyz;
      index4 at = copy.first + in_box * COPY_STEPS;
      if (is_in_image(at, sizes) || any(in_box >= copy.pixels)) continue;
      at.x = padded_position(at.x, SOURCE_EXTENTS.x);
      at.y = padded_position(at.y, SOURCE_EXTENTS.y);
      at.z = padded_position(at.z, SOURCE_EXTENTS.z);
      const global operand_t* from = source + offset_of(at, COPY_STRIDES) + copy.channel;
      UNROLL for (int vector = 0; vector < PIXEL_VECTORS; ++vector) {
        if (!CHUNKS_ARE_WHOLE && copy.channel + vector * VECTOR_ELEMENTS >= SOURCE_CHANNELS) continue;
        local void* to = (local void*)(ulong)vector_at(stage_at + block * SOURCE_BLOCK_BYTES, pixel, vector);
        start_copy(0, to, from + vector * VECTOR_ELEMENTS, 16, true);
      }
    }
  }
  if (found) await_copies(0);
  return found;
}
#endif

#if HAS_PROLOGUE
// A work-item stays with one vector of channels, whose scales and shifts it keeps. The warps take a part at a time,
// which is one image of one copy, and share out its pixels in runs of at most 32. Beside wgmma, a scheduler
// gives them an instruction only every few clocks, so fewer instructions pay, and loading ahead does not.
//
// @param RUN_TURNS  vectors that a work-item changes in a run
#define PARTS (SOURCE_BLOCKS * COPY_BOX.w)
#define PART_PIXELS (IMAGE_LINE * COPY_BOX.y)
#define TURN_PIXELS (32 / PIXEL_VECTORS)  // that a warp changes at once
#define RUN_PIXELS (RUN_TURNS * TURN_PIXELS)

typedef struct {
  Copy copy;
  Affine affines[VECTOR_ELEMENTS];
  bool exists;
} Part;

INLINE Part open_part(Tile tile, index4 step, uint index, Prologue prologue, const Sizes sizes) {
  Part part = {copy_of(tile, step, index / COPY_BOX.w, sizes)};
  const index_t image = index % COPY_BOX.w, channel = part.copy.channel + lane() % PIXEL_VECTORS * VECTOR_ELEMENTS;
  part.exists = image < part.copy.pixels.w && channel < SOURCE_CHANNELS;
  load_affines(part.affines, VECTOR_ELEMENTS, prologue, part.exists ? part.copy.first.w + image : 0,
               part.exists ? channel : 0);
  return part;
}

// Gaps stay zeros. So does a box's overhang, which in bwd-weights meets zeros of dy and must not become infinite.
INLINE bool is_changed(Copy copy, uint part_pixel, const Sizes sizes) {
  const index4 in_box = digits_of(part_pixel, (index4)(COPY_BOX.xz, 1, 1)).xwyz;
  const bool is_read = (in_box.x < copy.pixels.x) & (in_box.y < copy.pixels.y) & (in_box.z < copy.pixels.z);
  return is_read & (HAS_PAD_MODE || is_in_image(copy.first + in_box * COPY_STEPS, sizes));
}

// Each lane looks at one of the run's pixels for all.
INLINE void change_run(const Part* part, uint index, uint stage_at, uint first, const Sizes sizes) {
  const uint changed = lanes_with(is_changed(part->copy, first + lane(), sizes));
  const uint own_changed = part->exists ? changed >> lane() / PIXEL_VECTORS : 0;
  uint places[RUN_TURNS];
  uint4 vectors[RUN_TURNS];
  UNROLL for (int turn = 0; turn < RUN_TURNS; ++turn) {
    const uint own = first + turn * TURN_PIXELS + lane() / PIXEL_VECTORS;
    const uint pixel = own + own / IMAGE_LINE * IMAGE_LINE * (COPY_BOX.w - 1) + index % COPY_BOX.w * IMAGE_LINE;
    places[turn] = vector_at(stage_at + index / COPY_BOX.w * SOURCE_BLOCK_BYTES, pixel, lane() % PIXEL_VECTORS);
    if (COPY_BOX.w == 1 && turn >= 2) places[turn] = places[turn - 2] + 1024;  // two turns are the swizzle's period
    vectors[turn] = load_vector_if(own_changed & 1 << turn * TURN_PIXELS, places[turn]);
  }
  UNROLL for (int turn = 0; turn < RUN_TURNS; ++turn) {
    CHANGE_INPUTS(vectors[turn], 8, part->affines, true);
    store_vector_if(own_changed & 1 << turn * TURN_PIXELS, vectors[turn], places[turn]);
  }
}

INLINE void change_part(const Part* part, uint index, uint stage_at, const Sizes sizes) {
  const uint first = (warp() - FIRST_AMENDER / 32) % (AMENDERS / 32) * RUN_PIXELS;
  NO_UNROLL for (uint pixel = first; pixel < PART_PIXELS; pixel += AMENDERS / 32 * RUN_PIXELS) {
    change_run(part, index, stage_at, pixel, sizes);
  }
}
#endif

// Waits for the stage to be full, and amends it.
INLINE void amend_stage(Tile tile, index4 step, uint stage_at, uint full, uint parity, Amendments from,
                        const Sizes sizes) {
#if HAS_PROLOGUE
  Part part = open_part(tile, step, 0, from.prologue, sizes);
  await_parity(full, parity);
#if HAS_PAD_MODE
  if (repeat_padding(tile, step, stage_at, from.source, sizes)) sync_amenders();
#endif
  NO_UNROLL for (uint index = 0; index < PARTS; ++index) {
    if (index > 0) part = open_part(tile, step, index, from.prologue, sizes);
    change_part(&part, index, stage_at, sizes);
  }
#else
  await_parity(full, parity);
  repeat_padding(tile, step, stage_at, from.source, sizes);
#endif
  fence_for_copies();
  sync_warp();
}

// Behind the other barriers, each stage of the source has one that completes when it is amended.
INLINE uint amended_barrier(Ring source) { return source.first_barrier + 8 * (BARRIERS + source.stage); }

INLINE void amend_source(Ring ring, Amendments amendments, const Sizes sizes) {
  const uint team = TEAMS == 1 ? 0 : (warp() - FIRST_AMENDER / 32) / (AMENDERS / 32);
  FOR_EACH_TILE(index) {
    const Tile tile = open_tile(index, sizes);
    FOR_EACH_STEP(step, tile) {
      if (ring.stage % TEAMS == team) {
        amend_stage(tile, step.digits, stage_at(ring), full_barrier(ring), ring.parity, amendments, sizes);
        if (lane() == 0) arrive(amended_barrier(ring));
      }
      turn(&ring);
    }
  }
}
