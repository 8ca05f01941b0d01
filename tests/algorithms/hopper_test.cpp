#include <doctest/doctest.h>

#include <algorithm>

#include "algorithms/hopper/cost.hpp"
#include "algorithms/hopper/layout.hpp"
#include "algorithms/registry.hpp"
#include "device/targets.hpp"
#include "problem/problem_text.hpp"
#include "select/ranking.hpp"
#include "support/checks.hpp"

namespace clconv::test {
namespace {

using core::hopper::Layout;

const std::string kHalf = " type=f16 layout=nhwc";  // NOLINT(bugprone-throwing-static-initialization)

core::hopper::Job job_of(const std::string& words) {
  return core::hopper::job_of(core::lower(core::parse_problem(words + kHalf)), core::named_target("sm_90"));
}

Layout layout_of(const std::string& words, std::string_view config) {
  Layout layout{core::read_id<core::hopper::Config>(config)};
  core::require_no(lay_out(job_of(words), layout));
  return layout;
}

std::string obstacle_of(const std::string& words, std::string_view config) {
  Layout layout{core::read_id<core::hopper::Config>(config)};
  return lay_out(job_of(words), layout).value_or("");
}

TEST_CASE("hopper: boxes cover the pixels, and a halo serves the taps of the height") {
  const Layout layout = layout_of("n=5 c=96 k=200 in=14x14 filter=3x3 pad=1", "g2x1-b2x1x7x14-c64-halo");
  CHECK(layout.part_rows == 200);
  CHECK(layout.boxes == std::array<int64_t, 4>{1, 2, 1, 3});
  CHECK(layout.tiles == 2 * 6);
  CHECK(layout.steps == 3 * 2);
  CHECK(layout.uses == 3);
  CHECK(layout.source_load_bytes == (7 + 2) * 28 * 128);
  CHECK(layout.stores_boxes);
}

TEST_CASE("hopper: with a stride, only every other tap shares a halo") {
  const Layout forward = layout_of("c=64 k=64 in=32x32 filter=5x1 stride=2", "g1x2-b1x1x4x16-c64-halo");
  CHECK(forward.use_taps == 2);
  CHECK(forward.uses == 3);
  CHECK(forward.halo_lines == 2);
  CHECK(forward.steps == 2);

  const Layout backward = layout_of("c=64 k=64 in=33x32 filter=5x1 stride=2 pass=bwd-data", "g1x1-b1x1x8x16-c64-halo");
  CHECK(backward.boxes == std::array<int64_t, 4>{1, 3, 1, 1});
  CHECK(backward.tiles == 3 * 4);
  CHECK(backward.uses == 3);
  CHECK(backward.steps == 1);

  CHECK(layout_of("c=64 k=64 in=32x32 filter=3x1 dilation=3", "g1x1-b1x1x8x8-c64-halo").halo_lines == 6);
}

TEST_CASE("hopper: a pointwise layer's pixels are one axis") {
  const Layout layout = layout_of("n=5 c=64 k=64 in=7x7 filter=1x1", "g1x1-b1x1x128x1-c64");
  CHECK(layout.boxes == std::array<int64_t, 4>{1, 2, 1, 1});
}

TEST_CASE("hopper: the weight gradient's rows are blocks of taps and channels") {
  const std::string layer = "n=4 c=96 k=64 in=14x14 filter=3x3 pad=1 pass=bwd-weights";
  const Layout halo = layout_of(layer, "g1x2-b4x1x7x4-c64-halo");
  CHECK(halo.part_rows == 192);
  CHECK(halo.row_tiles == 3);
  CHECK(halo.steps == 4 * 2);
  CHECK(halo.slices == 7);
  CHECK(layout_of(layer, "g1x1-b4x1x1x16-c64-blocks4").row_tiles == 5);
  CHECK(obstacle_of(layer, "g1x1-b1x1x8x8-c64-halo") == "needs a halo's box to divide the height");
  CHECK(obstacle_of(layer, "g1x1-b1x1x7x7-c64") == "needs a box of a multiple of 16 pixels");
}

TEST_CASE("hopper: a spaced halo takes lines a dilation apart, and no box is without one") {
  const std::string layer = "n=8 c=64 k=64 in=65x65 filter=3 pad=6 dilation=6 pass=bwd-weights";
  const Layout layout = layout_of(layer, "g1x1-b8x1x6x2-c64-halo-spaced");
  CHECK(layout.halo_lines == 2);
  CHECK(layout.boxes[1] == 6 * 2);
  CHECK(obstacle_of(layer, "g1x1-b8x1x5x2-c64-halo-spaced") == "would have a box with no line");
  CHECK(obstacle_of(layer, "g1x1-b8x1x6x1-c64-halo-spaced").starts_with("spaces a halo only"));
}

TEST_CASE("hopper: the largest tensor is streamed where that keeps the others in the cache") {
  const auto streamed = [](const std::string& words) {
    const auto [source, factor, result] = job_of("filter=1 in=28x28 " + words).streams;
    return core::concat(source, factor, result);
  };
  CHECK(streamed("n=8 c=512 k=128") == "000");
  CHECK(streamed("n=64 c=512 k=128") == "100");
  CHECK(streamed("n=64 c=128 k=512 pass=bwd-weights") == "010");
  CHECK(streamed("n=64 c=128 k=512") == "001");
  CHECK(streamed("n=64 c=192 k=256") == "000");  // whose result the next layer may find
}

TEST_CASE("hopper: a pointwise source from memory takes a stage from the factor, and a resident factor has them all") {
  const auto stages = [](const std::string& words, const char* config) {
    const Layout layout = layout_of("c=512 k=256 in=32x32 filter=1 " + words, config);
    return std::pair(layout.source_stages, layout.factor_stages);
  };
  CHECK(stages("n=2", "g2x1-b1x1x128x1-c64") == std::pair(6, 6));
  CHECK(stages("n=256", "g2x1-b1x1x128x1-c64") == std::pair(7, 5));
  CHECK(stages("n=256", "g2x1-b1x1x128x1-c64-resident") == std::pair(4, 8));
  CHECK(obstacle_of("c=512 k=256 in=32x32 filter=1 groups=2", "g1x1-b1x1x64x1-c64-resident").starts_with("keeps only"));
}

TEST_CASE("hopper: a shift convolution loads the window around its box, repacked if need be") {
  const std::string layer = "op=shift n=4 c=64 k=64 in=28x28 filter=3x5 stride=1x2";
  const Layout layout = layout_of(layer, "g1x2-b1x1x4x7-c64");
  CHECK(layout.source_load_bytes == (8 + 2) * (13 + 4) * 128);
  CHECK(layout.shifted_tile_bytes == 8 * 7 * 128);
  CHECK(obstacle_of(layer, "g1x2-b1x1x4x7-c32") == "shifts only chunks of 128 bytes");

  const core::Conv planar = core::lower(core::parse_problem(layer + " type=f16"));
  const char* repacked = "repack/channels+hopper/g1x2-b1x1x4x7-c64";
  CHECK(core::make_recipe(planar, core::named_target("sm_90"), repacked).launches.size() == 2);
}

TEST_CASE("hopper: a constant filter is repacked once, and a call then copies only what else needs it") {
  const auto recipe_of = [](const std::string& words) {
    const core::Conv conv = core::lower(core::parse_problem("n=4 c=64 k=64 in=28x28 filter=3x3 type=f16 " + words));
    return core::make_recipe(conv, core::named_target("sm_90"), "repack/channels+hopper/g1x2-b1x1x4x7-c64");
  };
  const core::Recipe usual = recipe_of(""), planar = recipe_of("constant_w=1");
  CHECK(planar.programs == usual.programs);
  CHECK(planar.prepared_bytes == 64 * 64 * 9 * 2);
  CHECK(planar.workspace_bytes == usual.workspace_bytes - planar.prepared_bytes);
  CHECK(planar.launches.at(0).groups + planar.launches.at(1).groups == usual.launches.at(0).groups);

  const core::Recipe only_filter = recipe_of("constant_w=1 layout=nhwc filter_layout=kcrs");
  REQUIRE(only_filter.launches.size() == 2);
  CHECK(only_filter.launches.front().prepares);
  CHECK(recipe_of("constant_w=1 filter_layout=krsc").prepared_bytes == 0);

  for (const char* words : {"c=6 k=10 groups=2 pass=bwd-data", "c=8 k=5 layout=nhwc filter_layout=kcrs type=f16"}) {
    test::check_kernel(core::concat("n=2 in=7x6 filter=3x2 pad=1 constant_w=1 ", words),
                       "repack/channels+igemm/fma-32x32x8-w4x4-s2");
  }
}

TEST_CASE("hopper: a repacked copy that ends inside a tile stays in its place") {
  for (const char* pass : {"fwd", "bwd-data", "bwd-weights"}) {
    check_kernel(core::concat("n=2 c=3 k=4 in=6x5 filter=3x3 pad=1 pass=", pass),
                 "repack/channels+igemm/fma-32x32x8-w4x4-s2");
  }
}

TEST_CASE("hopper: each repacked copy can be made alone by the same program, and one argument reads it") {
  const core::DeviceInfo card = core::named_target("sm_90");
  for (const char* pass : {"fwd", "bwd-data", "bwd-weights"}) {
    const core::Conv conv =
        core::lower(core::parse_problem(core::concat("n=4 c=64 k=64 in=28x28 filter=3x3 type=f16 pass=", pass)));
    const core::Recipe recipe =
        core::make_recipe(conv, card, core::rank_kernels(conv, card, {"repack"}).choices.at(0).kernel);
    REQUIRE(recipe.copies.size() == 2);
    CHECK(recipe.copies[0].alone.groups + recipe.copies[1].alone.groups == recipe.launches.at(0).groups);
    for (const core::OperandCopy& copy : recipe.copies) {
      const auto points_into_it = [&](const core::Argument& argument) {
        const auto* buffer = std::get_if<core::BufferArgument>(&argument);
        return buffer != nullptr && copy.holds(*buffer);
      };
      CHECK(copy.alone.program == recipe.launches.at(0).program);
      CHECK(std::ranges::count_if(recipe.launches.at(1).arguments, points_into_it) == 1);
    }
  }
}

TEST_CASE("hopper: what a tensor map cannot describe is refused") {
  CHECK(obstacle_of("c=64 k=64 in=8x600 filter=1x1 stride=2", "g1x1-b1x1x1x130-c64") ==
        "needs a box that spans at most 256 positions a side");
  for (const char* words : {"c=12 k=64", "c=64 k=64 align=8", "c=64 k=64 stride=9"}) {
    CHECK_THROWS_AS(job_of(std::string("in=20x20 filter=3x3 ") + words), core::Error);
  }
}

TEST_CASE("hopper: the stages fit local memory for every box") {
  const core::hopper::Job job = job_of("n=64 c=128 k=256 in=64x64 filter=3x3 pad=1 residual=pre");
  int fitting = 0;
  for (int size = 0; size < 16 * 16; ++size) {
    Layout layout{{2, 1, {1 + size % 16, 1 + size / 16, 1, 1}, 64, true}};
    if (lay_out(job, layout)) continue;
    ++fitting;
    CHECK(layout.source_stage_bytes % 1024 == 0);
    CHECK(layout.source_stage_bytes >= layout.source_load_bytes);
    CHECK(layout.source_stages * layout.source_stage_bytes + layout.factor_stages * layout.factor_stage_bytes() +
              2 * layout.staging_bytes + layout.maps() * core::hopper::kMapBytes <
          job.local_bytes - 1024);
  }
  CHECK(fitting == 16 * 16);
}

TEST_CASE("hopper: warps that amend the source take registers from the sums, and a prologue takes a stage") {
  const std::string layer = "n=4 c=64 k=128 in=32x32 filter=3x3 pad=1 ";
  CHECK(layout_of(layer, "g2x1-b1x1x8x32-c64-halo").items() == 320);
  CHECK(layout_of(layer + "pad_mode=reflect", "g2x1-b1x1x8x32-c64-halo").items() == 384);
  CHECK(layout_of(layer + "in_act=relu", "g2x1-b1x1x6x32-c64-halo-amend4").source_stages >= 3);
  CHECK(obstacle_of(layer + "in_act=relu", "g2x1-b1x1x8x32-c64-halo-amend4") == "has too few registers for its rows");
}

TEST_CASE("hopper: each team of amending warps keeps to its own stages") {
  const std::string layer = "n=4 c=256 k=128 in=32x32 filter=1 in_act=relu ";
  const Layout layout = layout_of(layer, "g2x1-b1x1x96x1-c64-amend4-teams4");
  CHECK(layout.amenders == 32);
  CHECK(layout.items() == 448);
  CHECK(layout.source_stages % 4 == 0);
  CHECK(obstacle_of(layer, "g2x1-b1x1x96x1-c64-teams4") == "needs teams of whole warps");
  CHECK(obstacle_of(layer + "pad=1 pad_mode=reflect", "g2x1-b1x1x8x8-c64-teams2").starts_with("has teams only"));
}

TEST_CASE("hopper: a box folds a padding only if it also has the elements that are repeated there") {
  const std::string layer = "c=64 k=64 in=20x20 filter=3 pad=1 pass=bwd-data pad_mode=";
  const auto folds = [&](const std::string& words, const std::string& box) {
    return obstacle_of(layer + words, "g1x1-b1x1x" + box + "-c64").empty();
  };
  CHECK(folds("reflect", "11x11"));
  CHECK_FALSE(folds("reflect", "11x10"));  // the last box starts at the last column
  CHECK(folds("replicate", "11x10"));
  CHECK_FALSE(folds("replicate", "7x11"));
  CHECK(folds("reflect stride=2", "11x11"));
  CHECK_FALSE(folds("replicate stride=2", "11x11"));  // the edge is in another phase
  CHECK(folds("circular", "7x7"));                    // since dy is padded instead
  CHECK_FALSE(folds("circular pad=2", "12x12"));
  CHECK_FALSE(obstacle_of(layer + "reflect", "g1x1-b1x1x11x11-c64-split2").empty());
}

TEST_CASE("hopper: only a prologue makes the images of a box cost time") {
  const auto seconds = [](const std::string& words, const std::string& box) {
    const std::string layer = "n=64 c=256 k=128 in=32x32 filter=1x1 stride=2 " + words;
    return pipeline_estimate(job_of(layer), layout_of(layer, "g2x1-" + box + "-c64"), core::named_target("sm_90"))
        .seconds;
  };
  CHECK(seconds("", "b4x1x4x8") == seconds("", "b1x1x16x8"));
  CHECK(seconds("in_affine=1", "b4x1x4x8") > seconds("in_affine=1", "b1x1x16x8"));
}

TEST_CASE("hopper: a wide halo copies the source once for all the taps of a plane") {
  const std::string layer = "n=4 c=128 k=128 in=32x32 filter=3x5 pad=2 dilation=1x2 pad_mode=reflect ";
  const Layout layout = layout_of(layer, "g2x1-b1x1x16x8-c64-halo-wide");
  CHECK(layout.source_box.w == 16);
  CHECK(layout.uses == 15);
  CHECK(layout.steps == 2);
  CHECK(obstacle_of(layer, "g2x1-b1x1x8x16-c64-halo-wide") == "needs a box 8 pixels wide for a wide halo");
  CHECK(obstacle_of(layer + "stride=1x2", "g2x1-b1x1x16x8-c64-halo-wide") == "has no taps to share a wide halo");
}

TEST_CASE("hopper: a shuffled layer's box has no depth, which would reach into the next row of subpixels") {
  CHECK(obstacle_of("c=64 k=256 in=8x8 filter=1 pixel_shuffle=2", "g1x1-b1x2x8x8-c64") ==
        "needs a box's depth for the subpixels");
}

void check_on_hopper(const std::string& words, const std::string& prefix = "hopper") {
  if (!require_path("nvidia-wgmma")) return;
  for (const std::string& pass : each_pass(words)) check_all_kernels(pass, prefix, blended());
}

TEST_CASE("hopper: more tiles than compute units") {
  check_on_hopper("n=40 c=72 k=136 in=30x27 filter=3x3 pad=1" + kHalf);
}
TEST_CASE("hopper: strides") {
  check_on_hopper("n=3 c=32 k=32 in=23x29 filter=5x4 stride=2x3 pad=2x0 pad_end=1" + kHalf);
}
TEST_CASE("hopper: 1D in bf16") {
  check_on_hopper("n=3 c=80 k=24 in=517 filter=7 dilation=2 pad=3 type=bf16 layout=nhwc");
}
TEST_CASE("hopper: 3D") { check_on_hopper("n=2 c=16 k=64 in=5x9x10 filter=3x3x2 pad=1 stride=2x1x1" + kHalf); }
TEST_CASE("hopper: groups") { check_on_hopper("n=2 c=96 k=192 groups=3 in=9x9 filter=3x3 pad=1 out_type=f32" + kHalf); }
TEST_CASE("hopper: NCHW") { check_on_hopper("n=3 c=35 k=70 in=15x13 filter=3x3 pad=1 type=f16", "repack"); }

TEST_CASE("hopper: the whole epilogue") {
  if (!require_path("nvidia-wgmma")) return;
  const std::string layer = "n=40 c=64 k=72 in=30x27 filter=3x3 pad=1 bias=1 scales=1 ";
  check_all_kernels(layer + "residual=pre act=prelu" + kHalf, "hopper", blended());
  check_all_kernels(layer + "residual=post act=relu stride=2 pass=bwd-data" + kHalf, "hopper", blended());
}

TEST_CASE("hopper: shift convolution") {
  if (!require_path("nvidia-wgmma")) return;
  const std::string layer = "op=shift n=40 c=200 k=136 in=15x13 ";
  check_all_kernels(layer + "filter=3x3 bias=1 residual=pre" + kHalf, "hopper", blended());
  check_all_kernels(layer + "filter=5x3 stride=2x3 edge=keep type=bf16 layout=nhwc", "hopper");
  check_kernel(layer + "filter=5x3 stride=2x3 edge=keep" + kHalf, "hopper/g3x1-b1x1x8x1-c64");
  check_all_kernels(layer + "filter=1x7 edge=keep type=f16", "repack");
}

void check_amended(const std::string& words, const std::string& prefix = "hopper") {
  if (!require_path("nvidia-amend")) return;
  for (const char* pass : {" pass=fwd", " pass=bwd-weights"}) check_all_kernels(words + pass, prefix, blended());
}

TEST_CASE("hopper: padding modes") {
  check_amended("n=20 c=72 k=136 in=30x27 filter=3x3 pad=1 pad_mode=reflect" + kHalf);
  check_amended("n=3 c=16 k=64 in=5x9x10 filter=3x5x2 pad=2x4x1 stride=2x1x3 pad_mode=circular" + kHalf);
  check_amended("n=2 c=192 k=128 groups=2 in=9x9 filter=3x3 pad=1 pad_mode=replicate" + kHalf);
  check_amended("n=3 c=32 k=24 in=517 filter=7 dilation=5 pad=40 pad_end=-2 pad_mode=replicate type=bf16", "repack");
}

TEST_CASE("hopper: the gradient of a padding mode") {
  if (!require_path("nvidia-amend")) return;
  for (const auto& [words, kernel] : std::initializer_list<std::pair<const char*, const char*>>{
           {"n=2 c=72 k=64 in=22x30 filter=3 pad=1 pad_mode=reflect bias=1 residual=pre act=relu",
            "hopper/g1x2-b1x1x5x8-c64-halo"},
           {"c=64 k=256 in=12x12 filter=3 pad=1 pad_mode=replicate", "hopper/g1x1-b1x1x7x7-c64-halo-split2-join"},
           {"n=3 c=128 k=64 in=5x9x11 filter=3 pad=2x1x1 pad_end=0x1x1 pad_mode=replicate type=bf16", "hopper"},
           {"n=3 c=128 k=128 groups=2 in=21x30 filter=4 stride=2 pad=2x3 pad_mode=reflect residual=post", "hopper"},
           {"n=3 c=64 k=64 in=9x10 filter=3 pad=2 pad_mode=circular", "hopper"},
           {"n=3 c=64 k=72 in=19x20 filter=3x4 pad=1 pad_end=1x2 pad_mode=circular", "hopper"}}) {
    check_kernel(core::concat(kHalf, " pass=bwd-data ", words), kernel, blended());
  }
}

TEST_CASE("hopper: teams of amending warps") {
  if (!require_path("nvidia-amend")) return;
  const std::string layer = "n=3 c=200 k=128 in=32x42 filter=3 pad=1 in_affine=1 in_act=silu" + kHalf;
  check_kernel(layer + " pass=fwd", "hopper/g2x1-b2x1x5x8-c64-amend4-teams4");
  check_kernel(layer + " pass=bwd-weights", "hopper/g1x1-b1x1x4x16-c32-halo-teams2-split3");
}

TEST_CASE("hopper: the prologue") {
  check_amended("n=40 c=72 k=136 in=7x6 filter=3x3 pad=1 in_affine=1 in_act=silu" + kHalf);
  check_amended("n=3 c=96 k=192 groups=3 in=19x23 filter=3x3 pad=2 pad_mode=reflect in_affine=1" + kHalf);
  check_amended("n=5 c=144 k=40 in=9x9 filter=1x1 in_affine=1 in_act=relu type=bf16 layout=nhwc");
}

TEST_CASE("hopper: a wide halo, with each chunk, in phases and backwards") {
  if (!require_path("nvidia-amend")) return;
  const std::string layer = "n=3 c=72 k=136 in=19x21 pad=2 pass=fwd" + kHalf;
  for (const char* words : {" filter=3x5 dilation=2x3 stride=2x1 pad_mode=reflect bias=1 residual=pre",
                            " filter=5x5 transposed=1 stride=2 in_affine=1 in_act=relu",
                            " in=4x9x17 filter=2x3x2 pad_mode=circular in_affine=1", " filter=3x4 pass=bwd-data"}) {
    for (const char* config : {"g2x1-b2x1x7x8-c64", "g1x2-b1x2x5x8-c32", "g1x1-b1x1x19x8-c16"}) {
      check_kernel(layer + words, core::concat("hopper/", config, "-halo-wide"), blended());
    }
  }
}

TEST_CASE("hopper: two amending warps and four, over several tiles of whole sums") {
  if (!require_path("nvidia-amend")) return;
  const std::string layer = "n=9 c=136 k=136 in=47x45 in_affine=1 in_act=silu" + kHalf;
  for (const std::string amenders : {"", "-amend4"}) {
    check_kernel(layer + " filter=1 pass=fwd", "hopper/g3x1-b1x1x104x1-c64" + amenders, blended());
    check_kernel(layer + " filter=3 pad=1 pad_mode=reflect pass=fwd", "hopper/g1x2-b2x1x3x9-c32-halo" + amenders);
    check_kernel(layer + " filter=3 pad=1 pass=bwd-weights", "hopper/g2x1-b1x1x4x8-c32-blocks3" + amenders);
  }
}

TEST_CASE("hopper: tf32") {
  if (!require_path("nvidia-wgmma")) return;
  const std::string layer = "n=3 c=36 k=40 in=15x13 filter=3x3 pad=1 math=tf32 layout=nhwc";
  check_all_kernels(layer + " bias=1 residual=pre", "hopper", blended());
  check_all_kernels(layer + " pass=bwd-data stride=2", "repack");
}

TEST_CASE("hopper: splits that spread their joining, whether or not they all run at once") {
  if (!require_path("nvidia-wgmma")) return;
  const std::string layer = "n=40 c=72 k=136 in=15x13 filter=3 pad=1 pass=bwd-weights" + kHalf;
  for (const char* splits : {"3", "53"})
    check_kernel(layer, core::concat("hopper/g1x2-b1x1x1x16-c32-blocks3-split", splits, "-join-spread"), blended());
}

TEST_CASE("hopper: a spaced halo keeps an infinity of x from the zeros past dy") {
  if (!require_path("nvidia-wgmma")) return;
  check_kernel("n=2 c=64 k=64 in=23x16 filter=3x1 dilation=3 pass=bwd-weights" + kHalf,
               "hopper/g1x1-b1x1x4x16-c64-halo-spaced", with_nans_in(core::Role::x));
}

TEST_CASE("hopper: a halo of a power of two of taps stores each of its rows") {
  if (!require_path("nvidia-wgmma")) return;
  for (const int taps : {2, 4, 8}) {
    check_kernels(core::concat("c=64 k=192 in=40 pass=bwd-weights filter=", taps, kHalf),
                  {"hopper/g1x2-b1x1x1x16-c32-halo", "hopper/g1x2-b1x1x1x16-c16-halo"});
  }
}

TEST_CASE("hopper: a resident factor serves several tiles, also where a phase leaves taps out") {
  if (!require_path("nvidia-wgmma")) return;
  const std::string layer = "n=40 c=72 k=136 in=15x13 filter=3 pad=1" + kHalf;
  for (const char* words : {" pass=fwd", " pass=bwd-data k=64", " upsample=2 stride=2 pad=0", " upsample=2 stride=2"})
    check_kernel(layer + words, "hopper/g1x1-b1x1x4x7-c64-resident", blended());
  check_kernel(layer + " c=32 k=24", "hopper/g1x2-b1x1x2x4-c32-halo-doubled-resident");
}

TEST_CASE("hopper: tensor maps that another plan has left in the workspace are not taken for its own") {
  if (!require_path("nvidia-wgmma")) return;
  const Problem problem("n=3 c=64 k=64 in=9x9 filter=3 pad=1" + kHalf);
  const Plan first(engine(), problem, {.kernel = "hopper/g1x1-b1x1x9x9-c64"}),
      second(engine(), problem, {.kernel = "hopper/g1x1-b1x1x8x9-c64"});
  const core::Subject one = subject_for(first), other = subject_for(second);
  core::Subject in_turns = one;
  in_turns.workspace_bytes = std::max(one.workspace_bytes, other.workspace_bytes);
  in_turns.enqueue = [&](const core::TrialCall& call) {
    for (const core::Subject* subject : {&one, &one, &other, &other, &one}) subject->enqueue(call);
  };
  core::Trial trial(testbed(), core::parse_problem(problem.text()));
  CHECK(trial.verify(in_turns).failure.empty());
}

TEST_CASE("hopper: a long sum keeps f32 accuracy without a split") {
  if (!require_path("nvidia-wgmma")) return;
  check_kernel("n=16 c=16 k=8 in=256x256 filter=1x1 pass=bwd-weights out_type=f32" + kHalf,
               "hopper/g1x1-b1x1x128x1-c16");
}

}  // namespace
}  // namespace clconv::test
