// Several calls in one launch. Work-groups draw tiles from one counter, in order, and a tile waits until all tiles of
// the calls before it are done. Those have been drawn by groups that are running, so it does not matter how many groups
// are resident.
//
// The table has the end of each piece's tiles, and then the pieces.
//
// @param MOST_PIECES  that a table has room for
// @param PIECES       of this chain
// @param TILES        of all its pieces

#include "arch/counters.cl"
#include "chain/buffers.cl"
#include "chain/store.cl"
#include "chain/sums.cl"

// The counters, which start at 0. Each of the first two has a line of the cache to itself.
#define LINE_BYTES 128
#define DRAWN 0
#define DONE (LINE_BYTES / 4)
#define ARRIVED (2 * LINE_BYTES / 4)  // for each tile of a split sum

#define PIECE_WORDS (PIECE_BYTES / 4)
#define LOOKS_BETWEEN_DOUBTS 4096

typedef struct {
  uint tile, piece;
} Turn;

// Pieces and turns come in pairs, so that the next one arrives while this one is in use.
typedef struct {
  Piece pieces[2];
  Turn turns[2];
  Buffer buffers[BUFFERS];
  uint ends[MOST_PIECES];
  int is_last_split;
} Agenda;

INLINE Turn turn_of(const local Agenda* agenda, uint tile, uint piece, const Sizes sizes) {
  while (piece + 1 < PIECES && tile >= agenda->ends[piece]) ++piece;
  const Turn turn = {tile, piece};
  return turn;
}

INLINE uint read_piece_word(const global uint* table, Turn turn) {
  return get_local_id(0) < PIECE_WORDS ? table[MOST_PIECES + turn.piece * PIECE_WORDS + get_local_id(0)] : 0;
}

INLINE void leave_piece_word(local Piece* piece, uint word) {
  if (get_local_id(0) < PIECE_WORDS) ((local uint*)piece)[get_local_id(0)] = word;
}

// `count` lines, shared among `takers` groups of which this is the `taker`-th.
INLINE void fetch_lines(const global char* first, uint count, uint taker, uint takers) {
  NO_UNROLL for (uint line = get_local_id(0) * takers + taker; line < count; line += GROUP_SIZE * takers) {
    fetch_ahead(first + (ulong)line * LINE_BYTES);
  }
}

// If another run that wrongly shares the workspace has cleared the counters, this gives up. The device must not hang.
INLINE void await_tiles(global uint* counters, uint count, uint own_tile) {
  for (uint looks = 1; look_at(counters + DONE) < count; ++looks) {
    if (looks % LOOKS_BETWEEN_DOUBTS == 0 && look_at(counters + DRAWN) <= own_tile) return;
  }
}

// Whether all other splits of the tile have stored their partial sums. The last leaves the counter at 0.
INLINE bool arrives_last(global uint* counter, uint splits) {
  const bool is_last = count_and_look(counter) == splits - 1;
  if (is_last) atomic_xchg(counter, 0);
  return is_last;
}

KERNEL chain(BUFFER(uint, counters), BUFFER(float, partials), const global uint* table,
             EACH_BUFFER(AS_PARAMETER) const Sizes sizes) {
  local Bench bench;
  local Agenda agenda;
  local Buffer* const buffers = agenda.buffers;
  const int item = get_local_id(0);
  counters += counters_offset;

  uint drawn = item == 0 ? atomic_inc(counters + DRAWN) : 0;
  for (int piece = item; piece < PIECES; piece += GROUP_SIZE) agenda.ends[piece] = table[piece];
  fetch_lines((const global char*)(table + MOST_PIECES), CEIL_DIV(PIECES * PIECE_BYTES, LINE_BYTES), get_group_id(0),
              get_num_groups(0));
  EACH_BUFFER(LIST_BUFFER)
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item == 0) agenda.turns[0] = turn_of(&agenda, drawn, 0, sizes);
  barrier(CLK_LOCAL_MEM_FENCE);
  leave_piece_word(&agenda.pieces[0], read_piece_word(table, agenda.turns[0]));
  barrier(CLK_LOCAL_MEM_FENCE);

  Copies copies = {0};
  for (int now = 0; agenda.turns[now].tile < TILES; now ^= 1) {
    const Turn turn = agenda.turns[now];
    const local Piece* piece = &agenda.pieces[now];
    const Tile tile = find_tile(piece, turn.tile - piece->first_tile);
    make_lists(&bench, piece, tile);
    fetch_lines(tensor_at(buffers, piece->tensors[NEXT_FACTOR]), piece->next_factor_lines, tile.index, piece->tiles);
    const Pipeline pipeline = open_pipeline(&bench, piece, tile, tensor_at(buffers, piece->tensors[SOURCE]),
                                            tensor_at(buffers, piece->tensors[FACTOR]));
    barrier(CLK_LOCAL_MEM_FENCE);

    stage_ready_factor(&copies, &bench, pipeline, tile);
    if (item == 0) await_tiles(counters, piece->awaited_tiles, turn.tile);
    barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);

    // These two arrive while the tile is summed. To draw any earlier would take tiles from groups that are idle.
    if (item == 0) drawn = atomic_inc(counters + DRAWN);
    Reading reading = {0};
    if (item < tile.columns) {
      reading = read_channel(piece->epilogue, tensor_at(buffers, piece->tensors[SCALES]),
                             tensor_at(buffers, piece->tensors[BIAS]), tensor_at(buffers, piece->tensors[SLOPES]),
                             tile.first_channel + item);
    }
    sum_tile(&copies, &bench, piece, pipeline, tile);
    if (item < ROUND_UP(tile.columns, 4)) leave_channel(&bench, piece->epilogue, reading);
    if (item == 0) agenda.turns[now ^ 1] = turn_of(&agenda, drawn, turn.piece, sizes);
    barrier(CLK_LOCAL_MEM_FENCE);

    const uint next_word = read_piece_word(table, agenda.turns[now ^ 1]);
    const uint splits = piece->tile_radix.extents.x;
    const uint first_split = turn.tile - piece->awaited_tiles - tile.split;  // counted within the call
    global float4* tile_partials = (global float4*)(partials + partials_offset) + first_split * partial_quads(piece);
    if (splits > 1) {
      store_partials(&bench, piece, tile, tile_partials);
      barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
      if (item == 0) agenda.is_last_split = arrives_last(counters + ARRIVED + first_split, splits);
      barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
    }
    if (splits == 1 || agenda.is_last_split) {
      store_tile(&bench, piece, tile, tile_partials, tensor_at(buffers, piece->tensors[RESULT]),
                 tensor_at(buffers, piece->tensors[RESIDUAL]));
    }
    leave_piece_word(&agenda.pieces[now ^ 1], next_word);
    barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
    if (item == GROUP_SIZE - 1) count_up(counters + DONE);
  }
}
