#include <doctest/doctest.h>

#include "algorithms/registry.hpp"
#include "base/text.hpp"
#include "device/targets.hpp"
#include "reference/dice.hpp"
#include "support/checks.hpp"
#include "support/shards.hpp"

namespace clconv::test {
namespace {

// Small blocks compile quickly. Each size is beyond a multiple of its tile, part and block.
constexpr const char* kLine = "planar/fma-1x1x24-i1x4-t1x1x16-b1x8-p2-slices2";
constexpr const char* kVolume = "planar/fma-2x4x8-i2x4-t2x2x4-b2x4-p4";

TEST_CASE("planar: the taps go in parts, whatever the stride and the dilation") {
  for (const std::string& words : each_pass("n=3 c=3 k=3 groups=3 in=230 filter=37 stride=4 dilation=6 pad=50 "
                                            "pad_end=31 type=f16 layout=nhwc")) {
    check_kernel(words, kLine, blended());
  }
  check_kernel("n=2 c=2 k=3 in=21 filter=35 upsample=3 stride=2 pad=9 bias=1 act=prelu residual=pre", kLine);
}

TEST_CASE("planar: a volume, with several channels in a group and a split") {
  const std::string layer = "n=2 c=4 k=6 groups=2 in=5x7x11 filter=3x5x6 stride=1x2x1 pad=1x2x3 ";
  check_kernel(layer + "pass=bwd-data bias=1 layout=chwn", std::string(kVolume) + "-split3", blended());
  check_kernel(layer + "pass=bwd-weights type=bf16", std::string(kVolume) + "-slices2-split2");
}

TEST_CASE("planar: a NaN beyond the last tap of a ragged block stays out") {
  check_kernel("c=1 k=1 in=150 filter=19 math=strict", kLine, with_nans_in(core::Role::x));
}

TEST_CASE("planar: a long sum keeps the bound of f32") {
  check_kernel("c=1 k=1 in=200003 filter=4 pass=bwd-weights", "planar/fma-1x1x4-i1x4-t1x1x256-b1x8");
}

std::string random_layer(uint64_t seed) {
  core::Dice dice(seed);
  const auto rank = dice.among<size_t>({1, 2, 3});
  const int64_t fewest = std::array{64, 8, 3}.at(rank - 1), groups = dice.among<int64_t>({1, 2, 5, 16});
  const core::PerAxis filter = dice.per_axis(rank, fewest, 5 * fewest / 2), stride = dice.per_axis(rank, 1, 3);
  const core::PerAxis dilation = dice.per_axis(rank, 1, 2), pad = dice.per_axis(rank, 0, fewest);
  core::PerAxis in = dice.per_axis(rank, 0, 4 * fewest);
  for (size_t axis = 0; axis < rank; ++axis) in[axis] += filter[axis] * dilation[axis];
  std::string words = core::concat("groups=", groups, " in=", core::join(in, "x"), " filter=", core::join(filter, "x"),
                                   " stride=", core::join(stride, "x"), " dilation=", core::join(dilation, "x"),
                                   " pad=", core::join(pad, "x"));
  for (const char* key : {" c=", " k="}) words += core::concat(key, groups * dice.among<int64_t>({1, 1, 2}));
  words += dice.among({" n=1", " n=3"});
  words += dice.among({" type=f32", " type=f16", " type=bf16"});
  words += dice.among({" layout=nchw", " layout=nhwc"});
  return words + dice.among({" pass=fwd", " pass=bwd-data", " pass=bwd-weights"});
}

TEST_CASE("planar: its candidates agree with the reference on random layers" * sweeps(120)) {
  for (int64_t seed = 0; seed < setting("CLCONV_TEST_PROBLEMS", on_gpu() ? 20 : 1); ++seed) {
    const std::string words = random_layer(static_cast<uint64_t>(seed));
    std::vector<std::string> kernels = candidates(words, "planar");
    REQUIRE_MESSAGE(!kernels.empty(), words);
    if (!on_gpu()) kernels.resize(1);
    check_kernels(words, kernels);
  }
}

TEST_CASE("planar: an id that does not fit is refused with the cause") {
  const auto build = [](const std::string& config) {
    core::make_recipe(conv_of("c=1 k=1 in=500 filter=99"), core::named_target("gfx1100"), "planar/fma-" + config);
  };
  CHECK_THROWS_WITH(build("1x1x25-i1x4-t1x1x16-b1x8"), doctest::Contains("whole patches"));
  CHECK_THROWS_WITH(build("1x1x24-i1x6-t1x1x16-b1x8"), doctest::Contains("multiples of 4"));
  CHECK_THROWS_WITH(build("1x1x512-i1x512-t1x1x16-b1x16"), doctest::Contains("too many products"));
  CHECK_THROWS_WITH(build("1x1x24-i1x4-t1x1x16000-b1x8"), doctest::Contains("local memory"));
  CHECK_THROWS_WITH(build("9999x9999x9996-i1x4-t1x1x8-b1x8"), doctest::Contains("too large"));
}

}  // namespace
}  // namespace clconv::test
