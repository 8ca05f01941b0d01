// Each feature of a problem, on whatever kernels take it. Features share problems, since each problem is a compilation.
#include <doctest/doctest.h>

#include <initializer_list>

#include "support/checks.hpp"

namespace clconv::test {
namespace {

void check_each_pass(const std::string& words, const core::TrialOptions& options = {}) {
  for (const std::string& pass : each_pass(words)) check_some_kernels(pass, 1, options);
}

void check_variants(const std::string& words, std::initializer_list<const char*> variants,
                    const core::TrialOptions& options = {}) {
  for (const char* variant : variants) check_some_kernels(words + ' ' + variant, 1, options);
}

TEST_CASE("three axes each have their own stride, dilation and padding, negative too" * sweeps(35)) {
  check_each_pass("n=2 c=8 k=16 in=5x8x9 filter=2x3x2 stride=1x2x3 dilation=2x1x2 pad=1x-1x2 pad_end=0x2x-1 groups=2");
}

TEST_CASE("layouts and filter layouts mix" * sweeps(55)) {
  check_variants("n=8 c=8 k=16 in=7x6 filter=3x2 pad=1",
                 {"layout=nchw filter_layout=rsck pass=bwd-data", "layout=nchw filter_layout=crsk pass=bwd-weights",
                  "layout=nhwc filter_layout=kcrs", "layout=chwn", "layout=chwn filter_layout=krsc pass=bwd-data"});
}

TEST_CASE("views have gaps and odd offsets" * sweeps(70)) {
  check_each_pass(
      "n=2 c=5 k=7 in=6x7 filter=3x3 pad=1 type=f16 align=2 x_strides=601x113x17x2 w_strides=1x71x23x7 "
      "y_strides=501x1x79x11");
}

TEST_CASE("an operand may repeat its elements") {
  check_some_kernels("n=3 c=8 k=8 in=6x6 filter=3x3 x_strides=0x4x1x1");
}

TEST_CASE("results are of the operands' type or wider, and those of i8 operands of any type" * sweeps(120)) {
  check_variants("n=2 c=16 k=32 in=9x7 filter=3x3 pad=1 layout=nhwc",
                 {"type=bf16 out_type=f32 pass=bwd-weights bias=1 bias_type=bf16",
                  "type=f16 out_type=f32 pass=bwd-data", "type=i8", "type=i8 pass=bwd-weights bias=1 bias_type=i32",
                  "type=i8 out_type=f16 scales=1 pass=bwd-data", "math=tf32"},
                 blended());
}

TEST_CASE("each activation follows the bias and the scales, with a residual before or after it" * sweeps(170)) {
  check_variants("n=2 c=16 k=16 in=5x9 filter=3x3 pad=1 layout=nhwc bias=1",
                 {"act=relu6 residual=pre type=bf16", "act=leaky_relu act_param=0.3 residual=post",
                  "act=prelu scales=1 pass=bwd-data", "act=gelu type=f16 bias_type=f16", "act=gelu_tanh layout=nchw",
                  "act=silu residual=pre residual_strides=800x50x10x1", "act=sigmoid scales=1", "act=tanh"},
                 blended(0.3F, 1.7F));
}

TEST_CASE("the residual may be the result itself") {
  for (const float beta : {0.0F, 2.0F}) {
    core::TrialOptions options = blended(1, beta);
    options.residual_in_place = true;
    check_some_kernels("n=2 c=64 k=16 in=6x6 filter=3x3 pad=1 type=f16 layout=nhwc residual=pre act=relu", 1, options);
  }
}

TEST_CASE("a transposed layer has output padding, groups and its own bias gradient" * sweeps(50)) {
  check_each_pass("transposed=1 n=2 c=16 k=8 groups=2 in=5x4 filter=3x4 stride=2x3 pad=1 output_pad=1x2 bias=1",
                  blended());
}

TEST_CASE("an upsampled input goes with any stride") {
  check_each_pass("n=2 c=8 k=8 in=5x7 filter=3x4 upsample=2x3 stride=3x2 pad=2x1");
}

TEST_CASE("a shift takes the default shifts or the caller's, with either edge") {
  const std::string layer = "op=shift n=2 c=16 k=8 in=7x9 filter=3x5 ";
  core::TrialOptions given;
  for (int channel = 0; channel < 16; ++channel) {
    given.shifts.insert(given.shifts.end(), {1 - (channel % 3), (channel * 3 % 5) - 2});
  }
  check_each_pass(layer + "edge=keep stride=2");
  check_each_pass(layer + "edge=keep stride=2", given);
  check_some_kernels(layer + "edge=zero", 1, given);
}

TEST_CASE("a batch of 0 needs no buffers, and makes the weight gradient zero" * sweeps(35)) {
  check_each_pass("n=0 c=8 k=8 in=6x6 filter=3x3 bias=1");
  check_some_kernels("n=0 c=8 k=8 in=6x6 filter=3x3 bias=1 pass=bwd-weights", 1, blended());
}

TEST_CASE("a workspace limit of 0 holds for every candidate") {
  for (const std::string& words : each_pass("n=4 c=64 k=64 in=12x12 filter=3x3 pad=1 bias=1 workspace_limit=0")) {
    for (const Candidate& candidate : engine().explain(Problem(words)).candidates)
      CHECK(candidate.workspace_bytes == 0);
    check_some_kernels(words);
  }
}

}  // namespace
}  // namespace clconv::test
