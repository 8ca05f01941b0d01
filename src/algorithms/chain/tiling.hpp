// How a layer is cut into tiles.
#pragma once

#include "algorithms/chain/layer.hpp"
#include "algorithms/chain/program.hpp"
#include "algorithms/common/id_codec.hpp"

namespace clconv::core::chain {

struct Tiling {
  bool is_direct = false;  // its columns run across groups, and work-items sum straight from the source
  int m = kPart, n = kPart, k = 1;
  int shares = 1;  // sets of waves that share a tile's terms
  int splits = 1;  // work-groups that do

  int waves() const { return m / kPart * (n / kPart) * shares; }
};

void spell(IdCodec& id, Tiling& tiling);

/// A layer with a tiling.
struct TiledLayer {
  const Layer& layer;
  Tiling tiling;

  /// A tile stays within a band of the result's channels.
  int64_t bands() const { return tiling.is_direct ? 1 : layer.groups; }
  int64_t band_channels() const { return layer.columns * layer.groups / bands(); }
  int64_t tiles(const Piece& phase) const;
  int64_t tiles() const;

  /// The most terms that a split takes, and as many as fill its last stage.
  int64_t split_terms(int64_t terms) const;
  int64_t listed_terms() const;

  /// The terms of one copy of an operand.
  int vector(const Access& access) const;
  bool result_has_quads() const { return layer.result_has_quads && band_channels() % kQuad == 0; }

  int line_bytes() const { return tiling.k * layer.operand_bytes; }
  int sums_pitch() const;
  int64_t partial_bytes() const;

  /// `most_terms` is the longest sum that one wave may take.
  Obstacle obstacle(const Room& room, int64_t most_terms) const;

  /// With all but their tensors and their place in a chain.
  std::vector<Piece> pieces(const Room& room) const;
};

}  // namespace clconv::core::chain
