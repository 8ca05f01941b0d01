// Splits that are added up in their own launch: on NVIDIA's counters, and elsewhere on emulated ones.
#include <doctest/doctest.h>

#include "algorithms/registry.hpp"
#include "base/text.hpp"
#include "device/targets.hpp"
#include "select/ranking.hpp"
#include "support/checks.hpp"

namespace clconv::test {
namespace {

using core::concat;

constexpr const char* kTiling = "igemm/fma-32x32x8-w4x4-s2";

void check_joined(const std::string& words, int splits) {
  if (on_gpu() && !require_path("nvidia-join")) return;
  const Plan plan(on_gpu() ? engine() : emulating_engine(), Problem(words),
                  {.kernel = concat(kTiling, "-split", splits, "-join")});
  CHECK(plan.launches() == 1);
  check_plan(plan, blended());
}

std::string refusal_of(const std::string& words, const char* target, const char* ending) {
  std::vector<std::string> refusals;
  core::recipe_for(conv_of("c=64 k=64 in=9x9 filter=3 " + words), core::named_target(target), concat(kTiling, ending),
                   refusals);
  return core::join(refusals, "");
}

TEST_CASE("join: each pass is one launch, with its epilogue, phases of unequal size, and more splits than steps") {
  const std::string layer = "n=2 c=40 k=36 in=9x7 filter=2x3 pad=1 stride=2 ";
  check_joined(layer + "pass=fwd groups=2 bias=1 act=relu residual=pre", 2);
  check_joined(layer + "pass=bwd-data type=f16 layout=nhwc", 3);
  check_joined(layer + "pass=bwd-weights", 9);
}

TEST_CASE("join: integer sums stay exact") { check_joined("c=70 k=9 in=6x6 filter=3 type=i8 pass=fwd", 5); }

TEST_CASE("join: a sum of negative zeros keeps its sign, whichever split arrives last") {
  if (on_gpu() && !require_path("nvidia-join")) return;
  constexpr size_t kTerms = 3072, kSide = 32;
  const Plan plan(on_gpu() ? engine() : emulating_engine(), Problem("c=3072 k=32 in=32 filter=1"),
                  {.kernel = concat(kTiling, "-split3-join")});
  const auto filled = [](float value) {
    return core::create_buffer(context(), kTerms * kSide * sizeof(float), std::vector(kTerms * kSide, value).data());
  };
  const core::ClBuffer x = filled(1e-30F), w = filled(-1e-30F), y = filled(1);
  const core::ClBuffer workspace = core::create_buffer(context(), plan.workspace_bytes());
  int negative_zeros = 0;
  for (int run = 0; run < 50; ++run) {
    plan.submit(testbed().queue(), {x.get(), w.get(), y.get()}, workspace.get());
    uint32_t bits = 0;
    clEnqueueReadBuffer(testbed().queue(), y.get(), CL_TRUE, 0, sizeof(bits), &bits, 0, nullptr, nullptr);
    negative_zeros += bits == 0x80000000U ? 1 : 0;
  }
  CHECK(negative_zeros == 50);
}

TEST_CASE("join: Hopper's warpgroups each join their own part, also when a work-group has several tiles") {
  if (!require_path("nvidia-wgmma") || !require_path("nvidia-join")) return;
  const std::string half = " filter=3x3 pad=1 type=f16 layout=nhwc";
  for (const char* layer : {"n=1 c=512 k=200 in=20x19 bias=1 residual=pre", "n=30 c=192 k=72 in=20x19 out_type=f32",
                            "n=3 c=136 k=256 in=20x19 stride=2 pass=bwd-data"}) {
    check_kernels(layer + half, {"hopper/g1x2-b1x1x8x4-c64-split3-join", "hopper/g2x1-b1x1x8x5-c64-halo-split2-join"},
                  blended());
  }
  check_kernel("n=8 c=72 k=136 in=20x19 pass=bwd-weights" + half, "hopper/g2x1-b1x1x8x4-c64-split7-join", blended());
}

TEST_CASE("join: it is refused without its path, its workspace or a split") {
  CHECK(refusal_of("", "sm_75", "-split4-join") == "");
  CHECK(refusal_of("", "gfx1100", "-split4-join").find("needs nvidia-join") != std::string::npos);
  CHECK(refusal_of("", "sm_75", "-join").find("from 2 to 64 splits") != std::string::npos);
  CHECK(refusal_of("", "sm_75", "-split65-join").find("from 2 to 64 splits") != std::string::npos);
  CHECK(refusal_of("dynamic=1", "sm_75", "-split4-join").find("dynamic=1") != std::string::npos);
  CHECK(refusal_of("workspace_limit=1000", "sm_75", "-split4-join").find("workspace") != std::string::npos);
}

TEST_CASE("join: the model takes it for a small layer with a long sum, and not for a large one") {
  const auto joins = [](const char* words) {
    return core::rank_kernels(conv_of(words), core::named_target("sm_90")).choices.at(0).kernel.find("-join") !=
           std::string::npos;
  };
  CHECK(joins("c=512 k=512 in=20x20 filter=3 pad=1 type=f16 layout=nhwc"));
  CHECK(!joins("n=64 c=512 k=1024 in=14x14 filter=1 pass=bwd-weights"));
}

}  // namespace
}  // namespace clconv::test
