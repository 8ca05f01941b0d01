#include "algorithms/winograd/winograd.hpp"
#include "algorithms/registry.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <string>

#include "algorithms/winograd/tiling.hpp"
#include "device/targets.hpp"
#include "select/ranking.hpp"
#include "support/checks.hpp"

namespace clconv::core {
namespace {

using doctest::Contains;

using test::conv_of;

std::string id_of(const std::string& config) { return "winograd/" + config + "+igemm/fma-32x32x8-w4x4-s2"; }

Recipe recipe_of(const std::string& words, const std::string& config) {
  return make_recipe(conv_of(words), named_target("sm_90"), id_of(config));
}

int64_t products_in(const Recipe& recipe) { return std::ranges::count(recipe.launches, "igemm", &Launch::kernel); }

/// The weight that the matrices give to tile[i] * filter[j] * window[n].
double weight_of(const ToomCook& matrices, int i, int j, int n) {
  double weight = 0;
  for (size_t point = 0; point < matrices.window.size(); ++point) {
    weight += matrices.tile[point][i] * matrices.filter[point][j] * matrices.window[point][n];
  }
  return weight;
}

TEST_CASE("Winograd's matrices multiply each tile and filter element with their own window element alone") {
  for (int filter = 1; filter < kMostPoints; ++filter) {
    for (int tile = 1; tile + filter - 1 <= kMostPoints; ++tile) {
      const ToomCook matrices = toom_cook(tile, filter);
      const int window = tile + filter - 1;
      double worst = 0;
      for (int index = 0; index < tile * filter * window; ++index) {
        const int i = index % tile, j = index / tile % filter, n = index / tile / filter;
        worst = std::max(worst, std::abs(weight_of(matrices, i, j, n) - (n == i + j ? 1 : 0)));
      }
      CHECK_MESSAGE(worst < 1e-12, "F(", tile, ", ", filter, ")");
    }
  }
}

TEST_CASE("Winograd computes 3x3 layers in all passes, with whole and partial tiles") {
  for (const std::string size : {"n=2 in=8x12", "n=3 in=7x13", "n=1 in=1x3", "n=0 in=8x8"}) {
    const std::string words = "c=8 k=12 filter=3x3 pad=1 " + size;
    test::check_kernel(words, id_of("f4x4"));
    test::check_kernel(words + " pass=bwd-data layout=nhwc", id_of("f4x4"));
    test::check_kernel(words + " pass=bwd-weights", id_of("f4x4-slice16"), test::blended());
  }
}

TEST_CASE("Winograd takes 5x5 and oblong filters, groups, dilation, any padding, views and the epilogue") {
  test::check_kernel(
      "n=2 c=6 k=10 groups=2 in=11x9 filter=5x5 pad=2x0 pad_end=0x6 layout=nhwc bias=1 act=prelu "
      "residual=pre x_strides=1000,1,80,8",
      id_of("f2x4"), test::blended());
  test::check_kernel("n=2 c=5 k=7 in=17x19 filter=5x2 dilation=2x3 pad=-1x4 pass=bwd-data scales=1 residual=post",
                     id_of("f3x5"), test::blended());
}

TEST_CASE("Winograd takes f16 and bf16 in all passes, an element or a vector of channels at a time") {
  const std::string words = "n=3 c=8 k=12 in=7x13 filter=3x3 pad=1 ";
  test::check_kernel(words + "type=bf16 bias=1 act=relu residual=post", id_of("f4x4"));
  test::check_kernel(words + "type=f16 pass=bwd-weights out_type=f32", id_of("f4x4-slice16"), test::blended());

  const std::string last = words + "layout=nhwc ";
  test::check_kernel(last + "type=f16 bias=1 scales=1 act=prelu residual=pre", id_of("f4x4-v4"), test::blended());
  test::check_kernel(last + "type=bf16 pass=bwd-data constant_w=1 align=4", id_of("f4x4-v4"), test::blended());
  test::check_kernel(last + "type=f16 pass=bwd-weights n=9 workspace_limit=100000", id_of("f4x4-slice16-v4"),
                     test::blended());
}

TEST_CASE("16-bit layers go to Winograd just where no matrix unit takes them") {
  const auto choice = [](const char* target, const std::string& words) {
    const Conv conv = conv_of("n=32 c=256 k=256 in=56x56 filter=3x3 pad=1 layout=nhwc " + words);
    return rank_kernels(conv, named_target(target)).choices.at(0);
  };
  for (const std::string& words : test::each_pass("type=f16")) {
    INFO(words);
    CHECK(choice("gfx1030", words).kernel.find("-v4+igemm/fma") != std::string::npos);
    CHECK(choice("gfx1030", words).seconds < choice("gfx1030", words + " type=f32").seconds);
    CHECK(choice("sm_89", words).kernel.starts_with("igemm/mma"));
  }
  CHECK(choice("sm_75", "type=bf16").kernel.starts_with("winograd/"));
  CHECK(choice("gfx90a", "type=f16 pass=bwd-data").kernel.find("+igemm/mfma") != std::string::npos);  // in f32
  CHECK_THROWS_WITH(kWinograd.candidates(conv_of("c=32 k=32 in=16x16 filter=3x3 type=f16"), named_target("gfx1100")),
                    Contains("leaves f16 to amd-wmma"));
}

TEST_CASE("Winograd transforms a constant filter once, with no further program and outside the workspace") {
  const std::string words = "n=3 c=8 k=12 in=7x13 filter=3x3 pad=1";
  const Recipe usual = recipe_of(words, "f4x4"), constant = recipe_of(words + " constant_w=1", "f4x4");
  CHECK(constant.programs == usual.programs);
  CHECK(constant.prepared_bytes == 36 * 8 * 12 * 4);
  CHECK(constant.workspace_bytes == usual.workspace_bytes - constant.prepared_bytes);
  test::check_kernel(words + " constant_w=1", id_of("f4x4"));
  test::check_kernel(words + " constant_w=1 pass=bwd-data layout=nhwc", id_of("f4x4"));

  const std::string in_chunks = "n=9 c=6 k=10 groups=2 in=7x13 filter=3x3 pad=1 constant_w=1 workspace_limit=80000";
  CHECK(products_in(recipe_of(in_chunks, "f4x4")) > 1);
  test::check_kernel(in_chunks, id_of("f4x4"), test::blended());
}

TEST_CASE("Winograd runs around the CPU kernel, in both passes and layouts and with any number of channels") {
  if (test::on_gpu()) return test::skip("these kernels are for CPUs");
  const std::string id = "winograd/f4x3+cpu/columns-6x2x8";
  for (const std::string layer :
       {"n=2 c=37 k=50 in=13x19 filter=3x3 pad=1 layout=nhwc",
        "n=3 c=18 k=34 groups=2 in=7x13 filter=3x3 dilation=2x3 pad=-1x4",
        "n=1 c=16 k=18 in=5x6x7 filter=3x3x3 pad=1 layout=nhwc", "n=0 c=18 k=18 in=8x8 filter=3x3 layout=nhwc"}) {
    for (const std::string pass : {"fwd", "bwd-data"}) {
      test::check_kernel(concat(layer, " constant_w=1 pass=", pass), id, test::blended());
    }
  }

  const std::string in_chunks =
      "n=5 c=20 k=28 in=11x9 filter=5x2 pad=2x0 layout=nhwc bias=1 scales=1 act=prelu residual=pre "
      "x_strides=3000,1,200,21 constant_w=1 workspace_limit=100000";
  const Recipe recipe = make_recipe(conv_of(in_chunks), named_target("sm_90"), id);
  CHECK(std::ranges::count(recipe.launches, "cpu", &Launch::kernel) > 1);
  test::check_kernel(in_chunks, id, test::blended());
  test::check_kernel(in_chunks + " type=f16", id, test::blended());
}

TEST_CASE("A CPU gets Winograd for a large layer with a constant filter, unless the math is strict") {
  if (test::on_gpu()) return test::skip("these kernels are for CPUs");
  const std::string layer = "n=4 c=128 k=128 in=56x56 filter=3x3 pad=1 layout=nhwc constant_w=1";
  CHECK(test::candidates(layer).at(0).find("+cpu/") != std::string::npos);
  CHECK(test::candidates(layer + " math=strict").at(0).starts_with("cpu/"));
}

TEST_CASE("Winograd leaves the depth axis to its product") {
  test::check_kernel("n=2 c=4 k=6 in=5x6x7 filter=3x3x3 stride=2x1x1 pad=1", id_of("f2x3"));
}

TEST_CASE("Winograd works in chunks where the workspace is small") {
  const std::string forward = "n=3 c=8 k=8 in=20x21 filter=3x3 pad=1 workspace_limit=100000";
  CHECK(products_in(recipe_of(forward, "f4x4")) == 3);
  test::check_kernel(forward, id_of("f4x4"));

  const std::string weights = forward + " pass=bwd-weights layout=nhwc bias=1";
  CHECK(products_in(recipe_of(weights, "f4x4-slice16")) == 3);
  test::check_kernel(weights, id_of("f4x4-slice16"), test::blended());
}

TEST_CASE("Winograd keeps the error bound on the longest sums that it accepts") {
  const std::string layer = "n=1 k=16 in=12x12 filter=3x3 pad=1 c=";
  const int64_t most = tiling_of(conv_of(layer + "1"), {6, 6}).most_terms();
  test::check_kernel(concat(layer, most), id_of("f6x6"));
  CHECK_THROWS_WITH(recipe_of(concat(layer, most + 1), "f6x6"), Contains("too inexact"));

  const auto most_with = [&](const std::string& types) {
    return tiling_of(conv_of(layer + "1 " + types), {7, 7}).most_terms();
  };
  test::check_kernel(concat(layer, most_with("type=f16"), " type=f16"), id_of("f7x7"));
  CHECK(most_with("type=f16 out_type=f32") == most_with("type=f32"));
}

TEST_CASE("Winograd's candidates for a GPU build within the default workspace") {
  for (const std::string layer : {"n=32 c=256 k=256 in=56x56 filter=3x3", "n=1 c=64 k=64 in=1024x1024 filter=3x3",
                                  "n=2 c=64 k=64 in=32x64x64 filter=3x3x3", "n=64 c=192 k=32 in=28x28 filter=5x5"}) {
    for (const std::string& words : test::each_pass(layer + " pad=1")) {
      const Conv conv = conv_of(words);
      const DeviceInfo device = named_target("sm_90");
      for (const Candidate& candidate : kWinograd.candidates(conv, device)) {
        CHECK(make_recipe(conv, device, "winograd/" + candidate.config).workspace_bytes <= conv.workspace_limit);
      }
    }
  }
}

TEST_CASE("Winograd says why it refuses") {
  const std::string layer = "c=32 k=32 in=16x16 filter=3x3 ";
  CHECK_THROWS_WITH(recipe_of(layer + "math=strict", "f4x4"), Contains("math=strict"));
  CHECK_THROWS_WITH(recipe_of(layer + "type=i8", "f4x4"), Contains("only f32, f16 and bf16"));
  CHECK_THROWS_WITH(recipe_of(layer, "f4x4-v4"), Contains("channels last"));
  CHECK_THROWS_WITH(recipe_of(layer + "layout=nhwc k=30", "f4x4-v4"), Contains("multiples of 4"));
  CHECK_THROWS_WITH(recipe_of(layer + "layout=nhwc", "f4x4-v8"), Contains("vectors of 2 or 4"));
  CHECK_THROWS_WITH(recipe_of(layer + "stride=2", "f4x4"), Contains("no stride"));
  CHECK_THROWS_WITH(recipe_of(layer + "dynamic=1", "f4x4"), Contains("dynamic=1"));
  CHECK_THROWS_WITH(recipe_of(layer + "workspace_limit=1000", "f4x4"), Contains("more workspace"));
  CHECK_THROWS_WITH(recipe_of(layer, "f8x4"), Contains("at most 9 points"));
  CHECK_THROWS_WITH(recipe_of(layer, "f4x4-slice16"), Contains("only there"));

  const auto on_cpu = [&](const std::string& words, const std::string& tile = "columns-6x2x8") {
    make_recipe(conv_of(layer + words), named_target("sm_90"), "winograd/f4x4+cpu/" + tile);
  };
  CHECK_THROWS_WITH(on_cpu(""), Contains("needs constant_w=1"));
  CHECK_THROWS_WITH(on_cpu("constant_w=1 c=15"), Contains("at least 16 channels"));
  CHECK_THROWS_WITH(on_cpu("constant_w=1", "groups-6x2x8"), Contains("needs columns"));
  CHECK_THROWS_WITH(on_cpu("constant_w=1 in=8x8x8 filter=3x3x3 stride=2x1x1 pass=bwd-data"), Contains("no phases"));
}

}  // namespace
}  // namespace clconv::core
