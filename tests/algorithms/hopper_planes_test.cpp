// Hopper's pipeline on planar tensors, whose pixels or images are contiguous.
#include <doctest/doctest.h>

#include "algorithms/hopper/local_memory.hpp"
#include "algorithms/registry.hpp"
#include "device/targets.hpp"
#include "select/ranking.hpp"
#include "support/checks.hpp"

namespace clconv::test {
namespace {

core::hopper::Job planar_job(const std::string& words) {
  return core::hopper::job_of(conv_of(words), core::named_target("sm_90"));
}

core::hopper::Layout planar_layout(const std::string& words, std::string_view config) {
  core::hopper::Layout layout{core::read_id<core::hopper::Config>(config)};
  core::require_no(lay_out(planar_job(words), layout));
  return layout;
}

size_t launches_on(const core::DeviceInfo& card, const std::string& words, const std::string& prefix = "") {
  const core::Conv conv = conv_of(words);
  return core::make_recipe(conv, card, core::rank_kernels(conv, card, {prefix}).choices.at(0).kernel).launches.size();
}

TEST_CASE("hopper: 1x1 layers in NCHW take one launch and no copy, in every pass") {
  const core::DeviceInfo card = core::named_target("sm_90");
  for (const std::string& words : each_pass("n=64 c=512 k=128 in=28x28 filter=1 ")) {
    CHECK(launches_on(card, words + " type=f16") == 1);
    CHECK(launches_on(card, words + " type=bf16") == 1);
  }
  CHECK(launches_on(card, "n=64 c=512 k=128 in=28x28 filter=1 math=tf32 pass=bwd-weights") == 1);
  CHECK(launches_on(card, "n=64 c=512 k=128 in=28x28 filter=1 stride=2 math=tf32 pass=fwd", "hopper") == 1);
}

TEST_CASE("hopper: the copy engine brings only aligned planes that no tap moves along, and warps gather the others") {
  const std::string layer = "n=4 c=64 k=64 filter=1 type=f16 filter_layout=krsc ";
  CHECK(planar_job(layer + "in=28x28").source_runs == core::kWidth);
  CHECK(planar_job(layer + "in=7x7 filter=3 layout=chwn n=8 pass=bwd-weights").source_runs == core::kChannel);
  for (const char* words : {"in=14x14", "in=32x32 stride=2", "in=32x32 filter=3", "in=32x32 x_strides=66000,1028,32,1",
                            "in=32x32 type=f32 math=tf32"}) {
    CHECK_FALSE(planar_job(layer + words).source_runs);
    CHECK_THROWS_WITH(planar_layout(layer + words, "g1x1-b1x1x1x64-c32"), doctest::Contains("must gather"));
  }
  CHECK(planar_layout(layer + "in=28x28", "g1x1-b1x1x1x200-c64").source_blocks == 4);
  CHECK_THROWS_WITH(planar_job(layer + "in=28x28 dynamic=1"), doctest::Contains("no dynamic=1"));
}

TEST_CASE("hopper: gathering warps leave the first-level cache room, and see every second turn of a barrier") {
  const core::hopper::Layout layout =
      planar_layout("n=4 c=64 k=64 in=14x14 filter=1 type=f16", "g1x1-b1x1x1x32-c64-gather11");
  CHECK(layout.items() == 512);
  CHECK(layout.source_stages * layout.step_shares >= 11);
  CHECK(core::hopper::cache_bytes_beside(layout.local_bytes) >= 92 << 10);
}

TEST_CASE("hopper: a planar result leaves in runs or pairs only where they are aligned") {
  const std::string layer = "n=4 c=64 k=64 filter=2 stride=2 type=f16 filter_layout=krsc pass=bwd-data ";
  CHECK(planar_job(layer + "in=8x28").result_has_pairs);
  CHECK_FALSE(planar_job(layer + "in=8x27").result_has_pairs);
  CHECK_FALSE(planar_job(layer + "in=8x32").result_runs);
  CHECK(planar_job(layer + "in=8x32 stride=1").result_runs == core::kWidth);
  CHECK_FALSE(planar_job(layer + "in=8x28 stride=1").result_runs);
}

TEST_CASE("hopper: without nvidia-planes, planar tensors are repacked") {
  core::DeviceInfo card = core::named_target("sm_90");
  card.state(core::Path::nvidia_planes).obstacle = "it failed its probe";
  const core::Conv conv = conv_of("n=64 c=256 k=256 in=16x16 filter=3 pad=1 type=f16");
  for (const core::Choice& choice : core::rank_kernels(conv, card).choices) {
    CHECK_FALSE(core::make_recipe(conv, card, choice.kernel).paths.contains(core::Path::nvidia_planes));
  }
  CHECK(core::rank_kernels(conv, card).choices.at(0).kernel.starts_with("repack/channels+hopper"));
}

TEST_CASE("hopper: copies of the filter alone, and with the images last") {
  const std::string fma = "+igemm/fma-32x32x8-w4x4-s2";
  check_kernel("n=2 c=6 k=10 in=7x6 filter=3x2 pad=1 pass=bwd-data type=f16", "repack/filter" + fma);
  check_kernel("n=5 c=6 k=10 in=7x6 filter=1x2 stride=2x1 pass=bwd-weights math=tf32", "repack/images" + fma);
}

TEST_CASE("hopper: planar layers with more tiles than compute units" * sweeps(100)) {
  if (!require_path("nvidia-planes")) return;
  const std::string epilogue = " bias=1 residual=pre act=prelu";
  for (const std::string& words : each_pass("n=40 c=72 k=136 in=30x28 filter=1 type=f16")) {
    check_all_kernels(words, "hopper", blended());
  }
  check_all_kernels("n=40 c=72 k=136 in=30x28 filter=1 math=tf32" + epilogue, "hopper", blended());
  check_all_kernels("n=40 c=72 k=136 in=30x28 filter=3 pad=1 stride=2 type=bf16 pass=bwd-data" + epilogue, "repack",
                    blended());
  check_all_kernels("n=40 c=72 k=136 in=30x28 filter=3 pad=1 stride=2 math=tf32 pass=bwd-weights", "hopper");
}

TEST_CASE("hopper: a NaN in a plane reaches only the results that depend on it") {
  if (!require_path("nvidia-planes")) return;
  const std::string layer = "n=3 c=24 k=40 in=9x11 filter=3 stride=2 filter_layout=krsc x_strides=4000,150,13,1 ";
  check_kernel(layer + "type=f16", "hopper/g1x1-b2x1x3x4-c32-halo-gather7", with_nans_in(core::Role::x));
  check_kernel(layer + "math=tf32 pass=bwd-weights", "hopper/g1x1-b1x1x4x8-c64-gather4", with_nans_in(core::Role::x));
}

}  // namespace
}  // namespace clconv::test
