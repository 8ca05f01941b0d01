#include <doctest/doctest.h>

#include "algorithms/registry.hpp"
#include "device/targets.hpp"
#include "select/ranking.hpp"
#include "support/checks.hpp"

namespace clconv::test {
namespace {

// One program of it serves all these layers, so only the gathers are compiled.
constexpr const char* kRest = "direct/general-any";

void check_steps(const std::string& words, const std::string& steps, const core::TrialOptions& options = blended()) {
  check_kernel(words, steps + kRest, options);
}

core::Recipe recipe_of(const std::string& words, const std::string& steps) {
  return core::make_recipe(conv_of(words), core::named_target("sm_90"), steps + kRest);
}

TEST_CASE("expand: a copy of the input has the prologue, the repeats and the padding") {
  check_steps(
      "n=2 c=8 k=3 in=4x5 filter=3x2 pad=2x4 pad_end=-1x3 pad_mode=reflect nearest=2x1 in_affine=1 in_act=silu "
      "type=f16 layout=nhwc",
      "expand/input+");
  check_steps("n=2 c=4 k=3 in=9 filter=3 stride=2 transposed=1 in_affine=1 pass=bwd-weights", "expand/input+");
}

TEST_CASE("expand: the gradient of the copy goes back into the input, through the epilogue") {
  check_steps(
      "n=2 c=4 k=3 in=2x3x4 filter=3 pad=2x3x1 pad_mode=replicate nearest=1x1x2 stride=1x2x3 pass=bwd-data "
      "bias=1 residual=pre act=relu layout=nhwc",
      "expand/input+");
}

TEST_CASE("expand: merged taps, with a padding that wraps around the elements") {
  for (const std::string& pass : each_pass("n=2 c=3 k=4 in=3x4 filter=3x4 pad=2x5 pad_end=3x1 pad_mode=circular "
                                           "nearest=2x3 dilation=1x2 stride=1x2")) {
    check_steps(pass, "expand/merged+expand/input+");
  }
}

TEST_CASE("expand: a shuffle, whose channels count before it") {
  const std::string layer = "n=2 c=3 k=18 in=3x4 filter=3 pad=1 pixel_shuffle=3 bias=1 ";
  check_steps(layer + "act=prelu residual=post layout=nhwc", "expand/output+");
  check_steps(layer + "pass=bwd-data", "expand/output+");
}

TEST_CASE("expand: a constant filter is merged once, and needs no workspace") {
  const std::string layer = "n=2 c=8 k=4 in=5x5 filter=3 pad=1 nearest=2 type=f16 layout=nhwc ";
  CHECK(recipe_of(layer, "expand/merged+").workspace_bytes == 4 * 8 * 4 * 4 * 2);
  const core::Recipe constant = recipe_of(layer + "constant_w=1", "expand/merged+");
  CHECK(constant.workspace_bytes == 0);
  CHECK(constant.prepared_bytes == 4 * 8 * 4 * 4 * 2);
  check_steps(layer + "constant_w=1", "expand/merged+");
}

TEST_CASE("expand: taps are merged only where that keeps the bounds") {
  const std::string layer = "c=8 k=4 in=5x5 filter=3 pad=1 nearest=2 ";
  for (const char* words : {"math=strict", "type=f16 out_type=f32", "type=i8 out_type=i8"}) {
    CHECK_THROWS_WITH(recipe_of(layer + words, "expand/merged+"), doctest::Contains("rounds the merged taps"));
  }
  CHECK_THROWS_WITH(recipe_of(layer + "pad=2 pad_mode=reflect", "expand/merged+"), doctest::Contains("reflection"));
  CHECK_THROWS_WITH(recipe_of(layer + "dilation=3", "expand/merged+"), doctest::Contains("further apart"));
  CHECK_THROWS_WITH(recipe_of(layer + "workspace_limit=0", "expand/input+"), doctest::Contains("workspace"));
}

TEST_CASE("expand: a real layer gets a fast family on every card, in every pass") {
  for (const char* target : {"sm_90", "sm_86", "gfx1100", "acm-g10"}) {
    for (const char* key :
         {"pad_mode=reflect", "nearest=2", "pixel_shuffle=2", "nearest=2 pad_mode=circular pixel_shuffle=2"}) {
      for (const std::string& pass : each_pass(std::string("n=4 c=64 k=128 in=48x48 filter=3 pad=1 type=f16 ") + key)) {
        const std::string chosen =
            core::rank_kernels(conv_of(pass), core::named_target(target), {}).choices.at(0).kernel;
        CHECK_MESSAGE(chosen.find("direct/") == std::string::npos, target, ": ", pass, " gets ", chosen);
      }
    }
  }
}

}  // namespace
}  // namespace clconv::test
