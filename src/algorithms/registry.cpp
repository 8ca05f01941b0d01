#include "algorithms/registry.hpp"

#include <array>

#include "algorithms/clblast/explicit_gemm.hpp"
#include "algorithms/common/bias_gradient.hpp"
#include "algorithms/common/subnormals.hpp"
#include "algorithms/cpu/cpu.hpp"
#include "algorithms/direct/general.hpp"
#include "algorithms/expand/expand.hpp"
#include "algorithms/grouped/depthwise.hpp"
#include "algorithms/grouped/grouped.hpp"
#include "algorithms/hopper/hopper.hpp"
#include "algorithms/igemm/igemm.hpp"
#include "algorithms/planar/planar.hpp"
#include "algorithms/repack/repack.hpp"
#include "algorithms/rewrite/rewrite.hpp"
#include "algorithms/tiled/algorithms.hpp"
#include "algorithms/winograd/winograd.hpp"

namespace clconv::core {
namespace {

constexpr Algorithm kExpand = {
    expand::kName, expand::kFeatures,
    [](const Conv& conv, const DeviceInfo& device) { return expand::candidates(algorithms(), conv, device); },
    [](const Conv& conv, const DeviceInfo& device, std::string_view config, Recipe& recipe) {
      expand::build(algorithms(), conv, device, config, recipe);
    }};

constexpr Algorithm kRewrite = {
    rewrite::kName, rewrite::kFeatures,
    [](const Conv& conv, const DeviceInfo& device) { return rewrite::candidates(algorithms(), conv, device); },
    [](const Conv& conv, const DeviceInfo& device, std::string_view config, Recipe& recipe) {
      rewrite::build(algorithms(), conv, device, config, recipe);
    }};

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
      kPlanar,
      kCpu,
      kClblastGemm,
      kRewrite,
      kExpand,
      kGeneralDirect,
  };
  // clang-format on
  return list;
}

Recipe make_recipe(const Conv& conv, const DeviceInfo& device, std::string_view kernel_id) {
  Recipe recipe;
  build_kernel(algorithms(), conv, with_subnormals_kept(device, conv, Chooser::user), kernel_id, recipe);
  if (conv.bias_gradient) append_bias_gradient(conv, *conv.bias_gradient, device, recipe);
  require(recipe.workspace_bytes <= conv.workspace_limit, "needs ", recipe.workspace_bytes,
          " bytes of workspace, more than ", conv.has_default_workspace ? "the default " : "",
          "workspace_limit=", conv.workspace_limit);
  require(recipe.workspace_bytes <= device.max_buffer_bytes, "needs ", recipe.workspace_bytes,
          " bytes of workspace, more than the device's largest buffer");
  require(recipe.prepared_bytes <= device.max_buffer_bytes, "needs ", recipe.prepared_bytes,
          " bytes for the prepared filter, more than the device's largest buffer");
  return recipe;
}

}  // namespace clconv::core
