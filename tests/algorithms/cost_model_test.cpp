// What must hold of every modelled time, on every named target. No device is used.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/arithmetic.hpp"
#include "device/targets.hpp"
#include "plausible_layers.hpp"
#include "problem/problem_text.hpp"
#include "select/ranking.hpp"
#include "select/roofline.hpp"
#include "support/device.hpp"
#include "support/fake_cpu.hpp"
#include "support/random_problem.hpp"

namespace clconv::core {
namespace {

/// Each device gets other seeds.
void for_each_device_and_seed(const std::function<void(const DeviceInfo&, uint64_t)>& check) {
  std::vector<DeviceInfo> devices = {test::fake_cpu(1 << 20)};
  for (const std::string_view name : target_names()) devices.push_back(named_target(name));
  uint64_t seed = 0;
  for (const DeviceInfo& device : devices) {
    INFO("on ", device.name, ", ", device.architecture);
    for (int64_t left = test::setting("CLCONV_TEST_MODEL_SEEDS", 40); left > 0; --left) check(device, seed++);
  }
}

/// The pairs of a result and a tap that meet an element of x, and at least how many elements they meet.
struct Meetings {
  double pairs = 0, elements = 0;
};

Meetings meetings_on(const Axis& axis) {
  Meetings meetings;
  for (int64_t tap = 0; tap < axis.filter; ++tap) {
    const int64_t first = tap * axis.dilation - axis.pad;
    const int64_t begin = ceil_div(std::max<int64_t>(-first, 0), axis.stride);
    const int64_t end = std::min(ceil_div(std::max<int64_t>(axis.in - first, 0), axis.stride), axis.out);
    const double pairs = product(std::max<int64_t>(end - begin, 0));
    meetings = {meetings.pairs + pairs, std::max(meetings.elements, pairs)};
  }
  const double covered = product(axis.out - 2 * ceil_div(axis.pad, axis.stride), std::min(axis.filter, axis.stride));
  if (axis.dilation == 1) meetings.elements = std::max(meetings.elements, std::min(covered, product(axis.in)));
  return meetings;
}

/// Of the unit that the kernel multiplies on. In f32 only AMD's MFMA is a matrix unit, at a quarter of its rate or
/// less.
double peak_fmas(const Conv& conv, const DeviceInfo& device, const Recipe& recipe) {
  double matrix_share = 0;
  for (const Path path : {Path::nvidia_mma, Path::nvidia_wgmma, Path::amd_mfma, Path::amd_wmma, Path::intel_dpas}) {
    if (!recipe.paths.contains(path)) continue;
    matrix_share = conv.operand_type() != Type::f32 ? 1 : path == Path::amd_mfma ? 0.25 : 0;
  }
  return std::max(device.unit_fmas, matrix_share * device.unit_matrix_fmas) * device.compute_units * device.clock_hz;
}

/// Winograd needs at least one where others have one for each tap.
double least_products(const Conv& conv, std::string_view kernel) {
  const bool is_winograd = kernel.find("winograd") != std::string_view::npos;
  double products = product(conv.n, conv.k, conv.group_c());
  for (const Axis& axis : conv.axes) products *= meetings_on(axis).pairs / product(is_winograd ? axis.filter : 1);
  return products;
}

/// All that is read or written passes the cache once, and what does not fit there passes memory.
double least_traffic_seconds(const Conv& conv, const DeviceInfo& device) {
  double x_elements = product(conv.n, conv.c);
  for (const Axis& axis : conv.axes) x_elements *= meetings_on(axis).elements;
  const double bytes = x_elements * bytes_of(conv.x.type) + product(conv.y.elements(), bytes_of(conv.y.type));
  return std::max(bytes / device.cache_bytes_per_second,
                  (bytes - product(device.cache_bytes)) / device.memory_bytes_per_second);
}

double best_seconds(const Problem& problem, const DeviceInfo& device) {
  return rank_kernels(lower(problem), device).choices.at(0).seconds;
}

void check_times_are_positive(const Problem& problem, const DeviceInfo& device) {
  for (const Choice& choice : rank_kernels(lower(problem), device).choices) {
    INFO(text_of(problem), " --kernel ", choice.kernel, ": ", choice.seconds);
    CHECK((std::isfinite(choice.seconds) && choice.seconds >= device.launch_seconds));
  }
}

void check_least_times(const Problem& problem, const DeviceInfo& device) {
  const Conv conv = lower(problem);
  Ranking ranking = rank_kernels(conv, device);
  for (const Choice& choice : ranking.choices) {
    const std::optional<Recipe> recipe = recipe_for(conv, device, choice.kernel, ranking.refusals);
    if (!recipe) continue;
    INFO(text_of(problem), " --kernel ", choice.kernel);
    CHECK(choice.seconds >= least_products(conv, choice.kernel) / peak_fmas(conv, device, *recipe));
    CHECK(choice.seconds >= least_traffic_seconds(conv, device));
  }
}

TEST_CASE("cost model: a time is finite, and at least that of a launch") {
  for_each_device_and_seed([](const DeviceInfo& device, uint64_t seed) {
    check_times_are_positive(seed % 2 == 0 ? test::random_problem(seed) : test::random_matrix_problem(seed), device);
    check_times_are_positive(bench::plausible_layer(seed), device);
  });
}

TEST_CASE("cost model: a walk whose dilation passes the image's height takes time") {
  for (const char* target : {"sm_90", "gfx1100"}) {
    check_times_are_positive(parse_problem("n=2 c=64 k=64 groups=64 in=16x256 filter=3 dilation=36 pad=36"),
                             named_target(target));
  }
}

TEST_CASE("cost model: no candidate beats its own arithmetic or its traffic") {
  for_each_device_and_seed(
      [](const DeviceInfo& device, uint64_t seed) { check_least_times(bench::plausible_layer(seed), device); });
}

TEST_CASE("cost model: small groups wait for a GeForce's slower tensor cores") {
  check_least_times(parse_problem("n=8 c=64 k=64 groups=4 in=131072 filter=19 pass=bwd-weights type=bf16 layout=nhwc"),
                    named_target("sm_86"));
}

TEST_CASE("cost model: the roofline has the published f32 rate of an MI210's matrix units") {
  const Roofline roofline = roofline_of(parse_problem("n=64 c=512 k=512 in=28x28 filter=3"), named_target("gfx90a"));
  CHECK(roofline.flops / roofline.seconds == doctest::Approx(45.3e12).epsilon(0.01));
}

TEST_CASE("cost model: the roofline has the rate of the instruction that a card has for the type") {
  const auto seconds = [](const char* target, const std::string& words) {
    return roofline_of(parse_problem("n=64 c=512 k=512 in=28x28 filter=3 " + words), named_target(target)).seconds;
  };
  CHECK(seconds("gfx1100", "type=i8") == seconds("gfx1100", "type=f16"));
  CHECK(2 * seconds("gfx1201", "type=u8") == seconds("gfx1201", "type=f16"));
  CHECK(seconds("sm_80", "math=tf32") == 2 * seconds("sm_80", "type=f16"));
  CHECK(seconds("sm_75", "type=bf16") == seconds("sm_75", "type=f32"));
  for (const char* target : {"sm_75", "gfx1100", "acm-g10"}) CHECK(seconds(target, "math=tf32") == seconds(target, ""));
}

TEST_CASE("cost model: the best time does not fall much when a layer doubles") {
  constexpr double kLeastShare = 0.8;  // a size that doubles may come to suit wider vectors
  for_each_device_and_seed([](const DeviceInfo& device, uint64_t seed) {
    const Problem problem = bench::plausible_layer(seed);
    const double seconds = best_seconds(problem, device);
    const auto check_grown = [&](const std::function<void(Problem&)>& grow) {
      Problem grown = problem;
      grow(grown);
      INFO(text_of(problem), " grows to ", text_of(grown));
      CHECK(best_seconds(grown, device) >= kLeastShare * seconds);
    };
    check_grown([](Problem& grown) { grown.n *= 2; });
    check_grown([](Problem& grown) { grown.in.front() *= 2; });
    check_grown([](Problem& grown) {
      for (int64_t* count : {&*grown.c, &*grown.k}) *count *= 2;
      if (grown.groups > 1) grown.groups *= 2;
    });
  });
}

}  // namespace
}  // namespace clconv::core
