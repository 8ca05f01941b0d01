// Several calls in one launch. A tile waits until all tiles of the calls before it are done. Those have been drawn by
// groups that are running, so it does not matter how many groups are resident. Where two fit a compute unit, one can
// get ready while the other works.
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

typedef struct {
  Piece piece;
  Buffer buffers[BLOCKS * 16];
  uint ends[MOST_PIECES];
  uint tile, piece_index;
  int is_chosen;  // to clear the counters, or to add up a tile's splits
} Agenda;

INLINE const global Piece* pieces_of(const global uint* table) { return (const global Piece*)(table + MOST_PIECES); }

// For one work-item.
INLINE void take_turn(local Agenda* agenda, const global uint* table, uint tile, const Sizes sizes) {
  uint index = agenda->piece_index;
  while (index + 1 < PIECES && tile >= agenda->ends[index]) ++index;
  agenda->tile = tile;
  agenda->piece_index = index;
  const global uint4* from = (const global uint4*)(pieces_of(table) + index);
#pragma unroll 16
  for (int i = 0; i < PIECE_BYTES / 16; ++i) ((local uint4*)&agenda->piece)[i] = from[i];
}

// `count` lines, shared among `takers` groups of which this is the `taker`-th.
INLINE void fetch_lines(const global void* first, uint count, uint taker, uint takers) {
  NO_UNROLL for (uint line = get_local_id(0) * takers + taker; line < count; line += GROUP_SIZE * takers) {
    fetch_ahead((const global char*)first + (ulong)line * LINE_BYTES);
  }
}

#define TENSOR(slot) tensor_at(agenda->buffers, piece->tensors[slot])

// Gives the next tile to work-item 0.
INLINE uint work_on_tile(local Bench* bench, local Agenda* agenda, global Counters* counters, global float4* partials) {
  const bool speaks = get_local_id(0) == 0;  // for the group
  const local Piece* piece = &agenda->piece;
  const Tile tile = find_tile(piece, agenda->tile - piece->first_tile);
  make_lists(bench, piece, tile);
  fetch_lines(TENSOR(NEXT_FACTOR), piece->next_factor_lines, tile.index, piece->tiles);
  if (speaks) await_tiles(counters, piece->tiles_before_constants, agenda->tile);
  barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);

  Copies copies = {0};
  Pipeline pipeline = open_pipeline(&copies, bench, piece, tile, TENSOR(SOURCE), TENSOR(FACTOR));
  if (piece->is_direct) stage_whole_factor(bench, piece, tile, TENSOR(FACTOR));
  list_channels(bench, piece, tile, TENSOR(SCALES), TENSOR(BIAS), TENSOR(SLOPES));
  const Quads quads = find_quads(piece);
  const Storer storer = open_storer(piece, tile, TENSOR(RESULT), TENSOR(RESIDUAL));
  if (speaks) await_tiles(counters, piece->awaited_tiles, agenda->tile);
  barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);

  fill_pipeline(&copies, bench, &pipeline);
  if (piece->is_direct) sum_directly(bench, piece, tile, quads, pipeline.source.tensor);
  run_pipeline(&copies, bench, piece, tile, &pipeline);
  // To draw any earlier would take tiles from groups that are idle.
  const uint next = speaks ? draw(counters) : 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  Storer last = storer;
  if (storer.splits > 1) {
    const uint first_split = agenda->tile - piece->awaited_tiles - tile.split;  // counted within the call
    partials += first_split * partial_quads(piece);
    store_partials(bench, piece, tile, quads, storer, partials);
    barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
    if (speaks) agenda->is_chosen = arrives_last(&counters->arrived[first_split], storer.splits);
    barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
    if (!agenda->is_chosen) return next;
    add_up_partials(bench, piece, tile, quads, storer, partials);
    last.shares = 1;
  }
  store_tile(bench, tile, quads, last);
  return next;
}

KERNEL chain(BUFFER(uint, workspace), ulong ticket, const global uint* table, BUFFER_PARAMETERS const Sizes sizes) {
  local struct {
    Bench bench;
    Agenda agenda;
  } memory[1];
  // NVIDIA's compiler would ask the hardware for this address again and again, if it knew that the index is 0.
  local Bench* const bench = &memory[TILES == 0].bench;
  local Agenda* const agenda = &memory[TILES == 0].agenda;
  global Counters* const counters = (global Counters*)(workspace + workspace_offset);
  const int item = get_local_id(0);

  const bool is_first = item == 0 && claim(counters, ticket);
  const uint end = item < PIECES ? table[item] : 0;
  fetch_lines(pieces_of(table), CEIL_DIV(PIECES * PIECE_BYTES, LINE_BYTES), get_group_id(0), get_num_groups(0));
  LIST_BUFFERS(agenda->buffers)
  if (item < PIECES) agenda->ends[item] = end;
  if (item == 0) agenda->is_chosen = is_first, agenda->piece_index = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (agenda->is_chosen) clear(counters);
  barrier(CLK_GLOBAL_MEM_FENCE);
  uint next = 0;
  if (item == 0) {
    if (is_first) leave_mark(&counters->cleared, ticket);
    if (!is_first) await_clearing(counters, ticket);
    next = draw(counters);
  }

  for (;;) {
    if (item == 0) take_turn(agenda, table, next, sizes);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (agenda->tile >= TILES) return;
    next = work_on_tile(bench, agenda, counters, (global float4*)(counters + 1));
    barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
    if (item == GROUP_SIZE - 1) count_up(&counters->done);
  }
}
