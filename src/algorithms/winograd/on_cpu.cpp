#include "algorithms/winograd/on_cpu.hpp"

#include <algorithm>

#include "algorithms/common/correlation.hpp"
#include "algorithms/cpu/cpu.hpp"
#include "algorithms/cpu/prepared_filter.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core {
namespace {

constexpr int kImageLanes = 16;  // a cache line
constexpr int kFilterLanes = 4;  // which divide every panel

/// One work-item's worth, in either direction.
int64_t items_of(const Points& points) { return points.tensor.dims[kWidth].size * points.patches.depth; }

bool has_neighbouring_channels(const Tensor& tensor) {
  return tensor.dims[kChannel].stride == 1 && !tensor.dims[kChannel].stride_varies;
}

/// How many channels of the result can be stored at once.
int result_vector(const Output& output) {
  int vector = kImageLanes;
  const auto narrow_for = [&](const Tensor& tensor) {
    const auto is_aligned = [&](const Dim& dim) { return dim.size == 1 || dim.stride % vector == 0; };
    const auto& dims = tensor.dims;
    while (vector > 1 && !(has_neighbouring_channels(tensor) && dims[kChannel].size % vector == 0 &&
                           tensor.align % (int64_t{vector} * bytes_of(tensor.type)) == 0 && is_aligned(dims[kOuter]) &&
                           std::all_of(dims.begin() + kDepth, dims.end(), is_aligned))) {
      vector /= 2;
    }
  };
  narrow_for(output.tensor);
  if (output.epilogue.residual != Residual::none) narrow_for(output.residual);
  return vector;
}

/// A CPU has an instruction to round a vector to f16, and takes long over one value.
bool stores_vectors(const Output& output) {
  return output.tensor.type == Type::f16 && has_neighbouring_channels(output.tensor) &&
         has_neighbouring_channels(output.residual);
}

/// Sets the parameters of winograd/lanes.cl that are compiled in.
void describe_lanes(const Conv& conv, const Patches& patches, int lanes, bool are_neighbours, KernelBuilder& kernel) {
  kernel.define("OPERAND_VECTORS", vectors_file_of(conv.operand_type()));
  kernel.define("LANES_ARE_NEIGHBOURS", are_neighbours);
  describe_lines(patches, 1, lanes, kernel);
  describe_matrices("own_", patches, kernel);
}

/// And the others, after which every number is an argument: a CPU's compiler is slow.
void describe_places_as_arguments(const Chunk& chunk, KernelBuilder& kernel) {
  kernel.vary_all();
  describe_places("own_", chunk, kernel);
}

void prepare_panels(const Conv& conv, const DeviceInfo& device, const Points& points, int panel_lanes, Recipe& recipe) {
  const Correlation sum = correlation_of(conv);
  const int64_t items = conv.groups * ceil_div(sum.columns(), panel_lanes) * sum.term_channels() * conv.depth().filter;
  const int64_t bytes = points.patches.points() * items * panel_lanes * bytes_of(Type::f32);

  KernelBuilder kernel = start_kernel("winograd_lanes_to_panels", "winograd/lanes_to_panels.cl", conv, device);
  describe_lanes(conv, points.patches, kFilterLanes, false, kernel);
  describe_places_as_arguments({conv.w, points}, kernel);
  kernel.define("PANEL_LANES", panel_lanes);
  kernel.define("POINT_FLOATS", items * panel_lanes);
  kernel.define("COLUMNS", sum.columns());
  kernel.define("TERM_CHANNELS", sum.term_channels());
  kernel.define("COLUMN_STRIDE", stride_of(sum.factor.dims[kOuter]));
  kernel.define("TERM_STRIDE", stride_of(sum.factor.dims[kChannel]));
  kernel.define("GROUP_STRIDE", sum.factor.group_stride);
  add_buffer(conv.w, kernel);
  add_buffer(cpu::prepared_filter(bytes, Role::prepared_w), kernel);
  kernel.launch(recipe, items, 1);
  recipe.prepare_with_last_launch(bytes);
}

void append_lanes_to_points(const Conv& conv, const DeviceInfo& device, const Chunk& source, Recipe& recipe) {
  KernelBuilder kernel = start_kernel("winograd_lanes_to_points", "winograd/lanes_to_points.cl", conv, device);
  describe_lanes(conv, source.points.patches, kImageLanes, has_neighbouring_channels(source.tensor), kernel);
  describe_places_as_arguments(source, kernel);
  add_buffer(source.tensor, kernel);
  add_buffer(source.points.tensor, kernel);
  kernel.launch(recipe, items_of(source.points), 1);
}

void append_lanes_from_points(const Conv& conv, const DeviceInfo& device, const Chunk& result, Recipe& recipe) {
  const Output output = unshuffled_output_of(conv);
  KernelBuilder kernel = start_kernel("winograd_lanes_from_points", "winograd/lanes_from_points.cl", conv, device);
  describe_lanes(conv, result.points.patches, kImageLanes, true, kernel);
  add_buffer(result.points.tensor, kernel);
  add_output(output, kernel, result_vector(output));
  kernel.define("STORES_VECTORS", stores_vectors(output));
  if (stores_vectors(output)) kernel.define("RESULT_VECTORS", vectors_file_of(output.tensor.type));
  describe_places_as_arguments(result, kernel);
  describe(shuffle_of(conv), kernel);
  kernel.define("RESIDUAL_STRIDES", digits_of(output.residual, kOuter, stride_of));
  kernel.define("RESIDUAL_CHANNEL_STRIDE", stride_of(output.residual.dims[kChannel]));
  kernel.launch(recipe, items_of(result.points), 1);
}

}  // namespace

