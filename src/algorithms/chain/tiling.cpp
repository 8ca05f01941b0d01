#include "algorithms/chain/tiling.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace clconv::core::chain {
namespace {

constexpr int kSumBytes = 4;
constexpr int64_t kMostTiles = 1 << 20;

bool is_power_of_two(int value) { return std::has_single_bit(static_cast<unsigned>(value)); }
int bits_of(int power_of_two) { return std::countr_zero(static_cast<unsigned>(power_of_two)); }

Obstacle shape_obstacle(const Tiling& tiling, const Layer& layer, const Room& room) {
  const auto& [is_direct, m, n, k, shares, splits] = tiling;
  if (m > room.group_size || n > room.most_n)
    return concat("takes tiles of at most ", room.group_size, 'x', room.most_n);
  if (is_direct) {
    if (n >= kQuad && is_power_of_two(n) && (is_power_of_two(m) || !layer.result_goes_down)) return {};
    return "needs a power of two of at least 4 columns, and of rows too where those are contiguous";
  }
  if (!std::ranges::all_of(std::array{m, n, k, shares}, is_power_of_two) || std::min(m, n) < kPart) {
    return "needs powers of two, and tiles of at least 32x32";
  }
  if (shares > room.waves() || tiling.waves() > room.waves()) return concat("has only ", room.waves(), " waves");
  if (k > room.stage_bytes || k * layer.operand_bytes < shares * kStepBytes) return "needs a step for each share";
  return {};
}

/// Lines of less than a row of banks share one, and a swizzle.
Layout layout_of(int line_bytes) {
  return {line_bytes, bits_of(std::max(line_bytes, kLineBytes) / kVectorBytes),
          std::min(line_bytes, kLineBytes) - kVectorBytes};
}

Staging staging_of(const TiledLayer& tiled, const Access& access, int lines, const Room& room) {
  const int vector = tiled.vector(access), copies = tiled.tiling.k / vector;
  const int copy_bytes = vector * tiled.layer.operand_bytes;
  if ((vector > 1 || access.terms_are_near) && copies <= room.group_size) {
    return {bits_of(vector), 1, bits_of(copies), copy_bytes, tiled.line_bytes()};
  }
  return {bits_of(vector), 0, bits_of(lines), tiled.line_bytes(), copy_bytes};
}

}  // namespace

void spell(IdCodec& id, Tiling& tiling) {
  id.flag("direct-", tiling.is_direct);
  if (tiling.is_direct) return id.numbers("#x#", {&tiling.m, &tiling.n});
  id.numbers("tile-#x#x#", {&tiling.m, &tiling.n, &tiling.k});
  id.unless_one("-share#", tiling.shares);
  id.unless_one("-split#", tiling.splits);
}

int64_t TiledLayer::tiles(const Piece& phase) const {
  return bands() * ceil_div(phase.rows, tiling.m) * ceil_div(band_channels(), tiling.n) *
         std::max<int64_t>(ceil_div(phase.terms, split_terms(phase.terms)), 1);
}

int64_t TiledLayer::tiles() const {
  int64_t count = 0;
  for (const Piece& phase : layer.phases) count += tiles(phase);
  return count;
}

int64_t TiledLayer::split_terms(int64_t terms) const {
  return round_up(ceil_div(std::max<int64_t>(terms, 1), tiling.splits),
                  tiling.is_direct ? 1 : tiling.shares * kStepBytes / layer.operand_bytes);
}

int64_t TiledLayer::listed_terms() const {
  return round_up(split_terms(layer.terms), tiling.is_direct ? kTermsAtOnce : tiling.k);
}

int TiledLayer::vector(const Access& access) const {
  return access.has_vectors && !tiling.is_direct ? kVectorBytes / layer.operand_bytes : 1;
}

int TiledLayer::sums_pitch() const {
  if (layer.result_goes_down) return tiling.n | kQuad;
  return tiling.is_direct ? tiling.n : tiling.n + 2 * kQuad;
}

int64_t TiledLayer::partial_bytes() const { return tiling.splits > 1 ? tiles() * tiling.m * tiling.n * kSumBytes : 0; }

Obstacle TiledLayer::obstacle(const Room& room, int64_t most_terms) const {
  if (Obstacle obstacle = shape_obstacle(tiling, layer, room)) return obstacle;
  const int64_t terms = listed_terms();
  const int64_t stage_bytes =
      tiling.is_direct ? terms * tiling.n * kSumBytes : int64_t{tiling.m + tiling.n} * line_bytes();
  if (stage_bytes > room.stage_bytes) return "has no room for its operands";
  for (const auto& [access, lines] : {std::pair(layer.source, tiling.m), std::pair(layer.factor, tiling.n)}) {
    if (vector(access) > 1 && lines * tiling.k / vector(access) > kItemVectors * room.group_size) {
      return concat("copies at most ", kItemVectors * room.group_size, " vectors of an operand for a stage");
    }
  }
  if (tiling.shares * tiling.m * sums_pitch() * kSumBytes > room.sums_bytes()) return "has no room for its sums";
  if (terms > int64_t{room.most_terms} * std::min(vector(layer.source), vector(layer.factor))) {
    return "has no room to list its terms";
  }
  if (terms > most_terms * tiling.shares) return "would sum too many terms in a row";
  if (tiles() > (tiling.splits > 1 ? kMostSplitTiles : kMostTiles)) return "makes too many tiles";
  return {};
}

std::vector<Piece> TiledLayer::pieces(const Room& room) const {
  const auto word = [](int64_t value) { return static_cast<uint32_t>(value); };
  std::vector<Piece> pieces = layer.phases;
  for (Piece& piece : pieces) {
    const int64_t terms = split_terms(piece.terms);
    piece.tile_radix =
        radix_of({word(std::max<int64_t>(ceil_div(piece.terms, terms), 1)), word(ceil_div(band_channels(), tiling.n)),
                  word(ceil_div(piece.rows, tiling.m)), word(bands())});
    piece.tiles = word(tiles(piece));
    piece.band_channels = word(band_channels());
    piece.is_direct = tiling.is_direct ? 1 : 0;
    piece.tile_m = tiling.m;
    piece.tile_n = tiling.n;
    piece.split_terms = static_cast<int32_t>(terms);
    piece.shares = tiling.shares;
    piece.sums_pitch = sums_pitch();
    piece.quads_go_down = layer.result_goes_down ? 1 : 0;
    piece.quad_bits = bits_of(layer.result_goes_down ? tiling.m : tiling.n / kQuad);
    piece.source_has_quads = layer.source_has_quads ? 1 : 0;
    piece.result_has_quads = result_has_quads() ? 1 : 0;
    if (tiling.is_direct) {
      piece.tile_k = static_cast<int32_t>(round_up(terms, kTermsAtOnce));
      continue;
    }
    piece.tile_k = tiling.k;
    piece.layout = layout_of(line_bytes());
    piece.m_bits = bits_of(tiling.m / kPart);
    piece.n_bits = bits_of(tiling.n / kPart);
    piece.source_staging = staging_of(*this, layer.source, tiling.m, room);
    piece.factor_staging = staging_of(*this, layer.factor, tiling.n, room);
  }
  return pieces;
}

}  // namespace clconv::core::chain
