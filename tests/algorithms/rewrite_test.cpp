#include <doctest/doctest.h>

#include "algorithms/registry.hpp"
#include "device/targets.hpp"
#include "formats/problem_list.hpp"
#include "problem/problem_text.hpp"
#include "select/ranking.hpp"
#include "select/roofline.hpp"
#include "support/checks.hpp"
#include "support/fake_cpu.hpp"

namespace clconv::test {
namespace {

// One program of it serves all these layers, so only the gathers are compiled.
constexpr const char* kRest = "+direct/general-any";

void check_rewritten(const std::string& words, const std::string& how) {
  check_kernel(words, "rewrite/" + how + kRest, blended());
}

core::Recipe recipe_of(const std::string& words, const std::string& how) {
  return core::make_recipe(conv_of(words), core::named_target("sm_89"), "rewrite/" + how + kRest);
}

TEST_CASE("rewrite: channels that lie evenly apart are seen where they are, with no copy") {
  for (const auto& [layer, how] : {std::pair{"n=3 c=5 k=4 in=3x4 filter=3x4", "fold2"},
                                   {"n=3 c=6 k=4 groups=2 in=2x3x4 filter=2x3x4", "fold3"},
                                   {"n=2 c=3 k=4 in=8x15 filter=4x5 stride=4x5 layout=nhwc", "fold1"},
                                   {"n=2 c=1 k=6 in=48 filter=16 stride=8 pad=8", "fold1"},
                                   {"n=2 c=3 k=4 in=5x3x4 filter=3x1x1 pad=1x0x0", "axes"},
                                   {"n=2 c=3 k=4 in=7x1 filter=3x1 stride=2x1 layout=nhwc", "axes"}}) {
    for (const std::string& words : each_pass(layer)) {
      CHECK_MESSAGE(recipe_of(words, how).launches.size() == 1, words);
      check_rewritten(words, how);
    }
  }
}

TEST_CASE("rewrite: copies have the padding, the ragged ends and the epilogue") {
  for (const std::string& words : each_pass("n=2 c=3 k=4 in=13x24 filter=5x11 stride=3x4 pad=2x6 pad_end=0x1")) {
    check_rewritten(words, "fold2");
  }
  check_rewritten("n=2 c=3 k=4 in=9x16 filter=4 stride=4 pass=bwd-data residual=post type=f16 layout=nhwc", "fold2");
  check_rewritten("n=2 c=4 k=4 in=3x5 filter=4 stride=4 transposed=1 bias=1 act=prelu layout=nhwc", "fold1");
}

TEST_CASE("rewrite: a band has the taps on its diagonals") {
  for (const std::string& words : each_pass("n=2 c=2 k=4 groups=2 in=3x50 filter=2x13 stride=1x2 pad=1x5 type=f16")) {
    check_rewritten(words, "fold1-band4");
  }
}

TEST_CASE("rewrite: copies that pass the workspace's limit are made in portions") {
  for (const std::string& words : each_pass("n=5 c=3 k=2 in=24x24 filter=4 stride=4 workspace_limit=20000")) {
    CHECK(recipe_of(words, "fold2").launches.size() > 4);
    check_rewritten(words, "fold2");
  }
}

TEST_CASE("rewrite: a constant filter is folded once") {
  const std::string layer = "n=2 c=1 k=4 in=48 filter=13 stride=8 constant_w=1";
  const core::Recipe recipe = recipe_of(layer, "fold1");
  CHECK(recipe.prepared_bytes == 4 * 16 * 4);
  CHECK(recipe.workspace_bytes == 0);
  check_rewritten(layer, "fold1");
}

TEST_CASE("rewrite: what would change the result, or needs room that is not there, is refused") {
  const std::string layer = "c=2 k=2 in=50 stride=4 ";
  CHECK_THROWS_WITH(recipe_of(layer + "filter=7 math=strict", "fold1"), doctest::Contains("taps of zero"));
  CHECK_NOTHROW(recipe_of(layer + "filter=8 math=strict", "fold1"));
  CHECK_THROWS_WITH(recipe_of(layer + "filter=8 dilation=2", "fold1"), doctest::Contains("no dilation"));
  CHECK_THROWS_WITH(recipe_of(layer + "filter=8", "fold2"), doctest::Contains("axes that the layer has"));
  CHECK_THROWS_WITH(recipe_of(layer + "filter=8 workspace_limit=0", "fold1"), doctest::Contains("workspace"));
  CHECK_THROWS_WITH(recipe_of(layer + "filter=8 pass=bwd-weights", "fold1-band4"), doctest::Contains("bound of f32"));
}

TEST_CASE("rewrite: no kind of cliff is left to the general kernel, or far from a card's roofline") {
  constexpr double kFurthest = 5;
  const std::array arguments = {"@" + source_path("bench/workloads/cliffs.txt")};
  for (const core::Problem& problem : core::read_problems(arguments)) {
    for (const core::DeviceInfo& device :
         {core::named_target("sm_89"), core::named_target("gfx1100"), fake_cpu(1 << 20)}) {
      const core::Choice choice = core::rank_kernels(core::lower(problem), device).choices.at(0);
      INFO(device.name, ": ", core::text_of(problem), " gets ", choice.kernel);
      CHECK(choice.kernel.find("direct/") == std::string::npos);
      if (!device.is_cpu) {
        CHECK(choice.seconds < kFurthest * (core::roofline_of(problem, device).seconds + device.launch_seconds));
      }
    }
  }
}

}  // namespace
}  // namespace clconv::test
