// Unsigned bytes and zero points. Most results are the exact sums, so that no rounding hides a wrong term.
#include <doctest/doctest.h>

#include <string>

#include "algorithms/registry.hpp"
#include "base/text.hpp"
#include "device/targets.hpp"
#include "problem/problem_text.hpp"
#include "select/ranking.hpp"
#include "support/checks.hpp"

namespace clconv::test {
namespace {

using core::concat;

// Partial tiles on every side, gaps, and a last stage that the terms do not fill.
constexpr std::string_view kLayer = "n=2 c=48 k=80 in=7x6 filter=3x2 pad=1 pass=fwd ";
constexpr std::string_view kZeros = " x_zero=1 w_zero=channel ";
constexpr std::string_view kRequantised = " out_type=u8 y_zero=1 scales=1 bias=1 ";

void check_emulated(const std::string& words, std::string_view kernel) {
  if (!in_shard(words, kernel)) return;
  check_plan(Plan(emulating_engine(), Problem(concat(kLayer, words)), {.kernel = concat("igemm/twin-", kernel)}));
}

core::Recipe chosen_recipe(std::string_view words, const core::DeviceInfo& card) {
  const core::Conv conv = core::lower(
      core::parse_problem(concat("n=32 c=128 k=128 in=28x28 filter=3x3 pad=1 layout=nhwc pass=fwd ", words)));
  return core::make_recipe(conv, card, core::rank_kernels(conv, card, {}).choices.at(0).kernel);
}

TEST_CASE("quantised: the direct kernel takes groups, a transposed layer and the whole epilogue") {
  check_kernel(concat("n=2 c=6 k=4 in=5x4 filter=3 stride=2 pad=1 groups=2 transposed=1 type=u8 w_type=i8", kZeros,
                      kRequantised, "residual=post act=relu"),
               "direct", blended());
}

TEST_CASE("quantised: y_zero is added last, so a large bias that cancels does not round it away") {
  core::TrialOptions options;
  options.edit = [](core::Inputs& inputs) {
    inputs.alpha = 1;
    inputs[core::Role::x].stored = {1};
    inputs[core::Role::w].stored = {-1};
    inputs[core::Role::scales].stored = {0x1p25F};
    inputs[core::Role::bias].stored = {0x1p25F};
    inputs[core::Role::y_zero].stored = {101};
  };
  const Problem problem(concat("c=1 k=1 in=1 filter=1 pass=fwd type=u8 w_type=i8", kRequantised));
  check_once(Plan(engine(), problem, {.kernel = "direct/general"}), options);
}

TEST_CASE("quantised: bytes that wait in registers are flipped and summed there") {
  check_kernel(concat(kLayer, "type=u8 groups=2 upsample=2", kZeros), "igemm/fma-32x32x16-w4x4-s2-split3");
  check_kernel(concat(kLayer, "type=i8 w_type=u8 layout=nhwc pixel_shuffle=2", kZeros), "igemm/dot-32x16x32-w4x2-s2");
  check_kernel("n=2 c=16 k=12 in=6x6 op=shift filter=3x3 type=u8", "igemm/dot-32x16x32-w4x2-s2");
  check_emulated(concat("type=u8 layout=nhwc transposed=1 stride=2", kZeros), "gfx942-64x64x64-w32x32-s2");
}

TEST_CASE("quantised: NVIDIA's waves share the sums of their fragments") {
  check_emulated(concat("type=u8 w_type=i8 layout=nhwc", kZeros), "sm_80-64x64x64-w32x32-s3-split2-join");
  // Both tiles are turned, and three waves load each fragment of the factor.
  check_emulated(concat("type=i8 w_type=u8 n=16 in=3x2 layout=chwn", kZeros), "sm_80-48x32x64-w16x16-s2");
  check_emulated(concat("type=u8 layout=nhwc x_zero=1 w_zero=1", kRequantised), "sm_75-32x32x32-w16x32-s2");
  // Four waves share one operand and two the other. The stages are whole channels, and the last split has none.
  check_emulated(concat("c=128 filter=2x1 type=u8 layout=nhwc", kZeros), "sm_80-32x64x128-w16x16-s3-split3");
  check_emulated("type=u8 layout=nhwc x_zero=1 w_zero=1", "sm_80-128x32x128-w32x16-s2");
}

TEST_CASE("quantised: a constant filter's columns are summed once") {
  const auto constant = [](std::string_view words) { return concat(words, " constant_w=1"); };
  check_kernel(concat(kLayer, constant("type=u8 groups=2"), kZeros), "igemm/fma-32x32x16-w4x4-s2-split3");
  check_kernel(concat(kLayer, constant("type=u8 w_type=i8 layout=nhwc pixel_shuffle=2")), "igemm/dot-32x16x32-w4x2-s2");
  check_emulated(constant("type=u8 layout=nhwc transposed=1 groups=2 x_zero=1"), "gfx942-64x64x64-w32x32-s2");
  check_emulated(constant("type=u8 w_type=i8 layout=nhwc x_zero=1"), "sm_80-64x64x64-w32x32-s3-split2-join");
  check_emulated(concat(constant("type=u8 n=16 in=3x2 layout=chwn"), kZeros), "sm_80-48x32x64-w16x16-s2");

  const auto prepares = [&](std::string_view words, std::string_view card) {
    return chosen_recipe(constant(words), core::named_target(card)).prepared_bytes > 0;
  };
  CHECK(prepares("type=u8 x_zero=1", "sm_89"));
  CHECK(prepares("type=u8", "gfx1100"));  // whose flipped bytes have a zero point
  CHECK(!prepares("type=u8 w_zero=1", "sm_89"));
  CHECK(!prepares("type=u8 x_zero=1 transposed=1 stride=2", "sm_89"));  // each phase meets other taps
}

TEST_CASE("quantised: each variant of the instruction is right, with every candidate") {
  if (!require_path("nvidia-u8")) return;
  for (const char* types : {"type=u8", "type=u8 w_type=i8", "type=i8 w_type=u8", "type=i8"}) {
    check_all_kernels(concat(kLayer, "n=24 layout=nhwc ", types, kZeros));
  }
  check_all_kernels(concat(kLayer, "n=24 layout=nhwc type=u8 constant_w=1", kZeros));
}

TEST_CASE("quantised: it runs on each card's matrix unit, and on NVIDIA's only once u8 is proved") {
  const std::string words = concat("type=u8 w_type=i8", kZeros, kRequantised);
  CHECK(chosen_recipe(words, core::named_target("gfx942")).paths.contains(core::Path::amd_mfma));
  CHECK(chosen_recipe(words, core::named_target("gfx1100")).paths.contains(core::Path::amd_wmma));
  CHECK(chosen_recipe(words, core::named_target("acm-g10")).paths.contains(core::Path::intel_dpas));

  core::DeviceInfo card = core::named_target("sm_90");
  CHECK(chosen_recipe(words, card).paths.contains(core::Path::nvidia_u8));
  card.state(core::Path::nvidia_u8).obstacle = "it failed its probe";
  CHECK(!chosen_recipe(words, card).paths.contains(core::Path::nvidia_mma));
  CHECK(chosen_recipe("type=i8", card).paths.contains(core::Path::nvidia_mma));
}

}  // namespace
}  // namespace clconv::test
