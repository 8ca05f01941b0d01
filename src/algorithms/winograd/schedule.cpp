#include "algorithms/winograd/schedule.hpp"

#include <algorithm>

#include "algorithms/common/correlation.hpp"
#include "algorithms/common/refusal.hpp"
#include "algorithms/common/split_sum.hpp"
#include "algorithms/common/workspace.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core {
namespace {

constexpr int64_t kGapFloats = 16;  // a cache line

/// The terms of the product's sums.
int64_t terms_of(const Conv& conv, int64_t slice_tiles) {
  if (conv.pass == Pass::bwd_weights) return slice_tiles * conv.depth().out;
  return (conv.pass == Pass::fwd ? conv.group_c() : conv.group_k()) * conv.depth().filter;
}

/// The chunks whose points stay in a CPU's last cache between launches. Each reads the whole filter, so none is
/// smaller.
int64_t cached_chunks(int64_t points_bytes, int64_t filter_bytes, const DeviceInfo& device) {
  constexpr int64_t kCoreCacheBytes = 4 << 20;
  return std::min(ceil_div(points_bytes, std::max(device.compute_units * kCoreCacheBytes, filter_bytes)), kMostTurns);
}

bool has_channels_fastest(const Tensor& tensor) { return tensor.order().back() == kChannel; }

/// Puts a gap after each tile, or the tiles of one point would keep hitting the same few sets of a CPU's cache.
Points with_gaps(Points points) {
  auto& dims = points.tensor.dims;
  dims[kWidth].stride = dims[kChannel].size + kGapFloats;
  dims[kDepth].stride = dims[kWidth].size * dims[kWidth].stride;
  return points;
}

}  // namespace

Conv Schedule::product(const Conv& conv) const {
  const int64_t tiles = chunk_tiles / x.slices;
  Conv product;
  product.pass = conv.pass;
  product.rank = conv.rank == 3 ? 3 : 1;
  product.n = 1;
  product.c = x.tensor.dims[kChannel].size;
  product.k = y.tensor.dims[kChannel].size;
  product.groups = conv.groups * x.slices * x.patches.points();
  product.axes = {conv.depth(), Axis{}, Axis{.in = tiles, .out = tiles}};
  if (sliding_axis(conv, 0).padded) product.pad_mode = conv.pad_mode;
  product.x = x.tensor;
  product.w = w.tensor;
  product.y = y.tensor;
  product.residual = product.result();
  product.epilogue.blends = false;
  product.math = Math::strict;  // the transforms would magnify TF32's error past its bound
  product.workspace_limit = 0;
  product.constant_w = conv.constant_w;
  product.has_f32_bound = conv.has_f32_bound;
  return product;
}

bool has_lanes(const Conv& conv, int lanes) {
  return lanes == 1 || (has_channels_fastest(conv.x) && has_channels_fastest(conv.y) && conv.group_c() % lanes == 0 &&
                        conv.group_k() % lanes == 0);
}

Schedule schedule_of(const Conv& conv, const DeviceInfo& device, const WinogradConfig& config) {
  const bool sliced = conv.pass == Pass::bwd_weights;
  require(sliced == (config.slice_tiles > 0), "takes a slice length in bwd-weights, and only there");
  require(config.slice_tiles % kTileMultiple == 0, "takes slices of a multiple of ", kTileMultiple, " tiles");
  require(kMostLanes % config.lanes == 0, "takes vectors of 2 or ", kMostLanes, " channels");
  require(has_lanes(conv, config.lanes), "needs channels last, in multiples of ", config.lanes, ", for its vectors");
  require(config.lanes == 1 || !config.on_cpu, "has vectors of its own around the CPU's product");
  require(!config.on_cpu || !conv.prologue.is_present(), "takes no prologue around the CPU's product");
  const Tiling tiling = tiling_of(conv, config.shape);
  require(terms_of(conv, config.slice_tiles) <= tiling.most_terms(), "would be too inexact with this tile on sums of ",
          terms_of(conv, config.slice_tiles), " terms");

  // A chunk is made of parts. In bwd-weights each is a slice, with points of the filter for itself; and each chunk
  // leaves a partial gradient.
  const int64_t tiles = std::max<int64_t>(tiling.x.tiles(), 1);
  const int64_t multiple = config.on_cpu ? 1 : kTileMultiple;
  const int64_t part_tiles = sliced ? std::min<int64_t>(config.slice_tiles, round_up(tiles, multiple)) : multiple;
  const int64_t parts = ceil_div(tiles, part_tiles);
  const int64_t filter_bytes = tiling.w.tiles() * tiling.w.tile_bytes();
  const int64_t gap_bytes = config.on_cpu ? (tiling.x.depth + tiling.y.depth) * kGapFloats * bytes_of(Type::f32) : 0;
  const int64_t tile_bytes = tiling.x.tile_bytes() + tiling.y.tile_bytes() + gap_bytes;
  const auto slices_in = [&](int64_t chunks) { return sliced ? ceil_div(parts, chunks) : 1; };
  const auto tiles_in = [&](int64_t all_slices) { return round_up(ceil_div(tiles, all_slices), multiple); };
  const auto bytes_for = [&](int64_t chunks) {
    const int64_t slices = slices_in(chunks), filters = conv.constant_w ? 0 : slices;
    return product(slices, tiles_in(chunks * slices), tile_bytes) + product(filters, filter_bytes) +
           (sliced && chunks > 1 ? product(chunks, partial_bytes(conv.w)) : 0) + 4 * kWorkspaceAlignment;
  };

  const int64_t fewest = turns_for(conv, device, bytes_for);
  const int64_t chunks =
      config.on_cpu ? std::max(fewest, cached_chunks(tiles * tile_bytes, filter_bytes, device)) : fewest;
  const int64_t slices = slices_in(chunks), slice_tiles = tiles_in(chunks * slices);

  const auto image_points = [&](const Patches& patches, const Tensor& image) {
    if (config.on_cpu) return with_gaps(points_of(patches, slices, slice_tiles, true));
    return points_of(patches, slices, slice_tiles, has_channels_fastest(image), config.lanes);
  };

  // A filter operand has the product's columns fastest.
  return {.chunks = ceil_div(tiles, slices * slice_tiles),
          .chunk_tiles = slices * slice_tiles,
          .x = image_points(tiling.x, conv.x),
          .w = points_of(tiling.w, slices, 0, conv.pass == Pass::fwd, config.lanes),
          .y = image_points(tiling.y, conv.y)};
}

}  // namespace clconv::core
