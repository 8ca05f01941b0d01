// math=bf16x3.
#include <doctest/doctest.h>

#include <cmath>
#include <limits>

#include "algorithms/registry.hpp"
#include "device/targets.hpp"
#include "select/ranking.hpp"
#include "support/checks.hpp"

namespace clconv::test {
namespace {

constexpr const char* kTriplesOnFma = "repack/bf16x3+igemm/fma-32x32x8-w4x4-s2";

std::string chosen_for(const std::string& words, std::string_view target) {
  return core::rank_kernels(conv_of(words), core::named_target(target)).choices.at(0).kernel;
}

TEST_CASE("bf16x3: it is asked for, and then takes each card's unit for bf16, or else plain f32") {
  const std::string layer = "n=32 c=512 k=512 in=28x28 filter=3 stride=2 pad=1 ";
  for (const auto& [target, unit] :
       std::initializer_list<std::pair<const char*, const char*>>{{"sm_90", "hopper/"},
                                                                  {"sm_80", "igemm/mma"},
                                                                  {"gfx942", "igemm/mfma"},
                                                                  {"gfx1201", "igemm/wmma"},
                                                                  {"pvc", "igemm/dpas"}}) {
    const auto ranking = core::rank_kernels(conv_of(layer + "math=bf16x3"), core::named_target(target), {"repack"});
    CHECK(ranking.choices.at(0).kernel.starts_with(core::concat("repack/bf16x3+", unit)));
    for (const char* math : {"math=default", "math=strict", "math=tf32"}) {
      CHECK_THROWS_WITH(core::make_recipe(conv_of(layer + math), core::named_target(target), ranking.choices[0].kernel),
                        doctest::Contains("only with math=bf16x3"));
    }
  }
  CHECK(chosen_for(layer + "math=bf16x3", "sm_90").starts_with("repack/bf16x3"));
  for (const char* target : {"sm_75", "gfx1030", "tgllp"})
    CHECK(chosen_for(layer + "math=bf16x3", target) == chosen_for(layer, target));
  CHECK(chosen_for(layer + "type=f16 math=bf16x3", "sm_90") == chosen_for(layer + "type=f16", "sm_90"));
}

TEST_CASE("bf16x3: each pass triples the channels or images that it sums") {
  check_kernel("math=bf16x3 n=2 c=13 k=10 in=7x6 filter=1x2 stride=2x1 bias=1 constant_w=1", kTriplesOnFma, blended());
  check_kernel("math=bf16x3 n=2 c=6 k=32 groups=2 in=7x6 filter=3x2 pass=bwd-data layout=nhwc", kTriplesOnFma);
  check_plan(Plan(emulating_engine(), Problem("math=bf16x3 n=3 c=13 k=10 in=7x6 filter=2 pass=bwd-weights"),
                  {.kernel = on_gpu() ? "repack/bf16x3+igemm" : "repack/bf16x3+igemm/twin"}));
}

TEST_CASE("bf16x3: infinities, NaNs and the largest values stay what they are in f32") {
  constexpr float kLargest = std::numeric_limits<float>::max(), kInfinite = std::numeric_limits<float>::infinity();
  const std::vector<float> values = {kInfinite, -kInfinite, std::nanf("1"),   kLargest,
                                     -kLargest, 0,          0x1.234568p-100F, 1};
  core::TrialOptions options;
  options.edit = [&](core::Inputs& inputs) {
    inputs[core::Role::x].stored = values;
    inputs[core::Role::w].stored = {0.5F, -0.7F, 0.3F};  // whose low parts are zero, of the same sign and of the other
  };
  const Problem problem(core::concat("math=bf16x3 c=1 k=3 filter=1 in=", values.size()));
  check_once(Plan(engine(), problem, {.kernel = kTriplesOnFma}), options);
  if (on_gpu()) check_once(Plan(engine(), problem, {.kernel = "repack"}), options);
}

TEST_CASE("bf16x3: long sums keep the f32 bound on the tensor cores" * sweeps(40)) {
  if (!require_path("nvidia-wgmma")) return;
  check_kernel("math=bf16x3 c=4096 k=64 in=8x8 filter=3 pad=1", "repack/bf16x3+hopper/g1x2-b1x1x4x8-c64-halo");
  const std::string gradient = "math=bf16x3 n=8 c=16 k=16 in=256x256 filter=1 pass=bwd-weights";
  check_kernels(gradient, {"repack/bf16x3+hopper/g1x1-b1x1x128x1-c16",
                           "repack/bf16x3+hopper/g1x1-b1x1x128x1-c16-split13", "repack/bf16x3+igemm"});
}

}  // namespace
}  // namespace clconv::test
