// Shift convolution on the implicit GEMM. Where compiling is slow, passes, layouts and edges are covered pairwise.
#include <doctest/doctest.h>

#include <algorithm>
#include <limits>

#include "base/text.hpp"
#include "problem/problem_text.hpp"
#include "reference/pattern.hpp"
#include "support/checks.hpp"

namespace clconv::test {
namespace {

using core::concat;

// Several tiles and a partial one on every side, with image borders inside tiles.
constexpr std::string_view kLayer = "op=shift n=4 c=40 k=40 in=6x8 filter=3x5 ";
constexpr std::string_view kFma = "igemm/fma-32x32x16-w4x4-s2";

/// Any place in the window for each channel, unlike the defaults, which repeat.
core::TrialOptions with_random_shifts(const std::string& words, core::TrialOptions options = {}) {
  const core::Problem problem = core::parse_problem(words);
  for (int64_t index = 0; index < 2 * problem.c.value_or(0); ++index) {
    const auto window = static_cast<uint64_t>(problem.filter.at(index % 2));
    const uint64_t place = core::random_bits(1, index) % window;
    options.shifts.push_back(static_cast<int32_t>(place) - static_cast<int32_t>(window / 2));
  }
  return options;
}

void check_on(const Engine& planner, std::string_view variant, std::string_view kernel) {
  const std::string words = concat(kLayer, variant);
  for (const core::TrialOptions& options : {core::TrialOptions{}, with_random_shifts(words, blended())}) {
    check_plan(Plan(planner, Problem(words), {.kernel = std::string(kernel), .shifts = options.shifts}), options);
  }
}

void check_fma(std::string_view variant, std::string_view suffix = "") {
  check_on(engine(), variant, concat(kFma, suffix));
}

TEST_CASE("shift: x is read through the window's guards") {
  check_fma("layout=nchw edge=zero stride=2x3 bias=1 act=relu");
  check_fma("layout=chwn edge=keep type=f16", "-split2");
  check_fma("layout=nhwc edge=keep stride=2 pass=bwd-weights bias=1");
  check_fma("layout=chwn edge=zero pass=bwd-weights deterministic=0", "-atomic3");
}

TEST_CASE("shift: a window may be too large for a mask, and larger than the image") {
  check_fma("layout=nhwc filter=15x19");
  check_fma("filter=15x19 pass=bwd-data");
}

TEST_CASE("shift: x is staged with a halo") {
  check_fma("layout=nchw edge=keep", "-halo");
  check_fma("layout=nhwc edge=zero type=f16 in=5x19", "-halo-split2");
  check_fma("layout=nchw edge=zero pass=bwd-weights in=7x5", "-halo-split2");
  check_fma("layout=nhwc edge=keep pass=bwd-weights", "-halo");
}

TEST_CASE("shift: the data gradient is stored shifted, or gathered") {
  check_fma("pass=bwd-data layout=nhwc edge=zero stride=2x3 bias=1 act=relu residual=pre");
  check_fma("pass=bwd-data layout=chwn edge=zero type=f16", "-split2");
  check_fma("pass=bwd-data layout=nchw edge=keep n=5 bias=1 act=relu residual=post");
  check_fma("pass=bwd-data layout=chwn edge=keep stride=2 type=i8", "-split2");
}

TEST_CASE("shift: the matrix units take it, as their emulations show") {
  check_on(emulating_engine(), "type=f16 layout=nhwc", "igemm/twin-sm_80-32x32x32-w16x16-s3-halo");
  check_on(emulating_engine(), "type=f16 layout=chwn edge=keep pass=bwd-weights",
           "igemm/twin-sm_80-32x32x32-w16x16-s2");
  check_on(emulating_engine(), "type=i8 pass=bwd-weights", "igemm/twin-gfx1100-32x32x32-w16x16-s2-halo");
  check_on(emulating_engine(), "type=bf16 layout=nhwc pass=bwd-data", "igemm/twin-gfx942-32x32x32-w16x32-s2");
  check_on(emulating_engine(), "type=f16 edge=keep", "igemm/twin-pvc-32x32x32-w16x16-s2-halo");
}

TEST_CASE("shift: a NaN reaches only the outputs that read it, though the halo holds it") {
  const std::string words = concat(kLayer, "layout=nchw edge=zero pass=bwd-weights in=7x5");
  core::TrialOptions options;
  options.edit = [](core::Inputs& inputs) {
    std::vector<float>& x = inputs[core::Role::x].stored;
    x.front() = x.back() = std::numeric_limits<float>::quiet_NaN();
  };
  // The first channel reads down and to the right and the last one up and to the left, so neither reads its NaN.
  options.shifts.assign(80, 1);
  std::fill(options.shifts.end() - 2, options.shifts.end(), -1);
  check_kernel(words, concat(kFma, "-halo-split2"), options);
}

TEST_CASE("shift: other shifts and other sizes compile nothing") {
  const std::string words = concat(kLayer, "edge=keep dynamic=1");
  const Plan first(engine(), Problem(words), {.kernel = std::string(kFma)});
  const uint64_t compiled = engine().info().programs_compiled;
  const core::TrialOptions options = with_random_shifts(words);
  const Plan second(engine(), Problem(words), {.kernel = std::string(kFma), .shifts = options.shifts});
  for (const int64_t size : {1, 2, 3, 4, 5, 11}) check_plan(second.resized(size % 3 + 1, {size, 12 - size}), options);
  CHECK(engine().info().programs_compiled == compiled);
}

TEST_CASE("shift: the best candidates, in every pass and layout and with both edges" * sweeps(80)) {
  if (!on_gpu()) return skip("the whole product takes a CPU's compiler too long");
  for (const char* layout : {"nchw", "nhwc", "chwn"}) {
    for (const char* variant :
         {"edge=zero type=f16", "edge=keep type=f16", "edge=zero stride=2", "edge=keep type=i8"}) {
      for (const std::string& words : each_pass(concat(kLayer, "n=8 c=80 in=14x12 layout=", layout, ' ', variant))) {
        std::vector<std::string> best = candidates(words, "igemm");
        REQUIRE_MESSAGE(!best.empty(), words);
        best.resize(std::min<size_t>(best.size(), 2));
        check_kernels(words, best, with_random_shifts(words));
      }
    }
  }
}

}  // namespace
}  // namespace clconv::test
