#include "algorithms/cpu/cpu.hpp"
#include "algorithms/registry.hpp"

#include <doctest/doctest.h>

#include <string>

#include "algorithms/cpu/blocking.hpp"
#include "device/targets.hpp"
#include "engine/preparation.hpp"
#include "problem/problem_text.hpp"
#include "support/checks.hpp"

namespace clconv::core {
namespace {

using doctest::Contains;

bool on_cpu() {
  if (test::on_gpu()) test::skip("these kernels are for CPUs");
  return !test::on_gpu();
}

DeviceInfo some_cpu(int vector_floats, int64_t local_bytes) {
  DeviceInfo device;
  device.is_cpu = true;
  device.compute_units = 16;
  device.vector_floats = vector_floats;
  device.unit_fmas = 2 * vector_floats;
  device.local_bytes = local_bytes;
  return device;
}

TEST_CASE("The CPU kernel computes dense layers in every pass and both layouts, at any size") {
  if (!on_cpu()) return;
  for (const std::string layout : {"nchw", "nhwc"}) {
    for (const std::string size : {"n=2 in=13x19", "n=1 in=1x2", "n=3 in=41x37", "n=0 in=5x5"}) {
      for (const std::string& words :
           test::each_pass(concat("c=37 k=50 filter=3x3 pad=1 layout=", layout, ' ', size))) {
        test::check_kernel(words, "cpu/columns-6x2x16", test::blended());
      }
    }
  }
}

TEST_CASE("The CPU kernel computes depthwise and grouped layers with a lane for each group") {
  if (!on_cpu()) return;
  test::check_kernel("n=2 c=20 k=40 groups=20 in=19x35 filter=5x3 pad=2x0 type=bf16 bias=1 act=relu residual=pre",
                     "cpu/groups-4x1x16", test::blended());
  test::check_kernel("n=2 c=36 k=54 groups=18 in=9x11 filter=3x3 stride=2 pad=1 layout=nhwc pass=bwd-data type=f16",
                     "cpu/groups-4x2x8");
  test::check_kernel("n=3 c=32 k=32 groups=32 in=29x31 filter=3x3 pad=1 layout=nhwc pass=bwd-weights",
                     "cpu/groups-9x2x16-split3", test::blended());
}

TEST_CASE("The CPU kernel takes strides, dilation, upsampling, three axes and views") {
  if (!on_cpu()) return;
  test::check_kernel(
      "n=2 c=6 k=10 groups=2 in=7x8x9 filter=2x3x1 stride=3x2x2 dilation=2x1x1 pad=0x-1x2 pass=bwd-data "
      "scales=1 act=prelu residual=post",
      "cpu/columns-5x1x4", test::blended());
  test::check_kernel(
      "n=2 c=3 k=24 in=20x33 filter=4x7 stride=2x1 upsample=1x2 pad=3 layout=nhwc type=f16 bias=1 act=silu "
      "x_strides=4000,1,170,5 y_strides=30000,1,2000,25",
      "cpu/columns-4x3x8", test::blended());
}

TEST_CASE("The CPU kernel stores whole vectors tile by tile, whatever the residual's strides") {
  if (!on_cpu()) return;
  const std::string layer = "n=2 k=40 in=9x11 filter=3x3 pad=1 layout=nhwc bias=1 act=relu residual=pre ";
  for (const std::string words : {"c=5", "c=300", "c=5 pass=bwd-data", "c=24 stride=2 pass=bwd-data",
                                  "c=5 residual_strides=5000,1,500,41", "c=5 y_strides=5000,1,500,41"}) {
    test::check_kernel(layer + words, "cpu/columns-6x2x8", test::blended());
  }
}

TEST_CASE("The CPU kernel reads a prepared filter, with any phases, boxes of terms and lanes") {
  if (!on_cpu()) return;
  for (const std::string layer :
       {"n=2 c=37 k=50 in=13x19 filter=3x3 pad=1 layout=nhwc", "n=1 c=300 k=260 in=5x6 filter=3x3 filter_layout=rsck",
        "n=1 c=2 k=3 in=40x50 filter=37x41", "n=2 c=6 k=10 groups=2 in=7x8x9 filter=5x3x4 stride=3x2x3 pad=1",
        "n=2 c=5 k=20 in=9x8 filter=5x2 stride=2x3 upsample=3x2 dilation=2x1 pad=2 w_strides=90,17,3,1",
        "n=0 c=5 k=20 in=9x8 filter=1x1 stride=2"}) {
    for (const std::string pass : {"fwd", "bwd-data"}) {
      test::check_kernel(concat(layer, " constant_w=1 pass=", pass), "cpu/columns-6x2x8", test::blended());
    }
  }
  test::check_kernel(
      "n=2 c=36 k=54 groups=18 in=9x11 filter=3x3 stride=2 pad=1 layout=nhwc pass=bwd-data type=f16 constant_w=1",
      "cpu/groups-4x2x8");
}

TEST_CASE("The CPU kernel's prepared filter is its panels and no more, the same at every size") {
  const auto recipe_at = [](const std::string& size) {
    const std::string layer = "c=20 k=7 filter=3x3 stride=4 pass=bwd-data type=f16 constant_w=1 dynamic=1 ";
    return make_recipe(lower(parse_problem(layer + size)), some_cpu(8, 256 << 10), "cpu/columns-6x2x8");
  };
  const Recipe small = recipe_at("n=1 in=3x3");
  CHECK(small.prepared_bytes == 2 * 16 * 7 * 9 * 4);
  CHECK(prepare_alike(small, recipe_at("n=8 in=500x300")));
}

TEST_CASE("A CPU gets the CPU kernel by default, without workspace and for a dynamic problem too") {
  if (!on_cpu()) return;
  for (const std::string layer :
       {"c=64 k=256 filter=1x1", "c=3 k=64 filter=7x7 stride=2", "c=96 k=96 groups=96 filter=3x3"}) {
    for (const std::string& words : test::each_pass(layer + " n=2 in=56x56 workspace_limit=0 dynamic=1")) {
      CHECK_MESSAGE(test::candidates(words).at(0).starts_with("cpu/"), words);
    }
  }
}

TEST_CASE("The CPU kernel's boxes fit the local memory of any CPU") {
  for (const DeviceInfo& device : {some_cpu(4, 32 << 10), some_cpu(8, 256 << 10), some_cpu(16, 2 << 20)}) {
    for (const std::string layer : {"c=512 k=512 in=65x65 filter=3x3 dilation=24", "c=8 k=8 in=9x9000 filter=9x300",
                                    "c=64 k=64 groups=64 in=300x300 filter=31x31 stride=5"}) {
      for (const std::string& words : test::each_pass(layer)) {
        const Conv conv = lower(parse_problem(words));
        const Correlation sum = correlation_of(conv);
        const cpu::Tile tile{device.vector_floats, 6, 2, sum.groups > 1};
        const cpu::Capacity capacity = cpu::capacity_of(tile, device);
        const cpu::Window window = cpu::best_blocking(conv, sum, tile, cpu::Panels::copied, 1, device).window;
        CHECK(window.image_stride * window.images * (tile.across_groups ? tile.width() : 1) <= capacity.window_floats);
        CHECK(4 * (capacity.window_floats + capacity.sum_floats + 3 * capacity.rows +
                   capacity.terms * (tile.width() + 1)) <
              device.local_bytes);
      }
    }
  }
}

TEST_CASE("The CPU kernel says why it refuses") {
  const Conv conv = lower(parse_problem("c=8 k=8 in=9x9 filter=3x3"));
  const DeviceInfo device = some_cpu(8, 32 << 10);
  CHECK_THROWS_WITH(kCpu.candidates(conv, named_target("sm_90")), Contains("for CPUs"));
  CHECK_THROWS_WITH(make_recipe(conv, device, "cpu/columns-6x2x5"), Contains("4, 8 or 16 lanes"));
  CHECK_THROWS_WITH(make_recipe(conv, device, "cpu/columns-60x2x8"), Contains("at most 32 vectors"));
  CHECK_THROWS_WITH(make_recipe(conv, some_cpu(8, 256), "cpu/columns-6x2x8"), Contains("more local memory"));
}

}  // namespace
}  // namespace clconv::core
