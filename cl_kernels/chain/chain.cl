// Several calls in one launch. A tile waits until all tiles of the calls before it are done. Those have been drawn by
// groups that are running, so it does not matter how many groups are resident.
//
// The table has the end of each piece's tiles, and then the pieces.
//
// @param MOST_PIECES  that a table has room for
// @param PIECES       of this chain
// @param TILES        of all its pieces

#include "chain/buffers.cl"
#include "chain/direct.cl"
#include "chain/pipeline.cl"
#include "chain/store.cl"
#include "chain/turns.cl"

#define PIECE_WORDS (PIECE_BYTES / 4)

typedef struct {
  Piece pieces[2];  // the next arrives while this one is in use
  Buffer buffers[BLOCKS * 16];
  uint next_tile, next_piece;
  int is_chosen;  // to clear the counters, or to add up a tile's splits
} Agenda;

// The last work-item speaks for its group, since its wave has the least to do.
INLINE bool speaks(void) { return get_local_id(0) == GROUP_SIZE - 1; }

// Work-item i knows the first tile of piece i, and the end of its tiles.
INLINE void find_next_piece(local Agenda* agenda, uint2 own_tiles) {
  if (agenda->next_tile >= own_tiles.x && agenda->next_tile < own_tiles.y) agenda->next_piece = get_local_id(0);
}

INLINE uint read_next_piece(const local Agenda* agenda, const global uint* pieces) {
  return pieces[agenda->next_piece * PIECE_WORDS + min((int)get_local_id(0), PIECE_WORDS - 1)];
}

INLINE void leave_word(local Piece* piece, uint word) {
  if (get_local_id(0) < PIECE_WORDS) ((local uint*)piece)[get_local_id(0)] = word;
}

// `count` lines, shared among `takers` groups of which this is the `taker`-th.
INLINE void fetch_lines(const global void* first, uint count, uint taker, uint takers) {
  NO_UNROLL for (uint line = get_local_id(0) * takers + taker; line < count; line += GROUP_SIZE * takers) {
    fetch_ahead((const global char*)first + (ulong)line * LINE_BYTES);
  }
}

// The first group to arrive clears the counters. Each then draws its first tile.
INLINE void begin(local Agenda* agenda, global Counters* counters, ulong ticket, bool is_first) {
  if (speaks()) agenda->is_chosen = is_first, agenda->next_piece = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (agenda->is_chosen) clear(counters);
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (speaks()) {
    if (is_first) leave_mark(&counters->cleared, ticket);
    if (!is_first) await_clearing(counters, ticket);
    agenda->next_tile = draw(counters);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

#define TENSOR(slot) tensor_at(agenda->buffers, piece->tensors[slot])

// Leaves the tile's sums in local memory, and the next tile's number in the agenda. All that does not depend on the
// call before is done ahead of the wait for it.
INLINE Storer sum_tile(local Bench* bench, local Agenda* agenda, const local Piece* piece, Tile tile, Quads quads,
                       global Counters* counters, uint2 own_tiles) {
  const uint number = piece->first_tile + tile.index;
  make_lists(bench, piece, tile);
  fetch_lines(TENSOR(NEXT_FACTOR), piece->next_factor_lines, tile.index, piece->tiles);
  if (speaks()) await_tiles(counters, piece->tiles_before_constants, number);
  barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);

  Copies copies = {0};
  Pipeline pipeline;
  if (piece->is_direct) {
    stage_whole_factor(bench, piece, tile, TENSOR(FACTOR));
  } else {
    open_pipeline(&copies, bench, piece, tile, &pipeline, TENSOR(SOURCE), TENSOR(FACTOR));
  }
  list_channels(bench, piece, tile, TENSOR(SCALES), TENSOR(BIAS), TENSOR(SLOPES));
  if (speaks()) await_tiles(counters, piece->awaited_tiles, number);
  barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);

  // To draw any earlier would take tiles from groups that are idle.
  const uint drawn = speaks() ? draw(counters) : 0;
  if (piece->is_direct) {
    sum_directly(bench, piece, tile, quads, TENSOR(SOURCE));
  } else {
    fill_pipeline(&copies, bench, &pipeline);
  }
  const Storer storer = open_storer(piece, tile, TENSOR(RESULT), TENSOR(RESIDUAL));
  const Part part = find_part(piece, tile);
  Sums sums = {0};
  run_pipeline(&copies, bench, piece, tile, part, &pipeline, sums);
  if (speaks()) agenda->next_tile = drawn;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (!part.is_idle) leave_sums(bench, part, sums);
  find_next_piece(agenda, own_tiles);
  return storer;
}

// Gives whether this is the last split of its tile to arrive, which has then added up all.
INLINE bool gather_splits(local Bench* bench, local Agenda* agenda, const local Piece* piece, Tile tile, Quads quads,
                          Storer storer, global Counters* counters) {
  const uint first_split = piece->first_tile - piece->awaited_tiles + tile.index - tile.split;  // within the call
  global float4* const partials = (global float4*)(counters + 1) + first_split * partial_quads(piece);
  store_partials(bench, piece, tile, quads, storer, partials);
  barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
  if (speaks()) agenda->is_chosen = arrives_last(&counters->arrived[first_split], storer.splits);
  barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
  if (agenda->is_chosen) add_up_partials(bench, piece, tile, quads, storer, partials);
  return agenda->is_chosen;
}

KERNEL chain(BUFFER(uint, workspace), ulong ticket, const global uint* table, BUFFER_PARAMETERS const Sizes sizes) {
  local struct {
    Bench bench;
    Agenda agenda;
  } memory[1] __attribute__((aligned(LINE_BYTES)));
  // NVIDIA's compiler would ask the hardware for this address again and again, if it knew that the index is 0.
  local Bench* const bench = &memory[TILES == 0].bench;
  local Agenda* const agenda = &memory[TILES == 0].agenda;
  global Counters* const counters = (global Counters*)(workspace + workspace_offset);
  const global uint* const pieces = table + MOST_PIECES;
  const int item = get_local_id(0);

  const bool is_first = speaks() && claim(counters, ticket);
  const uint2 own_tiles = item < PIECES ? (uint2)(item > 0 ? table[item - 1] : 0, table[item]) : 0;
  fetch_lines(pieces, CEIL_DIV(PIECES * PIECE_BYTES, LINE_BYTES), get_group_id(0), get_num_groups(0));
  LIST_BUFFERS(agenda->buffers)
  begin(agenda, counters, ticket, is_first);
  find_next_piece(agenda, own_tiles);
  barrier(CLK_LOCAL_MEM_FENCE);
  leave_word(&agenda->pieces[0], read_next_piece(agenda, pieces));
  barrier(CLK_LOCAL_MEM_FENCE);

  for (int now = 0; agenda->next_tile < TILES; now ^= 1) {
    const local Piece* piece = &agenda->pieces[now];
    const Tile tile = find_tile(piece, agenda->next_tile - piece->first_tile);
    const Quads quads = find_quads(piece);
    Storer storer = sum_tile(bench, agenda, piece, tile, quads, counters, own_tiles);
    barrier(CLK_LOCAL_MEM_FENCE);

    const uint next_word = read_next_piece(agenda, pieces);
    bool has_totals = true;
    if (storer.splits > 1) {
      has_totals = gather_splits(bench, agenda, piece, tile, quads, storer, counters);
      storer.shares = 1;
    }
    if (has_totals) store_tile(bench, tile, quads, storer);
    leave_word(&agenda->pieces[now ^ 1], next_word);
    barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
    if (speaks()) count_up(&counters->done);
  }
}
