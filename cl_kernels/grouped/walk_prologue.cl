// Applies the prologue to the lines of a walk, while they are still packed.

#include "grouped/walk.cl"

// For a walk that has work.
INLINE void load_walk_affines(Walk* walk, Prologue prologue) {
  UNROLL for (int layer = 0; layer < LAYERS; ++layer) {
    const index_t channel = walk->channel / GROUP_RESULTS * GROUP_SOURCES + layer / TAPS_D;
    load_vector_affines(walk->affines[layer], SOURCE_PACK, CHANNELS > 1, prologue, walk->image, channel);
    UNROLL for (int i = 1; i < IMAGES; ++i) walk->affines[layer][i] = load_affine(prologue, walk->image + i, channel);
  }
}

INLINE void change_lines(PackedLines* lines, const Walk* walk) {
  UNROLL for (int i = 0; i < LAYERS * LINES * PACKS; ++i) {
    const int layer = i / (LINES * PACKS), line = i / PACKS % LINES, pack = i % PACKS;
    CHANGE_INPUTS(lines->packs[layer][line][pack], SOURCE_PACK, walk->affines[layer],
                  (lines->inside[layer][line] & (ColumnMask)1 << pack) != 0);
  }
}
