#include <doctest/doctest.h>

#include <algorithm>

#include "support/checks.hpp"

namespace clconv::test {
namespace {

constexpr size_t kKernelsOnGpu = 8;

std::vector<Plan> varied_plans(const std::string& words) {
  std::vector<Plan> plans;
  for (const std::string& id : varied_candidates(words, on_gpu() ? kKernelsOnGpu : 1)) {
    if (in_shard(words, id)) plans.emplace_back(engine(), Problem(words), PlanOptions{.kernel = id});
  }
  return plans;
}

void check_huge(const std::string& words) {
  const Problem problem(words);
  const size_t bytes = std::max(problem.tensor(Role::x).bytes, problem.tensor(Role::y).bytes);
  const size_t with_guards = bytes + (size_t{1} << 20U);
  if (with_guards > core::cl_info<cl_ulong>(device(), CL_DEVICE_MAX_MEM_ALLOC_SIZE) ||
      4 * bytes > core::cl_info<cl_ulong>(device(), CL_DEVICE_GLOBAL_MEM_SIZE)) {
    skip("the device's buffers are too small for " + words);
    return;
  }
  // The direct kernel has a work-item for each weight, and would take minutes to sum so many pixels.
  const bool sums_pixels = words.ends_with("bwd-weights");
  for (const Plan& plan : varied_plans(words)) {
    if (!sums_pixels || plan.kernel() != "direct/general") check_once(plan);
  }
}

TEST_CASE("a dynamic plan runs 100 sizes with no further compilation" * slow()) {
  core::TrialOptions exact;
  exact.data = core::Data::exact;
  for (const std::string layer : {"pass=fwd bias=1 act=relu", "pass=bwd-data stride=2 type=f16 layout=nhwc",
                                  "pass=bwd-weights bias=1 type=bf16 layout=nhwc"}) {
    for (const Plan& plan : varied_plans("n=2 c=8 k=16 in=16x16 filter=3x3 pad=1 dynamic=1 " + layer)) {
      const uint64_t compiled = engine().info().programs_compiled;
      for (int64_t size = 0; size < 100; ++size) {
        check_once(plan.resized(size % 4, {1 + (size * 7 % 23), 1 + (size * 5 % 37)}), exact);
      }
      CHECK(engine().info().programs_compiled == compiled);
    }
  }
}

TEST_CASE("a plan that is not dynamic can be resized too") {
  const Plan plan(engine(), Problem("n=2 c=8 k=8 in=16x16 filter=3x3 pad=1"));
  const Plan resized = plan.resized(3, {5, 19});
  CHECK(resized.problem().tensor(Role::y).sizes == std::vector<int64_t>{3, 8, 5, 19});
  check_plan(resized);
}

TEST_CASE("a view may span more than 2^31 elements" * slow()) {
  const std::string layer =
      "n=3 c=16 k=16 in=6x6 filter=3x3 type=i8 out_type=i8 layout=nhwc x_strides=1073742848x1x96x16";
  check_huge(layer + " pass=fwd");
  check_huge(layer + " pass=bwd-data");
}

TEST_CASE("tensors may have more than 2^31 elements" * slow()) {
  if (!on_gpu()) {
    skip("computing 2^31 elements takes a GPU");
    return;
  }
  for (const std::string& words : each_pass("n=130 c=64 k=64 in=512x512 filter=1x3 pad=0x1 type=f16 layout=nhwc")) {
    check_huge(words);
  }
}

}  // namespace
}  // namespace clconv::test
