#include "algorithms/chain/table.hpp"

#include <bit>

namespace clconv::core::chain {
namespace {

constexpr int kBufferShift = 56;

uint64_t address_of(const BoundLink& bound, size_t slot) {
  const auto& [buffer, byte] = bound.tensors.at(static_cast<size_t>(bound.link->layer.roles.at(slot)));
  return uint64_t{buffer} << kBufferShift | static_cast<uint64_t>(byte);
}

void bind(Piece& piece, const BoundLink& bound) {
  for (size_t slot = 0; slot < Piece::kNextFactor; ++slot) piece.tensors.at(slot) = address_of(bound, slot);
  piece.epilogue.alpha = bound.alpha;
  piece.epilogue.beta = bound.beta;
}

/// The next call's filters travel to the cache while this one runs.
void fetch_ahead(Piece& piece, const BoundLink& next) {
  piece.tensors[Piece::kNextFactor] = address_of(next, Piece::kFactor);
  piece.next_factor_lines = static_cast<uint32_t>(ceil_div(next.link->layer.filter_bytes, kLineBytes));
}

}  // namespace

std::vector<uint32_t> table_of(std::span<const BoundLink> links, const Room& room) {
  std::vector<uint32_t> table(static_cast<size_t>(room.most_pieces));
  size_t pieces = 0;
  uint32_t tiles = 0;
  std::vector<uint32_t> tiles_before;  // each call
  for (size_t index = 0; index < links.size(); ++index) {
    const uint32_t awaited = tiles;
    tiles_before.push_back(awaited);
    for (Piece piece : links[index].link->pieces) {
      bind(piece, links[index]);
      if (tiles == awaited && index + 1 < links.size()) fetch_ahead(piece, links[index + 1]);
      piece.awaited_tiles = awaited;
      piece.tiles_before_constants = tiles_before.at(links[index].calls_before_constants);
      piece.first_tile = tiles;
      table.at(pieces++) = tiles += piece.tiles;
      const auto words = std::bit_cast<std::array<uint32_t, sizeof piece / sizeof(uint32_t)>>(piece);
      table.insert(table.end(), words.begin(), words.end());
    }
  }
  return table;
}

}  // namespace clconv::core::chain
