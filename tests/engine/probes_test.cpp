#include "engine/probes.hpp"

#include <doctest/doctest.h>

#include "algorithms/chain/program.hpp"
#include "api/rig.hpp"
#include "base/error.hpp"
#include "device/discovery.hpp"
#include "device/targets.hpp"
#include "engine/engine.hpp"
#include "engine/subject.hpp"
#include "problem/problem_text.hpp"
#include "support/scratch_folder.hpp"

namespace clconv::core {
namespace {

using app::has;

Problem dense_layer() { return parse_problem("n=2 c=64 k=64 in=12x12 filter=3x3 pad=1 type=f16 layout=nhwc"); }

}  // namespace

TEST_CASE("probes: every path of every named target has probes that use it") {
  for (const std::string_view name : target_names()) {
    const DeviceInfo device = named_target(name);
    for (size_t index = 0; index < kPathNames.size(); ++index) {
      const auto path = static_cast<Path>(index);
      if (!device.can_use(path)) continue;
      INFO(concat(name, ' ', name_of(path)));
      CHECK(!probe_set_for(path, device, standard_probes()).cases.empty());
    }
  }
}

TEST_CASE("probes: that of a chain compiles the program which a network of its type needs") {
  for (const char* target : {"sm_80", "sm_86", "sm_90"}) {
    for (const Type type : {Type::f16, Type::f32}) {
      const DeviceInfo device = named_target(target);
      const Conv layer = lower(parse_problem(concat("c=8 k=8 in=4 filter=1 type=", name_of(type))));
      const Recipe network = chain::recipe_of(chain::kind_of(layer, device), {.buffers = 200}, device);
      const ProbeSet set = probe_set_for(Path::nvidia_chain, device, standard_probes(), type);
      CHECK_MESSAGE(set.cases.at(0).recipe.programs == network.programs, concat(target, ' ', name_of(type)));
    }
  }
  CHECK(probe_set_for(Path::nvidia_chain, named_target("sm_75"), standard_probes(), Type::f32).cases.size() == 1);
}

TEST_CASE("probes: the fallback from Hopper does not rely on large local arrays") {
  const ProbeSet set = probe_set_for(Path::nvidia_mma, named_target("sm_90"), standard_probes());
  CHECK(!set.cases.at(0).recipe.paths.contains(Path::nvidia_large_local));
}

TEST_CASE("probes: a device that only claims to be a Hopper falls back to FMA, says why, and remembers") {
  if (read_device(test::device()).vendor == Vendor::nvidia) return test::skip("the device's claim would be true");
  const test::ScratchFolder folder;
  const Site site{test::context(), test::device()};
  std::string warnings;
  const EngineSettings settings{.cache_dir = folder.path(),
                                .log = {[&](LogLevel, const std::string& line) { warnings += line; }}};
  Engine engine(site, named_target("sm_90"), settings);
  engine.explain(dense_layer(), {.kernel = "direct/general"});
  CHECK(warnings == "");  // a path is not probed before it is wanted

  const Plan plan = engine.plan(dense_layer());
  CHECK(plan.solution->recipe.paths.empty());
  CHECK(Trial(test::testbed(), plan.problem).verify(subject_of(plan)).failure == "");
  CHECK(has(warnings, "nvidia-mma is not used"));

  const std::string refusals = join(engine.explain(dense_layer()).refusals, "\n");
  CHECK(has(refusals, "nvidia-wgmma: it failed its probe: "));
  CHECK(has(refusals, "nvidia-mma: it failed its probe: "));
  CHECK_THROWS_WITH_AS(engine.plan(dense_layer(), {.kernel = "hopper"}), doctest::Contains("failed its probe"), Error);

  Engine later(site, named_target("sm_90"), settings);
  CHECK(later.plan(dense_layer()).kernel() == plan.kernel());
  CHECK(has(later.device().state(Path::nvidia_mma).obstacle, "earlier"));
}

TEST_CASE("probes: without wgmma, a Hopper takes mma.sync") {
  if (!test::require_path("nvidia-wgmma")) return;
  std::vector<Probe> probes(standard_probes().begin(), standard_probes().end());
  probes.push_back({Path::nvidia_wgmma, "type=f16", "direct/general"});
  Engine engine({test::context(), test::device()}, read_device(test::device()), {.probes = probes});
  CHECK_THROWS_WITH_AS(engine.plan(dense_layer(), {.kernel = "hopper"}), doctest::Contains("cannot be probed"), Error);
  const Plan plan = engine.plan(dense_layer(), {.kernel = "igemm"});
  CHECK(plan.solution->recipe.paths.contains(Path::nvidia_mma));
  CHECK(Trial(test::testbed(), plan.problem).verify(subject_of(plan)).failure == "");
}

TEST_CASE("selftest: it passes, and reports on every path") {
  const auto [passed, report] = test::engine().selftest();
  CHECK_MESSAGE(passed, report);
  CHECK(has(report, "portable: passed"));
  for (const PathInfo& path : test::engine().paths()) CHECK(has(report, '\n' + path.name + ": "));
}

}  // namespace clconv::core
