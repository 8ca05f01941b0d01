// Atomic splits, work_groups, int8, upsampled input and CHWN on the implicit GEMM.
#include <doctest/doctest.h>

#include <algorithm>
#include <limits>

#include "algorithms/igemm/view.hpp"
#include "algorithms/registry.hpp"
#include "base/text.hpp"
#include "device/targets.hpp"
#include "problem/problem_text.hpp"
#include "select/ranking.hpp"
#include "support/checks.hpp"

namespace clconv::test {
namespace {

using core::concat;

constexpr std::string_view kFma = "igemm/fma-32x32x16-w4x4-s2";

/// A small tile where compiling is slow, and on a GPU the model's choice too, which is on its matrix unit.
void check_igemm(const std::string& words, std::string_view small_tile, const core::TrialOptions& options = {}) {
  check_kernel(words, std::string(small_tile), options);
  if (on_gpu()) check_kernel(words, "igemm", options);
}

core::Conv lowered(std::string_view words) { return core::lower(core::parse_problem(words)); }

struct Chosen {
  explicit Chosen(const std::string& words, std::string_view target = "sm_90") {
    const core::DeviceInfo card = core::named_target(target);
    kernel = core::rank_kernels(lowered(words), card, {"igemm"}).choices.at(0).kernel;
    recipe = core::make_recipe(lowered(words), card, kernel);
  }

  bool is(std::string_view kind) const { return kernel.find(kind) != std::string::npos; }
  bool includes(std::string_view text) const { return recipe.programs.back().text.find(text) != std::string::npos; }

