// pixel_shuffle inside the kernels.
#include "algorithms/hopper/shuffle.hpp"
#include "algorithms/hopper/layout.hpp"

#include <doctest/doctest.h>

#include "algorithms/igemm/view.hpp"
#include "device/targets.hpp"
#include "select/ranking.hpp"
#include "support/checks.hpp"

namespace clconv::test {
namespace {

using core::concat;

constexpr const char* kLayer = "n=2 in=5x7 filter=3 pad=1 ";
constexpr const char* kHalf = " type=f16 layout=nhwc ";
constexpr const char* kTiling = "igemm/fma-32x32x8-w4x4-s2";

core::Conv layer_with(const std::string& words) { return conv_of(kLayer + words); }

void check_layer(const std::string& words, const std::string& kernel) {
  check_kernel(kLayer + words, kernel, blended());
}

void check_emulated(const std::string& words, const std::string& kernel) {
  check_plan(Plan(emulating_engine(), Problem(kLayer + words), {.kernel = kernel}), blended());
}

core::hopper::Job job_of(const std::string& words) {
  return core::hopper::job_of(layer_with("c=64" + std::string(kHalf) + words), core::named_target("sm_90"));
}

TEST_CASE("shuffle: the direct kernel takes groups that end within a pixel, in every pass") {
  for (const std::string& pass : each_pass("c=6 k=18 groups=6 pixel_shuffle=3 stride=1x2 dynamic=1")) {
    check_layer(pass, "direct");
  }
}

TEST_CASE("shuffle: the implicit GEMM counts k as y lies, and so does the bias gradient") {
  const std::string layer = concat("c=8 k=48 pixel_shuffle=4", kHalf);
  check_layer(layer + "bias=1 act=prelu residual=pre", concat(kTiling, "-split2"));
  check_layer(layer + "pass=bwd-data stride=2", kTiling);
  check_layer(layer + "pass=bwd-weights bias=1", kTiling);
}

TEST_CASE("shuffle: the implicit GEMM keeps its vectors in a channels-last y") {
  const auto view_of = [](const char* words) { return core::igemm::view_of(layer_with(concat("c=8", kHalf, words))); };
  CHECK(view_of("k=256 pixel_shuffle=2").result.vector == 8);
  CHECK(view_of("k=48 pixel_shuffle=4").result.vector == 4);
  CHECK(view_of("k=48 pixel_shuffle=4 y_strides=2240,1,112,4").result.vector == 1);
  CHECK(view_of("k=16 pixel_shuffle=2 pass=bwd-data").source.vector == 8);
  CHECK(view_of("k=16 pixel_shuffle=2 pass=bwd-weights").factor.vector == 8);
}

TEST_CASE("shuffle: the tiled kernels") {
  check_layer("c=4 k=24 groups=2 pixel_shuffle=2 bias=1 residual=post", "tiled");
  check_emulated(concat("c=16 k=12 pixel_shuffle=2 bias=1", kHalf), "few_out/twin-8x16-r2");
  check_emulated(concat("c=2 k=48 pixel_shuffle=4 act=prelu residual=pre", kHalf), "few_in/twin-4x16-k32-r1");
}

TEST_CASE("shuffle: Winograd and the CPU's kernel") {
  const std::string layer = "c=16 k=36 pixel_shuffle=3 bias=1 residual=post ";
  check_layer(layer + "layout=nhwc", concat("winograd/f2x3-v4+", kTiling));
  check_layer(layer + "groups=2", "cpu/columns-6x2x8");
}

TEST_CASE("shuffle: one of Hopper's boxes of w has the filters of a part, in the order of k") {
  for (const int side : {2, 3, 4, 8}) {
    for (int channels = 2; channels <= 130; ++channels) {
      const core::hopper::Job job = job_of(concat("k=", channels * side * side, " pixel_shuffle=", side));
      const int64_t run = job.sum.shuffle.run, subpixels = job.sum.shuffle.subpixels();
      if (run == 1) continue;
      const core::hopper::FilterBox box = filter_box(job, {});
      const auto place_of = [&](int64_t k) {
        return std::pair(k / (run * subpixels) * run + k % run, k / run % subpixels);
      };
      int64_t misplaced = 0;
      for (int64_t k = 0; k < job.sum.columns(); ++k) {
        const int64_t line = k % core::hopper::kPartColumns;
        const auto [channel, subpixel] = place_of(k - line);
        misplaced +=
            line >= box.filters() || place_of(k) != std::pair(channel + line % box.run, subpixel + line / box.run);
      }
      CHECK_MESSAGE(misplaced == 0, channels, " channels, pixel_shuffle=", side);
    }
  }
}

TEST_CASE("shuffle: Hopper moves boxes of y only where they stay within a run") {
  CHECK(job_of("k=192 pixel_shuffle=2").result_is_mappable);
  CHECK(!job_of("k=96 pixel_shuffle=2").result_is_mappable);
  CHECK(!job_of("k=256 pixel_shuffle=2 groups=2").result_is_mappable);
  CHECK(job_of("k=384 pixel_shuffle=2 pass=bwd-weights").sum.shuffle.run == 96);
  CHECK_THROWS_WITH(job_of("k=192 pixel_shuffle=2 pass=bwd-weights"), doctest::Contains("runs of a multiple of 64"));
  CHECK_THROWS_WITH(job_of("k=96 pixel_shuffle=2 pass=bwd-data"), doctest::Contains("multiple of 16 channels"));
}

TEST_CASE("shuffle: Hopper's boxes of each width, its vectors, and both gradients") {
  if (!require_path("nvidia-subpixels")) return;
  const std::string layer = concat("n=2 c=64 in=19x26 filter=3 pad=1", kHalf);
  for (const char* words : {"k=576 pixel_shuffle=3 bias=1 act=prelu", "k=288 pixel_shuffle=3 residual=post",
                            "k=192 pixel_shuffle=2 residual=pre", "k=48 pixel_shuffle=4 bias=1 residual=post",
                            "k=432 pixel_shuffle=3 pass=bwd-data", "k=384 pixel_shuffle=2 pass=bwd-weights bias=1"}) {
    check_all_kernels(layer + words, "hopper", blended());
  }
  check_all_kernels(layer + "k=48 pixel_shuffle=4 layout=nchw", "repack");
}

TEST_CASE("shuffle: Hopper stores the gradient of x as plain boxes, whatever the channels of dy") {
  if (!require_path("nvidia-subpixels")) return;
  const std::string layer = concat("n=2 c=136 in=19x26 filter=3 pad=1 pass=bwd-data", kHalf);
  for (const char* words : {"k=64 pixel_shuffle=2", "k=432 pixel_shuffle=3", "k=1024 pixel_shuffle=2 residual=post"}) {
    check_kernel(layer + words, "hopper/g2x1-b1x1x10x13-c16-halo", blended());
  }
}

TEST_CASE("shuffle: a card that fails the probes keeps Hopper's pipeline, behind a copy") {
  core::DeviceInfo card = core::named_target("sm_90");
  card.state(core::Path::nvidia_subpixels).obstacle = "it failed its probe";
  const core::Conv conv = layer_with(concat("c=256 k=1024 pixel_shuffle=2 in=180x320", kHalf));
  CHECK(core::rank_kernels(conv, card, {}).choices.at(0).kernel.starts_with("expand/output+hopper/"));
}

TEST_CASE("shuffle: real layers take no pass over memory") {
  for (const char* target : {"sm_90", "sm_86"}) {
    for (const char* layer :
         {"c=64 k=256 pixel_shuffle=2", "c=64 k=48 pixel_shuffle=4", "c=32 k=9 pixel_shuffle=3",
          "c=64 k=576 pixel_shuffle=3 pass=bwd-data", "c=64 k=256 pixel_shuffle=2 pass=bwd-weights"}) {
      const core::Conv conv = layer_with(concat(layer, kHalf, "in=180x320"));
      const std::string chosen = core::rank_kernels(conv, core::named_target(target), {}).choices.at(0).kernel;
      CHECK_MESSAGE(!(chosen.starts_with("expand/") || chosen.starts_with("direct/")), target, ": ", layer, " gets ",
                    chosen);
    }
  }
}

}  // namespace
}  // namespace clconv::test
