#include "algorithms/algorithm.hpp"

#include <algorithm>
#include <array>

#include "algorithms/clblast/explicit_gemm.hpp"
#include "algorithms/common/bias_gradient.hpp"
#include "algorithms/cpu/cpu.hpp"
#include "algorithms/depthwise/depthwise.hpp"
#include "algorithms/direct/general.hpp"
#include "algorithms/grouped/grouped.hpp"
#include "algorithms/hopper/hopper.hpp"
#include "algorithms/igemm/igemm.hpp"
#include "algorithms/repack/repack.hpp"
#include "algorithms/tiled/algorithms.hpp"
#include "algorithms/winograd/winograd.hpp"

namespace clconv::core {
namespace {

/// Footprints count registers for the device's smallest sub-group. The file goes right after common/basics.cl.
void pin_sub_groups(const DeviceInfo& device, Recipe& recipe) {
  if (device.vendor != Vendor::intel || device.wave_size != 16) return;
  for (Program& program : recipe.programs) {
    program.fragments.insert(program.fragments.begin() + 1, {"common/sub_groups_of_16.cl"});
  }
}

}  // namespace

std::span<const Algorithm> algorithms() {
  // clang-format off
  static const std::array list = {
      kHopper,
      kRepack,
      kImplicitGemm,
      kTiled,
      kSpans,
      kFewIn,
      kFewOut,
      kFewWeights,
      kWinograd,
      kDepthwise,
      kGrouped,
      kCpu,
      kClblastGemm,
      kGeneralDirect,
  };
  // clang-format on
  return list;
}

Recipe make_recipe(const Conv& conv, const DeviceInfo& device, std::string_view kernel_id) {
  const size_t slash = std::min(kernel_id.find('/'), kernel_id.size());
  const auto list = algorithms();
  const auto algorithm = std::ranges::find(list, kernel_id.substr(0, slash), &Algorithm::name);
  require(algorithm != list.end(), "there is no algorithm called '", kernel_id.substr(0, slash), "'");

  Recipe recipe;
  algorithm->build(conv, device, kernel_id.substr(std::min(slash + 1, kernel_id.size())), recipe);
  if (conv.bias_gradient) append_bias_gradient(conv, *conv.bias_gradient, device, recipe);
  pin_sub_groups(device, recipe);
  require(recipe.workspace_bytes <= conv.workspace_limit, "needs ", recipe.workspace_bytes,
          " bytes of workspace, more than workspace_limit=", conv.workspace_limit);
  require(recipe.workspace_bytes <= device.max_buffer_bytes, "needs ", recipe.workspace_bytes,
          " bytes of workspace, more than the device's largest buffer");
  return recipe;
}

int64_t workspace_budget(const Conv& conv) {
  const int64_t tensors = conv.dynamic ? 0 : conv.x.bytes() + conv.w.bytes() + conv.y.bytes();
  return std::min(conv.workspace_limit, tensors + (int64_t{63} << 20));
}

void require_path(const DeviceInfo& device, Path path) {
  require(device.can_use(path), "needs ", name_of(path), ", but ", device.state(path).obstacle);
}

bool ConfigReader::accept(std::string_view pattern, std::initializer_list<int*> targets) {
  constexpr int64_t kLargest = 1 << 14;  // so that the product of two fits an int
  std::string_view rest = rest_;
  std::vector<int> numbers;
  for (const char wanted : pattern) {
    if (wanted != '#') {
      if (!rest.starts_with(wanted)) return false;
      rest.remove_prefix(1);
      continue;
    }
    const std::string_view digits = rest.substr(0, rest.find_first_not_of("0123456789"));
    const int64_t number = parse_integer(digits).value_or(0);
    if (number < 1 || number > kLargest) return false;
    numbers.push_back(static_cast<int>(number));
    rest.remove_prefix(digits.size());
  }
  auto number = numbers.begin();
  for (int* target : targets) *target = *number++;
  rest_ = rest;
  return true;
}

void ConfigReader::expect(std::string_view pattern, std::initializer_list<int*> targets) {
  require(accept(pattern, targets), "cannot read '", config_, "': expected '", pattern, "' at '", rest_, "'");
}

void ConfigReader::expect_end() const {
  require(rest_.empty(), "cannot read '", config_, "': '", rest_, "' is left over");
}

}  // namespace clconv::core
