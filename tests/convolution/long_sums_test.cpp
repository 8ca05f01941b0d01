// The f32 bound on same-sign data, for sums that are long at each level at which a family adds.
#include <doctest/doctest.h>

#include "base/error.hpp"
#include "device/targets.hpp"
#include "problem/problem_text.hpp"
#include "select/ranking.hpp"
#include "support/checks.hpp"

namespace clconv::test {
namespace {

void check_same_sign(const std::string& words, const std::string& kernel, const Engine& planner = engine()) {
  core::TrialOptions options;
  options.data = core::Data::same_sign;
  check_once(Plan(planner, Problem(words), {.kernel = kernel}), options);
}

TEST_CASE("a weight gradient of 100,000 terms keeps the f32 bound, with or without workspace") {
  const std::string words = "n=32 c=4 k=8 in=58x58 filter=3 pass=bwd-weights";
  for (const char* kernel : {"", "igemm", "direct", "spans"}) check_same_sign(words, kernel);
  check_same_sign(words + " math=strict workspace_limit=0", "igemm");
  check_same_sign(words, "igemm/fma-16x16x32-w4x4-s2-ways4");
}

TEST_CASE("the error of a weight gradient does not grow with the number of its blocks") {
  const std::string words = "n=64 c=2 k=2 in=256x256 filter=1x2 pass=bwd-weights workspace_limit=0";
  for (const char* kernel : {"direct", "spans", "cpu/columns-6x2x8"}) check_same_sign(words, kernel);
  check_same_sign(words + " groups=2", "depthwise/walk-c1-1x4-r4-g1x2");
  check_same_sign(words + " groups=2", "depthwise/tile-g1-2x2x4-k1");
}

TEST_CASE("nor with the number of its splits") {
  check_same_sign("n=64 c=2 k=2 groups=2 in=64x64 filter=1x2 pass=bwd-weights",
                  "depthwise/walk-c1-1x4-r4-g1x2-split4096");
}

TEST_CASE("a forward sum of thousands of terms keeps the f32 bound") {
  const std::string words = "c=512 k=4 in=8x8 filter=3 pass=fwd";
  for (const char* kernel : {"", "igemm/fma-32x32x32-w4x4-s2", "tiled/fma-1x6x8-k4-c8-i2x4"}) {
    check_same_sign(words, kernel);
  }
  check_same_sign("c=32 k=2 in=32x32 filter=31 pass=fwd", "tiled/fma-1x2x4-k2-c2-i2x2");
  check_same_sign("c=16 k=16 groups=2 in=16x20 filter=16x17 pass=fwd", "grouped/tile");
}

TEST_CASE("so does an f32 result of 16-bit operands") {
  const std::string words = " pass=bwd-weights type=f16 out_type=f32 layout=nhwc workspace_limit=0";
  check_same_sign("n=8 c=3 k=16 in=32x32 filter=3" + words, "few_weights/twin", emulating_engine());
  check_same_sign("n=600 c=16 k=16 groups=2 in=4x8 filter=1x2" + words, "grouped/twin-g2-1x2x8-w1-s1-split1",
                  emulating_engine());
}

TEST_CASE("a released id whose sums are too long plans as its successor") {
  const auto successor = [](const std::string& words, const std::string& kernel) {
    const core::Conv conv = core::lower(core::parse_problem(words));
    const core::Choice choice = core::rank_kernels(conv, core::named_target("sm_90"), {kernel}).choices.at(0);
    CHECK(choice.origin == core::Origin::forced);
    CHECK(choice.kernel != kernel);
    return choice.kernel;
  };
  const std::string gradient = "n=32 c=64 k=64 in=56x56 filter=1 pass=bwd-weights deterministic=0";
  CHECK(successor(gradient, "igemm/fma-64x64x16-w8x4-s2-atomic262").starts_with("igemm/fma-"));
  CHECK(!successor("c=1 k=1 in=512x512 filter=33 pad=16", "tiled/fma-1x32x32-k1-c1-i16x1").starts_with("tiled/"));
  CHECK_THROWS_AS(successor(gradient, "igemm/fma-65x64x16-w8x4-s2-atomic262"), core::Error);
}

}  // namespace
}  // namespace clconv::test