  std::string kernel;
  core::Recipe recipe;
};

std::string long_gradient(std::string_view words = "") {
  return concat("n=64 c=64 k=64 in=56x56 filter=3x3 pad=1 pass=bwd-weights ", words);
}

TEST_CASE("atomics: splits add to a result that nobody cleared, or to beta times it") {
  const std::string layer = "n=3 c=10 k=36 in=9x7 filter=2x3 pad=1 pass=bwd-weights deterministic=0 ";
  for (const char* variant : {"w_strides=80x8x4x1 bias=1", "type=f16 out_type=f32 layout=nhwc groups=2 stride=2"}) {
    for (const char* splits : {"-atomic3", "-atomic40"}) {  // more than there are steps
      check_kernel(layer + variant, concat(kFma, splits));
      check_kernel(layer + variant, concat(kFma, splits), blended());
    }
  }
}

TEST_CASE("atomics: the model's choice is right, on the matrix unit where there is one") {
  const std::string layer = "n=8 c=16 k=16 in=16x16 filter=3x3 pad=1 pass=bwd-weights deterministic=0 work_groups=64 ";
  for (const char* variant : {"type=bf16 out_type=f32 layout=nhwc", "type=f16 out_type=f32", "type=f32"}) {
    const Plan plan(engine(), Problem(layer + variant), {.kernel = "igemm"});
    CHECK_MESSAGE(plan.kernel().find("-atomic") != std::string::npos, plan.kernel());
    CHECK(plan.workspace_bytes() == 0);
    check_plan(plan, blended());
    if (!on_gpu()) break;
  }
}

TEST_CASE("atomics: a NaN or an infinity ends the loop of compare-and-swap") {
  for (const float value : {std::numeric_limits<float>::quiet_NaN(), std::numeric_limits<float>::infinity()}) {
    core::TrialOptions options;
    options.edit = [=](core::Inputs& inputs) { inputs[core::Role::x].stored.at(24) = value; };
    check_kernel("n=3 c=10 k=36 in=9x7 filter=2x3 pad=1 pass=bwd-weights deterministic=0 w_strides=80x8x4x1 bias=1",
                 concat(kFma, "-atomic3"), options);
  }
}

TEST_CASE("atomics: they are used only where allowed, and are native where the card has them") {
  CHECK(Chosen(long_gradient()).is("-split"));
  CHECK(Chosen(long_gradient("deterministic=0 type=f16")).is("-split"));
  const Chosen native(long_gradient("deterministic=0 workspace_limit=0"));
  CHECK(native.is("-atomic"));
  CHECK(native.includes("red.global.add.f32"));
  CHECK(Chosen(long_gradient("deterministic=0"), "gfx1030").includes("atomic_cmpxchg"));
  for (const char* variant :
       {"", "deterministic=0 type=f16", "deterministic=0 type=i8 out_type=f32", "deterministic=0 pass=fwd"}) {
    CHECK_THROWS_WITH(
        core::make_recipe(lowered(long_gradient(variant)), core::named_target("sm_90"), concat(kFma, "-atomic2")),
        doctest::Contains("adds atomically only"));
  }
}

TEST_CASE("work_groups: either kind of split launches at least that many, and less than one split more") {
  for (const int deterministic : {0, 1}) {
    for (const int64_t wanted : {100, 1000}) {
      const Chosen chosen(long_gradient(concat("deterministic=", deterministic, " work_groups=", wanted)));
      INFO(chosen.kernel);
      REQUIRE(chosen.is(deterministic == 1 ? "-split" : "-atomic"));
      const int64_t splits =
          core::parse_integer(chosen.kernel.substr(chosen.kernel.find_last_not_of("0123456789") + 1)).value_or(1);
      const int64_t groups = chosen.recipe.launches.at(deterministic == 1 ? 0 : 1).groups;
      CHECK(groups >= wanted);
      CHECK(groups - groups / splits < wanted);
    }
  }
  CHECK(Chosen(long_gradient("work_groups=1")).recipe.launches.size() == 1);
}

constexpr std::string_view kDot = "igemm/dot-32x16x32-w4x2-s2";

TEST_CASE("int8: each pass scales to another type, with bias and activation") {
  const std::string layer = "n=2 c=20 k=24 in=7x6 filter=3x2 pad=1 type=i8 ";
  check_igemm(layer + "out_type=i8 layout=nhwc scales=1 bias=1 act=relu", kDot, blended(4, 0));
  check_igemm(layer + "out_type=f16 pass=bwd-data stride=2 scales=1 bias=1 act=leaky_relu", kDot, blended());
  check_igemm(layer + "out_type=f32 pass=bwd-weights layout=chwn n=16", concat(kDot, "-split2"), blended());
}

TEST_CASE("int8: the longest sum that cannot overflow is exact, split or not") {
  const std::string words = "c=131071 k=2 in=3 filter=1 type=i8 layout=nhwc";
  core::TrialOptions extreme;
  extreme.edit = [](core::Inputs& inputs) {
    for (const core::Role role : {core::Role::x, core::Role::w}) std::ranges::fill(inputs[role].stored, -128.0F);
    inputs[core::Role::x].stored.at(0) = inputs[core::Role::w].stored.at(0) = -127;  // an odd sum, which no f32 holds
  };
  check_kernel(words, std::string(kDot), extreme);
  check_igemm(words, concat(kDot, "-split3"), extreme);
}

TEST_CASE("upsample: every pass, with strides that share a factor with it or do not") {
  const std::string layer = "n=2 c=6 k=10 in=5x6 filter=3x4 pad=2x1 ";
  check_igemm(layer + "upsample=2x4 stride=1x2 dilation=1x2 bias=1", kFma, blended());
  check_igemm(layer + "upsample=2x3 stride=3x1 pass=bwd-data layout=nhwc type=f16", kFma);
  check_igemm(layer + "upsample=3x2 stride=2x4 pass=bwd-weights", concat(kFma, "-split2"));
}

TEST_CASE("upsample: the zeros are not among the GEMM's terms") {
  for (const std::string& words : each_pass("n=2 c=8 k=8 filter=4x4 pad=1 pad_end=2")) {
    const auto products = [&](const char* image) {
      const core::Correlation sum = core::igemm::view_of(lowered(concat(words, ' ', image))).sum;
      int64_t count = sum.phase_rows() * sum.phase_terms();
      for (const core::CorrelationAxis& axis : sum.axes) count *= axis.row_period();
      return count;
    };
    CHECK_MESSAGE(4 * products("in=8x8 upsample=2") == products("in=16x16"), words);
  }
}

TEST_CASE("chwn: every pass reads vectors along the batch") {
  for (const std::string& words : each_pass("n=8 c=12 k=20 in=5x6 filter=3x2 pad=1 stride=1x2 layout=chwn type=f16")) {
    CHECK_MESSAGE(core::igemm::view_of(lowered(words)).source.vector == 8, words);
    check_igemm(words, kFma);
  }
}

}  // namespace
}  // namespace clconv::test
