#include "device/kernel_limits.hpp"

#include <doctest/doctest.h>

#include "device/recognition.hpp"
#include "device/targets.hpp"
#include "problem/problem_text.hpp"
#include "select/ranking.hpp"
#include "support/fake_cpu.hpp"
#include "support/random_problem.hpp"

namespace clconv::core {
namespace {

TEST_CASE("learning limits comes to an end, whatever kernels show") {
  KernelLimits limits;
  CHECK(!limits.learn({}));
  CHECK(limits.learn({.group_size = 32}));
  CHECK(!limits.learn({.group_size = 32}));
  CHECK(!limits.learn({.group_size = 0}));
  int lessons = 0;
  while (lessons < 100 && limits.learn({.local_share = 0.999})) ++lessons;
  CHECK(lessons < 30);
  CHECK(limits.group_size == 32);
}

TEST_CASE("under any limits a problem has a kernel, and no launch passes them") {
  const std::array devices = {test::fake_cpu(32 << 10), named_target("minimal")};
  constexpr std::array kGroupSizes = {1, 2, 3, 7, 16, 32, 48};
  for (uint64_t seed = 0; seed < 210; ++seed) {
    const KernelLimits limits{kGroupSizes.at(seed % kGroupSizes.size()), seed % 3 == 0 ? 1.0 / 32 : 0.5};
    const DeviceInfo device = limits.applied_to(devices.at(seed % 2));
    const Problem problem = seed % 5 == 0 ? test::random_matrix_problem(seed) : test::random_problem(seed);
    INFO(text_of(problem), " in groups of ", limits.group_size);
    const Conv conv = lower(problem);
    Ranking ranking = rank_kernels(conv, device);
    CHECK(recipe_for(conv, device, "direct/general", ranking.refusals).has_value());
    for (const Choice& choice : ranking.choices) {
      const Recipe recipe = recipe_for(conv, device, choice.kernel, ranking.refusals).value_or(Recipe{});
      for (const Launch& launch : recipe.launches) {
        CHECK_MESSAGE(launch.group_size <= limits.group_size, choice.kernel);
      }
    }
  }
}

TEST_CASE("a device below OpenCL 1.2 has an obstacle, and is not the default") {
  DriverReport old, cpu;
  old.kind = DeviceKind::gpu;
  cpu.kind = DeviceKind::cpu;
  cpu.version = "OpenCL 3.0 PoCL";
  cpu.language_version = "OpenCL C 1.2 PoCL";
  CHECK(obstacle_of(cpu) == "");
  for (const auto& [version, language] :
       {std::pair("OpenCL 1.0 CUDA", ""), {"OpenCL 1.1 Mesa", "OpenCL C 1.1"}, {"OpenCL 1.2", "OpenCL C 1.1"}}) {
    old.version = version;
    old.language_version = language;
    CHECK(obstacle_of(old).starts_with("clconv needs OpenCL 1.2"));
    CHECK(select_device(std::array{old, cpu}, "") == 1);
  }
}

}  // namespace
}  // namespace clconv::core
