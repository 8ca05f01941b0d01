#include "algorithms/winograd/winograd.hpp"

#include <algorithm>
#include <utility>

#include "algorithms/common/cost_model.hpp"
#include "algorithms/common/instructions.hpp"
#include "algorithms/common/split_sum.hpp"
#include "algorithms/cpu/cpu.hpp"
#include "algorithms/igemm/igemm.hpp"
#include "algorithms/winograd/on_cpu.hpp"
#include "algorithms/winograd/schedule.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core {

void spell(IdCodec& id, WinogradConfig& config) {
  id.numbers("f#x#", {&config.shape.front(), &config.shape.back()});
  id.optional("-slice#", config.slice_tiles > 0, {&config.slice_tiles});
  id.unless_one("-v#", config.lanes);
  id.flag("+cpu/", config.on_cpu);
  if (!config.on_cpu) id.word("+igemm/");
  id.rest(config.multiplier);
}

namespace {

constexpr int64_t kFewestChannels = 16;  // below that, the transforms cost more than the plain sums
constexpr int kTransformRegisters = 32;  // besides one for each point
constexpr size_t kShapesTried = 5, kShapesOffered = 4;

/// The tile sizes along one axis that take fewer products than any smaller one.
std::vector<int> worthwhile_sizes(const Conv& conv, int index) {
  const int64_t overlap = conv.axes[1 + index].filter - 1;
  std::vector<int> sizes;
  int64_t fewest = std::numeric_limits<int64_t>::max();
  for (int size = 1; size + overlap <= kMostPoints; ++size) {
    const int64_t products = tiles_along(conv, index, size) * (size + overlap);
    if (products < fewest) sizes.push_back(size);
    fewest = std::min(fewest, products);
  }
  return sizes;
}

/// The longest slice that is exact enough; 0 if none is.
int64_t longest_slice(const Conv& conv, const Tiling& tiling) {
  return std::max<int64_t>(tiling.most_terms(), 0) / conv.depth().out / kTileMultiple * kTileMultiple;
}

/// A first guess from arithmetic and traffic alone, by which shapes are picked for a closer look.
double rough_seconds(const Conv& conv, const DeviceInfo& device, const Tiling& tiling) {
  const int64_t tiles = round_up(tiling.x.tiles(), kTileMultiple);
  const int64_t slice = std::max<int64_t>(longest_slice(conv, tiling), 1);
  const int64_t filters = conv.pass == Pass::bwd_weights ? ceil_div(tiles, slice) : 1;
  const double filter_bytes = product(tiling.w.tiles(), tiling.w.tile_bytes());
  const double bytes = product(tiles, tiling.x.tile_bytes() + tiling.y.tile_bytes()) + product(filters, filter_bytes);
  return product(tiles, conv.depth().out, filter_bytes) / kWordBytes /
             product(device.compute_units, device.unit_fmas, device.clock_hz) +
         bytes / device.memory_bytes_per_second;
}

/// The most promising first.
std::vector<TileShape> ranked_shapes(const Conv& conv, const DeviceInfo& device) {
  std::vector<std::pair<double, TileShape>> ranking;
  for (const int height : worthwhile_sizes(conv, 0)) {
    for (const int width : worthwhile_sizes(conv, 1)) {
      const bool has_mirror_image = conv.height().filter == conv.width().filter &&
                                    tiles_along(conv, 0, height) == tiles_along(conv, 1, height) &&
                                    tiles_along(conv, 0, width) == tiles_along(conv, 1, width);
      if (height * width == 1 || (has_mirror_image && height > width)) continue;
      const int64_t points = (height + conv.height().filter - 1) * (width + conv.width().filter - 1);
      if (points + kTransformRegisters > device.item_registers) continue;
      ranking.push_back({rough_seconds(conv, device, tiling_of(conv, {height, width})), {height, width}});
    }
  }
  std::ranges::sort(ranking);
  std::vector<TileShape> shapes;
  shapes.reserve(ranking.size());
  for (const auto& [seconds, shape] : ranking) shapes.push_back(shape);
  return shapes;
}

/// With one 16-bit element for each work-item, a wave would read only half a cache line at a time.
int lanes_for(const Conv& conv) {
  return conv.operand_type() != Type::f32 && has_lanes(conv, kMostLanes) ? kMostLanes : 1;
}

std::vector<WinogradConfig> configs_of(const Conv& conv, const DeviceInfo& device, const TileShape& shape) {
  if (conv.pass != Pass::bwd_weights && device.is_cpu && conv.constant_w) return {{.shape = shape, .on_cpu = true}};
  if (conv.pass != Pass::bwd_weights) return {{.shape = shape, .lanes = lanes_for(conv)}};
  const Tiling tiling = tiling_of(conv, shape);
  const int64_t tiles = std::max<int64_t>(tiling.x.tiles(), 1), longest = longest_slice(conv, tiling);
  std::vector<WinogradConfig> configs;
  if (longest == 0) return configs;
  for (int64_t slices = ceil_div(tiles, longest); configs.size() < 10; slices += 1 + slices / 3) {
    const auto slice = static_cast<int>(round_up(ceil_div(tiles, slices), kTileMultiple));
    if (configs.empty() || slice < configs.back().slice_tiles) configs.push_back({shape, slice, lanes_for(conv)});
    if (slice == kTileMultiple) break;
  }
  return configs;
}

/// Offers it with the product's best configuration.
void offer(WinogradConfig config, const Shortlist::Kind& kind, const Conv& conv, const DeviceInfo& device,
           Shortlist& list) {
  const Schedule schedule = schedule_of(conv, device, config);
  const std::vector<Candidate> products =
      (config.on_cpu ? kCpu : kImplicitGemm).candidates(schedule.product(conv), device);
  require(!products.empty(), "finds no kernel for its product");
  const Candidate& best = *std::ranges::min_element(products, {}, &Candidate::seconds);
  config.multiplier = best.config;
  if (config.on_cpu) {
    cpu::panel_lanes(schedule.product(conv), config.multiplier);  // which may refuse
    return list.offer(kind, config, seconds_on_cpu(conv, schedule, best.seconds, device));
  }

  const double chunk = 2 * device.launch_seconds + transform_estimate(schedule.x, conv.x.type, device).seconds +
                       best.seconds + transform_estimate(schedule.y, conv.y.type, device).seconds;
  const double filter = conv.constant_w ? 0 : transform_estimate(schedule.w, conv.w.type, device).seconds;
  const double seconds = conv.pass == Pass::bwd_weights ? product(schedule.chunks, chunk + filter) +
                                                              split_sum_seconds(conv.w, schedule.chunks, device)
                                                        : product(schedule.chunks, chunk) + filter;
  list.offer(kind, config, seconds + scattered_image_seconds(conv, device));
}

/// Such a unit multiplies 2 to 16 times as fast as f32, on a fraction of the points' bytes. Where the model sees a gain
/// even so, that is within its error.
void require_no_matrix_unit(const Conv& conv, const DeviceInfo& device) {
  if (conv.operand_type() == Type::f32) return;
  for (const Path path : {Path::nvidia_wgmma, Path::nvidia_mma, Path::amd_mfma, Path::amd_wmma, Path::intel_dpas}) {
    const bool has_unit =
        path == Path::nvidia_wgmma ? device.can_use(path) : has_matrix_instruction(device, path, conv.operand_type());
    require(!has_unit, "leaves ", name_of(conv.operand_type()), " to ", name_of(path));
  }
}

std::vector<Candidate> candidates(const Conv& conv, const DeviceInfo& device) {
  require_winograd_applies(conv);
  require(std::min(conv.group_c(), conv.group_k()) >= kFewestChannels, "needs at least ", kFewestChannels,
          " input and output channels in a group");
  require_no_matrix_unit(conv, device);

  Shortlist list;
  for (const TileShape& shape : ranked_shapes(conv, device)) {
    const Shortlist::Kind kind = list.new_kind();
    for (const WinogradConfig& config : configs_of(conv, device, shape)) {
      unless_refused([&] { offer(config, kind, conv, device, list); });
    }
    if (list.size() == kShapesTried) break;
  }
  require(!list.empty(), "finds no tile that saves products, is exact enough and fits the workspace");
  return list.fastest(kShapesOffered);
}

/// Transforms a constant filter once, with the program that transforms the source in every call.
void prepare_filter(const Conv& conv, const DeviceInfo& device, Schedule& schedule, Recipe& recipe) {
  const Chunk source = conv.pass == Pass::fwd ? Chunk{conv.x, schedule.x, 0, true} : Chunk{conv.y, schedule.y, 0, true};
  schedule.w.tensor.role = Role::prepared_w;
  append_to_points(conv, device, source, {conv.w, schedule.w}, recipe);
  recipe.prepare_with_last_launch(schedule.w.tensor.bytes());
  schedule.w.tensor.role = Role::w;
}

void build(const Conv& conv, const DeviceInfo& device, std::string_view text, Recipe& recipe) {
  const auto config = read_id<WinogradConfig>(text);
  require_winograd_applies(conv);
  if (config.on_cpu) return build_on_cpu(conv, device, config, recipe);

  Schedule schedule = schedule_of(conv, device, config);
  if (conv.constant_w) prepare_filter(conv, device, schedule, recipe);
  for (Points* points : {&schedule.x, &schedule.w, &schedule.y}) {
    if (points->tensor.role != Role::workspace) continue;
    points->tensor.byte_offset = recipe.reserve(points->tensor.bytes());
  }
  const Conv product = schedule.product(conv);
  const bool to_weights = conv.pass == Pass::bwd_weights;
  const SplitSum sum(conv, unshuffled_output_of(conv), to_weights ? schedule.chunks : 1, recipe);
  const Points& result = to_weights ? schedule.w : conv.pass == Pass::fwd ? schedule.y : schedule.x;

  Output output = sum.partials();
  for (int64_t chunk = 0; chunk < schedule.chunks; ++chunk) {
    const int64_t first_tile = chunk * schedule.chunk_tiles;
    const Chunk x{conv.x, schedule.x, first_tile}, w{conv.w, schedule.w, 0, chunk > 0 || conv.constant_w},
        y{conv.y, schedule.y, first_tile};
    append_to_points(conv, device, conv.pass == Pass::bwd_data ? y : x, to_weights ? y : w, recipe);
    kImplicitGemm.build(product, device, config.multiplier, recipe);
    append_from_points(conv, device, result, to_weights ? 0 : first_tile, output, recipe);
    output.tensor.byte_offset += sum.pitch() * bytes_of(Type::f32);
  }
  sum.finish(device, recipe);
}

}  // namespace

// Not dynamic: it plans its workspace for one size. Not strict: it transforms its operands.
constexpr Algorithm kWinograd = {"winograd",
                                 {kEveryPass, kFloatTypes, Feature::groups, Feature::upsample, Feature::padded_source,
                                  Feature::source_prologue, Feature::pixel_shuffle},
                                 candidates,
                                 build};

}  // namespace clconv::core
