// Depthwise layers and small groups.
#include <doctest/doctest.h>

#include <array>
#include <string>

#include "algorithms/grouped/depthwise.hpp"
#include "algorithms/grouped/grouped.hpp"
#include "algorithms/registry.hpp"
#include "device/targets.hpp"
#include "select/ranking.hpp"
#include "support/checks.hpp"
#include "support/fake_cpu.hpp"

namespace clconv::core {
namespace {

using doctest::Contains;
using test::with_nans_in;

constexpr std::array kPasses = {"fwd", "bwd-data", "bwd-weights"};

using test::conv_of;

Recipe recipe_of(const std::string& words, const std::string& id, std::string_view target = "sm_90") {
  return make_recipe(conv_of(words), named_target(target), id);
}

/// Every candidate of a family on a GPU, and its best where compiling is slow.
void check_family(const std::string& words, const std::string& family, const TrialOptions& options = {}) {
  (test::on_gpu() ? test::check_all_kernels : test::check_kernel)(words, family, options);
}

/// On the tensor cores, or else on their emulation.
void check_mma(const std::string& words, const std::string& config, const TrialOptions& options = {}) {
  EngineOptions emulating = test::engine_options();
  emulating.enabled_paths = "emulation";
  const Engine engine(test::context(), test::device(), emulating);
  const clconv::Problem problem("layout=nhwc " + words);
  test::check_plan(Plan(engine, problem, PlanOptions{.kernel = "grouped/mma-" + config}), options);
}

TEST_CASE("depthwise kernels take each filter width and height up to 19, and each mix of padding" * test::sweeps(90)) {
  for (int width = 1; width <= 19; ++width) {
    const int height = width * 7 % 19 + 1;
    const auto pad = [&](int bit, int filter) { return (width >> bit) % 2 * (filter / 2 + 1); };
    const std::string words =
        concat("n=2 c=6 k=6 groups=6 in=", height + 6, 'x', width + 9, " filter=", height, 'x', width,
               " pad=", pad(0, height), 'x', pad(1, width), " pad_end=", pad(2, height), 'x', pad(3, width),
               " pass=", kPasses.at(width % 3), width % 2 == 0 ? " layout=nhwc" : "");
    check_family(words, width * height <= 50 ? "depthwise/walk" : "depthwise/tile");
  }
}

TEST_CASE("a walk takes whole and partial strips, bands and blocks of channels") {
  for (const std::string size : {"n=2 in=12x16", "n=3 in=7x9", "n=1 in=1x1", "n=2 in=13x7", "n=0 in=8x8"}) {
    const std::string words = "c=20 k=20 groups=20 filter=3x3 pad=1 layout=nhwc type=f16 dynamic=1 " + size;
    test::check_kernel(words + " bias=1 act=prelu residual=pre", "depthwise/walk-c4-2x4-r6-g3x8", test::blended());
    test::check_kernel(words + " pass=bwd-weights", "depthwise/walk-c4-2x4-r6-g3x8-split2", test::blended());
  }
}

TEST_CASE("a walk takes strides, dilation, multipliers and three axes") {
  test::check_kernel("n=2 c=3 k=6 groups=3 in=11x16 filter=5x3 stride=2 pad=2x1 pass=bwd-data scales=1",
                     "depthwise/walk-c1-2x8-r4-g1x32");
  test::check_kernel("n=2 c=4 k=8 groups=4 in=14x13 filter=3x3 dilation=3x2 pad=3x-1 layout=nhwc type=bf16",
                     "depthwise/walk-c4-1x2-r3-g2x16");
  test::check_kernel("n=2 c=3 k=3 groups=3 in=5x7x8 filter=3x3x3 stride=2x1x2 pad=1 pass=bwd-weights",
                     "depthwise/walk-c1-1x2-r4-g1x32");
}

TEST_CASE("a walk across images takes every pass") {
  const std::string words = "n=12 c=3 k=6 groups=3 in=7x9 filter=3x2 stride=1x2 pad=1 layout=chwn type=f16 ";
  test::check_kernel(words + "in_affine=1 bias=1 residual=pre", "depthwise/walk-c1-n4-2x2-r4-g2x8", test::blended());
  test::check_kernel(words + "c=6 pass=bwd-data", "grouped/walk-c1-n2-1x2-r4-g2x8");
  test::check_kernel(words + "type=i8 pass=bwd-weights", "depthwise/walk-c1-n4-1x2-r4-g1x16-split2");
}

TEST_CASE("bytes are summed exactly as floats, and their padding adds nothing") {
  const std::string words = "n=2 c=20 k=20 groups=20 in=7x9 filter=3x2 pad=2 layout=nhwc x_zero=1 w_zero=channel ";
  test::check_kernels(words + "type=u8 w_type=i8", {"depthwise/walk-c4-2x2-r4-g3x8", "depthwise/tile-g8-4x2x4-k1"});
  test::check_kernel(words + "k=40 type=i8 w_type=u8 constant_w=1", "cpu/groups-4x2x8");
  test::check_kernel(words + "type=u8 out_type=i8 y_zero=1 scales=1", "cpu/groups-4x2x8");
  test::check_kernel("n=2 c=4 k=4 groups=2 in=7x9 filter=2x3 type=i8 pass=bwd-weights",
                     "grouped/tile-g2-2x2x4-k2-l2-split2");
}

TEST_CASE("dot products correct for zero points, also in rows that meet only padding") {
  const std::string words = "n=2 c=24 k=12 groups=3 in=5x7 filter=2x3 pad=3x1 layout=nhwc type=i8 ";
  test::check_kernel(words + "type=u8 x_zero=1 w_zero=channel", "grouped/walk-dot-c4-2x2-r4-g2x8");
  test::check_kernel(words + "stride=2 pass=bwd-data", "grouped/walk-dot-c2-2x2-r4-g8x4");
}

TEST_CASE("a float sums no more products of bytes than it holds exactly") {
  const std::string words = "n=2 c=8 k=8 groups=8 in=40x40 type=i8 ", tile = "depthwise/tile-g1-4x1x4-k1";
  CHECK_NOTHROW(recipe_of(words + "filter=32x32", tile));
  CHECK_THROWS_WITH(recipe_of(words + "filter=32x33", tile), Contains("exact for 1024"));
  CHECK_THROWS_WITH(recipe_of(words + "filter=32x33", "cpu/groups-4x2x8"), Contains("exact for 1024"));
  CHECK_THROWS_WITH(recipe_of(words + "filter=17x17 type=u8", tile), Contains("exact for 258"));
  CHECK_THROWS_WITH(recipe_of(words + "filter=3 pass=bwd-weights", "depthwise/walk-c1-1x14-r128-g1x64"),
                    Contains("exact for 1024"));
}

TEST_CASE("depthwise layers and small groups are modelled near f16 NHWC in bytes and in CHWN") {
  for (const DeviceInfo& device : {named_target("sm_90"), named_target("gfx1100"), test::fake_cpu(1 << 20)}) {
    const auto seconds = [&](const std::string& words) {
      return rank_kernels(conv_of(words), device).choices.at(0).seconds;
    };
    for (const std::string layer : {"c=96 k=96 groups=96", "c=96 k=96 groups=24"}) {
      const std::string plain = "n=16 in=40x40 filter=3 pad=1 type=f16 layout=nhwc " + layer;
      for (const std::string change : {" type=i8 out_type=i8", " type=u8 out_type=u8 x_zero=1", " layout=chwn"}) {
        if (device.is_cpu && change == " layout=chwn") continue;
        CHECK_MESSAGE(seconds(plain + change) < 2 * seconds(plain), plain, change, " on ", device.name);
      }
    }
  }
}

TEST_CASE("a tile takes a 31x31 filter, larger than the image or not") {
  test::check_kernel("n=2 c=3 k=3 groups=3 in=9x12 filter=31x31 pad=15", "depthwise/tile-g2-9x1x12-k1");
  test::check_kernel("n=2 c=2 k=2 groups=2 in=37x42 filter=31x31 pad=3 pass=bwd-weights type=f16 out_type=f32",
                     "depthwise/tile-g1-5x2x4-k1-l2-split3");
}

TEST_CASE("a tile takes small groups, with whole and partial tiles") {
  for (const std::string size : {"n=2 in=8x16", "n=3 in=7x19", "n=1 in=1x1", "n=0 in=8x8"}) {
    const std::string words = "c=12 k=24 groups=3 filter=3x3 stride=2 pad=1 dynamic=1 " + size;
    test::check_kernel(words + " pass=bwd-data layout=nhwc type=bf16 bias=1 act=relu residual=post",
                       "grouped/tile-g2-4x2x4-k2", test::blended());
    test::check_kernel(words + " pass=bwd-weights", "grouped/tile-g2-2x2x4-k4-l2-split2", test::blended());
  }
}

TEST_CASE("a NaN of x reaches only the weights that meet it") {
  const std::string words = "n=2 c=4 k=4 groups=4 in=7x9 filter=3x3 pass=bwd-weights x_strides=300,70,10,1";
  test::check_kernels(words, {"depthwise/walk-c1-2x4-r4-g1x32", "depthwise/tile-g2-4x2x4-k1-l2"},
                      with_nans_in(Role::x));
}

// The emulation is slow to compile, so these filters are small.
TEST_CASE("tensor cores multiply small groups, and keep a NaN within its group and its taps") {
  check_mma("n=3 c=24 k=24 groups=6 in=5x6 filter=1x2 pad=0x1 type=f16 pass=fwd bias=1 act=relu",
            "g4-2x3x4-w1-s2-split2", with_nans_in(Role::x));
  check_mma("n=3 c=48 k=72 groups=3 in=5x6 filter=2x1 type=bf16 pass=bwd-weights", "g1-2x3x4-w1-s1-split2",
            with_nans_in(Role::x));
}

TEST_CASE("tensor cores take every size of group, strides and dilation" * test::sweeps(100)) {
  if (!test::require_path("nvidia-mma")) return;
  for (const std::string layer : {"c=40 k=40 groups=10 in=17x30 filter=3x3 pad=1 type=f16",
                                  "c=72 k=72 groups=9 in=15x70 filter=3x3 pad=2 dilation=2 type=bf16",
                                  "c=80 k=80 groups=5 in=14x13 filter=3x3 pad=1 stride=2 type=f16",
                                  "c=48 k=72 groups=3 in=300 filter=5 pad=2 type=f16 out_type=f32",
                                  "c=96 k=96 groups=3 in=7x7 filter=3x3 pad=1 type=bf16"}) {
    for (const std::string& words : test::each_pass("n=5 layout=nhwc " + layer)) {
      test::check_all_kernels(words, "grouped/mma", test::blended());
    }
  }
}

TEST_CASE("every candidate for depthwise and grouped layers builds, on every target") {
  for (const std::string_view target : target_names()) {
    for (const std::string layer : {"groups=96 filter=7x7 pad=3", "groups=96 filter=31x31 pad=15 dynamic=1",
                                    "groups=12 filter=3x3 stride=2 type=f16 layout=nhwc"}) {
      for (const std::string& words : test::each_pass("n=8 c=96 k=96 in=28x30 " + layer)) {
        const Algorithm& algorithm = conv_of(words).group_c() == 1 ? kDepthwise : kGrouped;
        for (const Candidate& candidate : algorithm.candidates(conv_of(words), named_target(target))) {
          const std::string id = concat(algorithm.name(), '/', candidate.config);
          CHECK_MESSAGE(!recipe_of(words, id, target).launches.empty(), id);
        }
      }
    }
  }
}

TEST_CASE("under dynamic=1 the programs of depthwise and grouped layers do not depend on sizes") {
  const auto check = [](const std::string& layer, const std::string& id, std::string_view target = "sm_90") {
    const std::string words = "c=32 k=32 filter=3x3 pad=1 type=f16 dynamic=1 " + layer;
    CHECK_MESSAGE(recipe_of(words + " n=4 in=16x16", id, target).programs ==
                      recipe_of(words + " n=1 in=1x3", id, target).programs,
                  id);
  };
  check("groups=32", "depthwise/walk-c1-1x4-r8-g1x64");
  check("groups=32 layout=nhwc pass=bwd-weights", "depthwise/walk-c4-1x4-r8-g8x8-split4");
  check("groups=32 layout=chwn", "depthwise/walk-c1-n1-1x4-r8-g1x64");
  check("groups=4 layout=nhwc type=u8", "grouped/walk-dot-c4-1x2-r8-g8x8");
  check("groups=4", "grouped/tile-g1-16x1x16-k4");
  check("groups=4 layout=nhwc", "grouped/mma-g4-1x8x16-w2-s2-split8");
  check("groups=4 layout=nhwc pass=bwd-weights", "grouped/mma-g4-1x8x16-w1-s2-split8");
  check("groups=4 layout=nhwc stride=2 pass=bwd-data", "grouped/dpas-g4-1x8x16-w2-s1-split8", "acm-g10");
  check("groups=4 layout=nhwc pass=bwd-weights", "grouped/wmma-g4-4x2x8-w3-s1-split8", "gfx1100");
}

TEST_CASE("depthwise and grouped kernels refuse with a reason") {
  const std::string depthwise = "n=2 c=8 k=8 groups=8 in=16x16 filter=3x3 ",
                    grouped = depthwise + "c=32 k=32 groups=4 ";
  CHECK_THROWS_WITH(recipe_of(grouped, "depthwise/walk-c1-1x4-r8-g1x64"), Contains("only depthwise"));
  CHECK_THROWS_WITH(recipe_of(depthwise, "depthwise/walk-c4-1x4-r8-g2x32"), Contains("4 channels as one vector"));
  CHECK_THROWS_WITH(recipe_of(depthwise, "depthwise/walk-c1-16x16-r16-g1x64"), Contains("more registers"));
  CHECK_THROWS_WITH(recipe_of(depthwise, "depthwise/walk-c1-1x4-r8-g1x512", "gfx942"),
                    Contains("needs 512 work-items, and the device has 256"));
  CHECK_THROWS_WITH(recipe_of(depthwise + "stride=2 pass=bwd-data", "depthwise/walk-c1-1x4-r8-g1x64"),
                    Contains("phases"));
  CHECK_THROWS_WITH(recipe_of(grouped, "grouped/tile-g1-4x1x16-k3"), Contains("does not divide"));
  CHECK_THROWS_WITH(recipe_of(grouped, "grouped/tile-g16384-16384x16384x16-k8"),
                    Contains("work-items, and the device has"));
  CHECK_THROWS_WITH(recipe_of(grouped + "type=f16", "grouped/mma-g4-1x4x8-w1-s1-split1"), Contains("channels-last"));
  CHECK_THROWS_WITH(recipe_of(grouped + "type=f16 layout=nhwc", "grouped/mma-g4-1x4x8-w1-s1-split1", "gfx942"),
                    Contains("needs nvidia-mma"));
}

}  // namespace
}  // namespace clconv::core
