// The implicit GEMM's ways, which share a long sum within a work-group.
#include <doctest/doctest.h>

#include "base/text.hpp"
#include "device/targets.hpp"
#include "select/ranking.hpp"
#include "support/checks.hpp"

namespace clconv::core {
namespace {

TEST_CASE("ways: a weight gradient takes them just where it has no workspace for splits") {
  const std::string layer = "n=32 c=64 k=64 in=56x56 filter=3 pad=1 layout=nhwc pass=bwd-weights ";
  for (const char* target : {"sm_90", "sm_89", "gfx1100"}) {
    for (const std::string type : {"type=f16", "type=f32"}) {
      INFO(std::string(target), " ", type);
      const auto choices = [&](const std::string& words) {
        return rank_kernels(test::conv_of(concat(layer, type, words)), named_target(target)).choices;
      };
      CHECK(choices(" workspace_limit=0").at(0).kernel.find("-ways") != std::string::npos);
      for (const Choice& choice : choices("")) CHECK(choice.kernel.find("-ways") == std::string::npos);
    }
  }
}

TEST_CASE("ways: each unit adds them up, with terms and tiles that end early") {
  const std::string layer = "n=3 c=8 k=24 in=9x11 filter=3 pad=1 pass=bwd-weights ";
  test::check_kernel(layer, "igemm/fma-16x16x32-w4x4-s2-ways4", test::blended());
  for (const char* id : {"igemm/twin-sm_80-32x16x64-w16x16-s3-ways2", "igemm/twin-gfx1100-32x16x64-w16x16-s2-ways2"}) {
    test::check_plan(Plan(test::emulating_engine(), clconv::Problem(layer + "type=f16 layout=nhwc"), {.kernel = id}),
                     test::blended());
  }
}

TEST_CASE("ways: a GPU's candidates") {
  if (!test::on_gpu()) return test::skip("only a GPU is offered ways");
  const std::string layer = "n=24 c=24 k=40 in=56x55 filter=3 pad=1 pass=bwd-weights workspace_limit=0";
  for (const char* words : {"", " type=f16 layout=nhwc", " type=bf16 out_type=f32", " math=tf32 layout=nhwc"}) {
    test::check_all_kernels(layer + words, "igemm");
  }
}

}  // namespace
}  // namespace clconv::core
