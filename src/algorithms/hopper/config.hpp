#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace clconv::core::hopper {

/// The pixels that one copy moves.
struct Box {
  int w = 1, h = 1, d = 1, n = 1;

  /// Those of equal height, which lie together in local memory.
  int line() const { return w * d * n; }
  int pixels() const { return line() * h; }
};

/// Reads "g<column parts>x<row parts>-b<n>x<d>x<h>x<w>-c<chunk>[-halo | -blocks<n>][-split<n>]".
struct Config {
  int column_parts = 1, row_parts = 1;  // the grid of warpgroups
  Box box;                              // a part's rows; in bwd-weights, a step's terms
  int chunk = 64;                       // the source's channels in one copy
  bool halo = false;                    // one copy of the source serves several taps of the height
  int blocks = 1;                       // of bwd-weights without a halo: the copies that make a part's rows
  int splits = 1;

  int warpgroups() const { return column_parts * row_parts; }
};

std::string text_of(const Config& config);
Config parse_config(std::string_view text);

}  // namespace clconv::core::hopper
