#pragma once

#include "algorithms/common/id_codec.hpp"

namespace clconv::core::hopper {

/// The pixels that one copy moves.
struct Box {
  int w = 1, h = 1, d = 1, n = 1;

  /// Those of equal height, which lie together in local memory.
  int line() const { return w * d * n; }
  int pixels() const { return line() * h; }
};

struct Config {
  int column_parts = 1, row_parts = 1;  // the grid of warpgroups
  Box box{};                            // a part's rows; in bwd-weights, a step's terms
  int chunk = 64;                       // the source's channels in one copy
  bool halo = false;                    // one copy of the source serves several taps of the height
  int blocks = 1;                       // of bwd-weights without a halo: the copies that make a part's rows
  int splits = 1;
  bool joins = false;          // the splits, in the same launch
  bool wide_halo = false;      // which serves the taps of the width too
  bool amends_widely = false;  // four warps amend the source, and not two
  int teams = 1;               // of those warps, which take the stages in turn
  int gatherers = 0;           // warps that read a planar source, where the copy engine does not
  int run_rows = 0;            // of the runs in which the copy engine stores a planar result
  bool stores_pairs = false;   // of two phases, which alternate in a planar result
  bool spaced_halo = false;    // in bwd-weights: the box's lines lie a dilation apart
  bool doubled = false;        // up to 32 columns fill the instruction twice, for two neighbours in width
  bool resident = false;       // the factor stays in local memory from one tile to the next
  bool spreads = false;        // the joining, over all splits

  int warpgroups() const { return column_parts * row_parts; }
  int halves() const { return doubled ? 2 : 1; }
  int stored_splits() const { return joins ? 1 : splits; }
};

inline void spell(IdCodec& id, Config& config) {
  Box& box = config.box;
  id.numbers("g#x#", {&config.column_parts, &config.row_parts});
  id.numbers("-b#x#x#x#-c#", {&box.n, &box.d, &box.h, &box.w, &config.chunk});
  id.flag("-halo", config.halo);
  if (!config.halo) id.unless_one("-blocks#", config.blocks);
  if (config.halo) id.flag("-wide", config.wide_halo);
  if (config.halo) id.flag("-spaced", config.spaced_halo);
  id.flag("-doubled", config.doubled);
  id.flag("-resident", config.resident);
  id.flag("-amend4", config.amends_widely);
  id.unless_one("-teams#", config.teams);
  id.optional("-gather#", config.gatherers > 0, {&config.gatherers});
  id.optional("-runs#", config.run_rows > 0, {&config.run_rows});
  id.flag("-pairs", config.stores_pairs);
  id.unless_one("-split#", config.splits);
  id.flag("-join", config.joins);
  if (config.joins) id.flag("-spread", config.spreads);
}

}  // namespace clconv::core::hopper
