#include "algorithms/cpu/cpu.hpp"

#include <algorithm>
#include <bit>

#include "algorithms/common/input.hpp"
#include "algorithms/common/quantised.hpp"
#include "algorithms/common/split_sum.hpp"
#include "algorithms/cpu/blocking.hpp"
#include "algorithms/cpu/prepared_filter.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core {
namespace cpu {
namespace {

constexpr int64_t kMostPhases = 4096;
constexpr size_t kTilesOffered = 3;

struct Config {
  Tile tile;
  int splits = 1;
};

void spell(IdCodec& id, Config& config) {
  Tile& tile = config.tile;
  id.flag("groups", tile.across_groups);
  if (!tile.across_groups) id.word("columns");
  id.numbers("-#x#x#", {&tile.rows, &tile.vectors, &tile.lanes});
  id.unless_one("-split#", config.splits);
}

Correlation checked_correlation(const Conv& conv) {
  require_shuffle_only_in_fwd(conv);
  const Correlation sum = correlation_of(conv);
  require(product(sum.axes[0].divisor, sum.axes[1].divisor, sum.axes[2].divisor) <= kMostPhases, "takes at most ",
          kMostPhases, " phases of stride or upsampling");
  if (is_byte(conv.operand_type())) {
    require(conv.groups > 1 && !sum.taps_are_rows, "takes i8 and u8 only in fwd and bwd-data of layers with groups");
    require_no(inexactness(sum.phase_terms(), exact_float_terms(conv)));
  }
  return sum;
}

/// A prepared filter knows of no zero point.
Panels panels_of(const Conv& conv) {
  return conv.constant_w && !has_factor_zero(conv) ? Panels::prepared : Panels::copied;
}

/// Tiles that fill the vector registers: 32 with AVX-512, and 16 otherwise.
std::vector<Tile> tiles_for(const Correlation& sum, const DeviceInfo& device) {
  const auto lanes_for = [&](int64_t count) {
    return static_cast<int>(
        std::clamp<uint64_t>(std::bit_ceil(static_cast<uint64_t>(count)), 4, std::max(device.vector_floats, 4)));
  };
  const auto shapes = device.vector_floats == 16 ? std::vector<std::pair<int, int>>{{6, 4}, {8, 3}, {8, 2}, {9, 1}}
                                                 : std::vector<std::pair<int, int>>{{4, 3}, {6, 2}, {9, 1}};
  std::vector<Tile> tiles;
  for (const bool across_groups : {false, true}) {
    const int64_t count = across_groups ? sum.groups : sum.columns();
    if (across_groups && (count == 1 || sum.columns() >= device.vector_floats)) continue;
    for (const auto& [rows, vectors] : shapes) {
      // In 16 registers, LLVM spills a ninth row of broadcasts, which halves the speed.
      const int most_rows = device.vector_floats == 16 || across_groups ? rows : 8;
      const Tile tile{lanes_for(count), std::min(rows, most_rows), vectors, across_groups};
      if (tile.width() - tile.lanes < count) tiles.push_back(tile);
    }
  }
  return tiles;
}

/// Splitting the terms gives more tasks where a filter gradient has too few.
void offer_splits(const Conv& conv, const Correlation& sum, const Tile& tile, const DeviceInfo& device,
                  Shortlist& list) {
  const Shortlist::Kind kind = list.new_kind();
  const int64_t most = sum.taps_are_rows ? std::min<int64_t>(most_splits(conv, conv.w), device.compute_units) : 1;
  for (auto splits = static_cast<int>(most); splits > 0; splits /= 2) {
    list.offer(kind, Config{tile, splits},
               best_blocking(conv, sum, tile, panels_of(conv), splits, device).estimate.seconds +
                   split_sum_seconds(conv.result(), splits, device));
  }
}

std::vector<Candidate> candidates(const Conv& conv, const DeviceInfo& device) {
  require(device.is_cpu, "is for CPUs");  // though an exact id runs anywhere, which lets a simulator check it
  const Correlation sum = checked_correlation(conv);
  Shortlist list;
  for (const Tile& tile : tiles_for(sum, device)) offer_splits(conv, sum, tile, device, list);
  return list.fastest(kTilesOffered);
}

void describe(const Tile& tile, const Capacity& capacity, KernelBuilder& kernel) {
  kernel.define("LANES", tile.lanes);
  kernel.define("TILE_ROWS", tile.rows);
  kernel.define("TILE_VECTORS", tile.vectors);
  kernel.define("LANES_ARE_GROUPS", tile.across_groups);
  kernel.define("WINDOW_FLOATS", capacity.window_floats);
  kernel.define("SUM_FLOATS", capacity.sum_floats);
  kernel.define("MOST_ROWS", capacity.rows);
  kernel.define("MOST_TERMS", capacity.terms);
}

void describe(const Blocking& blocking, const Orders& orders, KernelBuilder& kernel) {
  const auto define_digits = [&](std::string_view name, const Digits& digits) {
    kernel.define(name, {Value{digits[0]}, Value{digits[1]}, Value{digits[2]}, Value{digits[3]}});
  };
  kernel.define("PANELS", blocking.panels);
  kernel.define("BLOCK_BOXES", blocking.block_boxes);
  define_digits("ROW_BOX", blocking.row_box);
  define_digits("TERM_BOX", blocking.term_box);
  define_digits("WINDOW_STEPS", blocking.window.steps);
  define_digits("WINDOW_STRIDES", blocking.window.strides);
  kernel.define("WINDOW_IMAGE_STRIDE", blocking.window.image_stride);
  kernel.define("ROWS_CHANNEL_FIRST", orders.rows);
  kernel.define("TERMS_CHANNEL_FIRST", orders.terms);
  kernel.define("WINDOW_CHANNEL_FIRST", orders.window);
}

Config checked_config(std::string_view text) {
  const auto config = read_id<Config>(text);
  const Tile& tile = config.tile;
  require(tile.lanes == 4 || tile.lanes == 8 || tile.lanes == 16, "takes vectors of 4, 8 or 16 lanes");
  require(tile.rows * tile.vectors <= 32, "keeps at most 32 vectors of sums");
  return config;
}

void build(const Conv& conv, const DeviceInfo& device, std::string_view config, Recipe& recipe) {
  const auto [tile, splits] = checked_config(config);
  const SplitSum split_sum(conv, output_of(conv), splits, recipe);
  const Conv partial = split_sum.partial_conv();
  const Correlation sum = checked_correlation(partial);
  const Blocking blocking = best_blocking(conv, sum, tile, panels_of(conv), splits, device);

  KernelBuilder kernel = start_kernel("cpu", "cpu/cpu.cl", partial, device, Type::f32);
  describe(tile, capacity_of(tile, device), kernel);
  kernel.define("OPERAND_VECTORS", vectors_file_of(carried_type(conv)));
  kernel.define("RESULT_VECTORS", vectors_file_of(partial.result().type));
  describe_pad_mode(conv.pad_mode, kernel);
  add_output(split_sum.partials(), kernel);
  describe_quantised(conv, kernel);

  // The innermost loop needs nothing of the layer but its lists of offsets, and a CPU's compiler is slow.
  kernel.vary_all();
  describe(sum, kernel);
  add_buffer(sum.source, kernel);
  if (panels_of(conv) == Panels::prepared) {
    kernel.define("PANEL_SOURCE", "cpu/panel_prepared.cl");
    if (recipe.prepared_bytes == 0) prepare_filter(conv, tile, device, recipe);  // or the calling algorithm has
    add_buffer(prepared_filter(recipe.prepared_bytes, Role::w), kernel);
  } else {
    kernel.define("PANEL_SOURCE", "cpu/panel_copied.cl");
    kernel.define("FACTOR_SPAN", (conv.pass == Pass::bwd_weights ? conv.y : conv.w).span());
    add_buffer(sum.factor, kernel);
  }
  describe_phases(sum, kernel);
  describe(blocking, orders_of(sum, tile, panels_of(conv)), kernel);
  kernel.define("SOURCE_SPAN", (conv.pass == Pass::bwd_data ? conv.y : conv.x).span());
  split_sum.describe({splits, true}, kernel);
  kernel.launch(recipe, blocking.tasks * splits, 1, blocking.estimate);
  split_sum.finish(device, recipe);
}

}  // namespace

int panel_lanes(const Conv& conv, std::string_view config) {
  const Tile tile = checked_config(config).tile;
  require(!tile.across_groups, "needs columns for the lanes of its product");
  require(std::ranges::all_of(correlation_of(conv).axes, [](const auto& axis) { return axis.term_period() == 1; }),
          "takes no phases of stride or upsampling in its product");
  return tile.width();
}

}  // namespace cpu

constexpr Algorithm kCpu = {"cpu",
                            {kEveryPass, kFloatTypes, kByteTypes, Feature::groups, Feature::upsample, Feature::dynamic,
                             Feature::strict_math, Feature::padded_source, Feature::pixel_shuffle},
                            cpu::candidates,
                            cpu::build};

}  // namespace clconv::core