double seconds_on_cpu(const Conv& conv, const Schedule& schedule, double product_seconds, const DeviceInfo& device) {
  // Of a float of the points: its transform, and its way to the cache or back.
  constexpr double kVectorPointClocks = 1.75, kGatheredPointClocks = 8;
  const auto clocks_of = [](const Tensor& image, const Points& points) {
    return product(points.tensor.elements(),
                   has_neighbouring_channels(image) ? kVectorPointClocks : kGatheredPointClocks);
  };
  constexpr double kLoneHalfClocks = 16;  // to round one value to f16
  const bool rounds_singly = conv.result().type == Type::f16 && !stores_vectors(unshuffled_output_of(conv));
  const double clocks = clocks_of(conv.x, schedule.x) + clocks_of(unshuffled(conv.y, conv.pixel_shuffle), schedule.y) +
                        (rounds_singly ? product(conv.result().elements(), kLoneHalfClocks) : 0);
  const double transforms = 2 * device.launch_seconds + clocks / device.compute_units / device.clock_hz;

  // The filter's points are several times the filter, and in a network they come from memory.
  const double filter = product(schedule.w.tensor.bytes()) / device.memory_bytes_per_second;
  return product(schedule.chunks, transforms + product_seconds) + filter;
}

void build_on_cpu(const Conv& conv, const DeviceInfo& device, const WinogradConfig& config, Recipe& recipe) {
  require(conv.constant_w, "needs constant_w=1 for the CPU's product");
  require(std::min(conv.c, conv.k) >= kImageLanes, "needs at least ", kImageLanes, " channels for the CPU's product");
  Schedule schedule = schedule_of(conv, device, config);
  for (Points* points : {&schedule.x, &schedule.y}) {
    points->tensor.byte_offset = recipe.reserve(points->tensor.bytes());
  }
  const Conv product = schedule.product(conv);
  prepare_panels(conv, device, schedule.w, cpu::panel_lanes(product, config.multiplier), recipe);

  for (int64_t chunk = 0; chunk < schedule.chunks; ++chunk) {
    const int64_t first_tile = chunk * schedule.chunk_tiles;
    const Chunk x{conv.x, schedule.x, first_tile}, y{unshuffled(conv.y, conv.pixel_shuffle), schedule.y, first_tile};
    append_lanes_to_points(conv, device, conv.pass == Pass::fwd ? x : y, recipe);
    kCpu.build(product, device, config.multiplier, recipe);
    append_lanes_from_points(conv, device, conv.pass == Pass::fwd ? y : x, recipe);
  }
}

}  // namespace clconv::core
