// pad_mode, nearest and the prologue inside the loaders.
#include <doctest/doctest.h>

#include <algorithm>
#include <regex>

#include "algorithms/igemm/view.hpp"
#include "algorithms/registry.hpp"
#include "base/text.hpp"
#include "device/targets.hpp"
#include "select/ranking.hpp"
#include "support/checks.hpp"

namespace clconv::test {
namespace {

using core::concat;

constexpr const char* kHalf = " type=f16 layout=nhwc ";
constexpr const char* kPrologue = " in_affine=1 in_act=relu ";
constexpr const char* kTiling = "igemm/fma-32x32x8-w4x4-s2";

void check_emulated(const std::string& words, const std::string& kernel) {
  check_plan(Plan(emulating_engine(), Problem(words), {.kernel = kernel}));
}

TEST_CASE("input: a plain layer's programs have no file of a key that it lacks") {
  const core::DeviceInfo card = core::named_target("sm_90");
  const auto has_key_files = [&](const std::string& words, const std::string& prefix) {
    const core::Conv conv = conv_of("n=8 c=64 k=64 in=28x28 filter=3 pad=1 " + words);
    const std::regex banner("// ==== \\w+/(pad_mode|pad_fold|repeats|prologue|shuffled?|quantised|zeros|bytes|amend)");
    const core::Recipe recipe =
        core::make_recipe(conv, card, core::rank_kernels(conv, card, {prefix}).choices.at(0).kernel);
    return std::ranges::any_of(recipe.programs,
                               [&](const core::Program& program) { return std::regex_search(program.text, banner); });
  };
  for (const auto& [words, family] :
       std::initializer_list<std::pair<std::string, std::string>>{{kHalf, "hopper"},
                                                                  {kHalf, "igemm"},
                                                                  {"", "winograd"},
                                                                  {"c=3", "tiled"},
                                                                  {"", "direct"},
                                                                  {"groups=64", "depthwise/walk"},
                                                                  {"groups=16", "grouped/tile"}}) {
    CAPTURE(family);
    CHECK_FALSE(has_key_files(words, family));
    if (family != "winograd") CHECK(has_key_files(words + " pad_mode=reflect", family));
  }
}

TEST_CASE("input: the direct kernel finds every repeat of an element, in every pass") {
  for (const std::string& pass : each_pass("n=2 c=4 k=6 groups=2 in=5x4 filter=3x4 pad=-1x3 pad_end=4x1 stride=2x1 "
                                           "pad_mode=reflect nearest=2x1 dynamic=1")) {
    check_kernel(pass, "direct");
  }
  check_kernel(
      "n=2 c=3 k=2 in=3x4x2 filter=2x3x3 pad=2x1x2 dilation=1x2x1 pad_mode=circular nearest=1x2x3 pass=bwd-data",
      "direct");
}

TEST_CASE("input: the direct kernel changes a factor, and a shifted source") {
  check_kernel(
      concat("n=2 c=4 k=6 groups=2 in=5x4 filter=3 stride=2 transposed=1 type=bf16 pass=bwd-weights", kPrologue),
      "direct");
  check_kernel(concat("n=2 c=4 k=6 in=5x4 filter=3 op=shift", kPrologue), "direct");
}

TEST_CASE("input: the implicit GEMM changes tiles that span several images, as they land and as they are held") {
  check_emulated(concat("n=3 c=32 k=16 groups=2 in=3x5 filter=3 pad=1", kPrologue, kHalf),
                 "igemm/twin-sm_80-32x16x32-w32x16-s3");
  check_kernel(
      concat("n=4 c=5 k=9 in=4x3x3 filter=2 pad=1x0x3 pad_mode=replicate layout=chwn pass=bwd-weights", kPrologue),
      kTiling);
}

TEST_CASE("input: after merged taps, the implicit GEMM pads the elements and not their repeats") {
  check_kernel(concat("n=2 c=8 k=4 in=3x4 filter=3x4 pad=2x5 pad_mode=circular nearest=2x3", kPrologue),
               concat("expand/merged+", kTiling));
}

TEST_CASE("input: the implicit GEMM keeps its vectors, unless they would cross a padding or a change of scale") {
  const auto vector_of = [](const char* words) {
    return core::igemm::view_of(conv_of(concat("n=2 k=8 in=8x8 type=f16 ", words))).source.vector;
  };
  CHECK(vector_of("c=64 filter=3 pad=1 layout=nhwc pad_mode=reflect in_affine=1") == 8);
  CHECK(vector_of("c=64 filter=3x1 pad=1x0 pad_mode=reflect in_affine=1") == 8);
  CHECK(vector_of("c=64 filter=1x3 pad=0x8 pad_mode=circular") == 1);
  CHECK(vector_of("c=2 filter=4 stride=4 layout=nhwc in_act=relu") == 8);
  CHECK(vector_of("c=2 filter=4 stride=4 layout=nhwc in_affine=1") == 2);
}

TEST_CASE("input: the tiled kernels") {
  check_emulated(concat("c=3 k=32 in=5x16 filter=3 pad=2x9 pad_mode=reflect", kHalf), "few_in/twin-4x16-k32-r1");
  check_emulated(concat("n=2 c=12 k=3 in=5x9 filter=3 pad=1", kPrologue, kHalf), "few_out/twin-8x16-r2");
  check_kernel(concat("n=3 c=6 k=4 groups=2 in=2x5x8 filter=3 pad=1 pad_mode=circular pass=bwd-weights", kPrologue),
               "spans/fma-2x2x8-k2-c2-i1x3x3-r2-l2");
}

TEST_CASE("input: tiles fold the gradient of their padding, before the epilogue") {
  const auto check_folded = [](const char* words, const char* kernel) {
    const Problem problem(concat(words, " pass=bwd-data bias=1 residual=pre act=relu", kHalf));
    check_plan(Plan(emulating_engine(), problem, {.kernel = kernel}), blended());
  };
  check_folded("c=24 k=3 in=9x27 filter=3 pad=1x2 pad_mode=reflect", "few_in/twin-4x16-k32-r1");
  check_folded("n=2 c=3 k=8 in=13x30 filter=4 stride=2 pad=2x3 pad_end=1x2 pad_mode=replicate", "few_out/twin-8x16-r2");
}

TEST_CASE("input: Winograd, whose product pads the depth, and the CPU's kernel") {
  check_kernel(concat("n=2 c=4 k=4 in=3x5x4 filter=3 pad=1x2x1 pad_mode=reflect layout=nhwc", kPrologue),
               concat("winograd/f2x2-v4+", kTiling));
  check_kernel("n=2 c=10 k=8 in=7x9 filter=3 pad=4x3 pad_end=-1x2 stride=2 pad_mode=replicate layout=nhwc",
               "cpu/columns-4x1x8");
}

TEST_CASE("input: the weight gradient of an empty batch reads no scales") {
  for (const char* kernel : {kTiling, "winograd"})
    check_kernel(concat("n=0 c=16 k=16 in=5x4 filter=3 pad=1 pass=bwd-weights", kPrologue), kernel);
}

TEST_CASE("input: a card that fails the probes keeps Hopper's pipeline, behind a copy") {
  core::DeviceInfo card = core::named_target("sm_90");
  card.state(core::Path::nvidia_amend).obstacle = "it failed its probe";
  const core::Conv conv = conv_of(concat("n=8 c=512 k=512 in=64x64 filter=3 pad=1 pad_mode=reflect", kHalf));
  CHECK(core::rank_kernels(conv, card, {}).choices.at(0).kernel.starts_with("expand/input+hopper/"));
}

TEST_CASE("input: depthwise and grouped layers") {
  check_kernel(concat("n=2 c=4 k=8 groups=4 in=7x5 filter=3 pad=3x2 dilation=2 pad_mode=circular", kPrologue, kHalf),
               "depthwise/walk-c4-1x2-r3-g2x8");
  check_kernel(concat("n=2 c=6 k=6 groups=3 in=5x6 filter=3 pad=1 pass=bwd-weights", kPrologue),
               "grouped/tile-g2-3x1x6-k2");
  check_emulated(concat("n=3 c=16 k=16 groups=2 in=3x5 filter=3 pad=1 pad_mode=reflect", kPrologue, kHalf),
                 "grouped/twin-g2-2x3x5-w1-s2-split1");
}

TEST_CASE("input: the model takes the fused kernels where a copy would be a pass over memory") {
  const auto chosen = [](const std::string& words) {
    return core::rank_kernels(conv_of(words + kHalf), core::named_target("sm_86")).choices.at(0).kernel;
  };
  CHECK(chosen("n=8 c=3 k=32 in=512x512 filter=9 pad=4 pad_mode=reflect").starts_with("few_in/"));
  CHECK(chosen("n=4 c=128 k=3 in=512x512 filter=3 pad=1 in_affine=1 in_act=silu").starts_with("few_out/"));
  CHECK(chosen("n=8 c=32 k=3 in=512x512 filter=9 pad=4 pad_mode=reflect pass=bwd-data").starts_with("few_in/"));
  CHECK(chosen("n=8 c=128 k=128 in=64x64 filter=3 pad=1 pad_mode=reflect").starts_with("igemm/"));
  CHECK(chosen("n=64 c=144 k=144 groups=144 in=56x56 filter=3 pad=1 in_affine=1").starts_with("depthwise/"));
}

}  // namespace
}  // namespace clconv::test
