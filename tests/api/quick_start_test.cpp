#include <future>

#include "api/flow.hpp"
#include "device/discovery.hpp"
#include "engine/background.hpp"
#include "engine/engine.hpp"
#include "engine/subject.hpp"
#include "problem/problem_text.hpp"
#include "runtime/compile_gate.hpp"
#include "runtime/side_by_side.hpp"
#include "support/scratch_folder.hpp"

namespace clconv::app {
namespace {

EngineOptions quick(const std::string& cache_dir = "") {
  EngineOptions options = options_with(cache_dir);
  options.start = Start::quick;
  return options;
}

}  // namespace

TEST_CASE("quick start: one program serves many layers at once, and their own kernels then take over") {
  const core::Site site{test::context(), test::device()};
  core::Engine engine(site, core::read_device(site.device), {.starts_quickly = true});
  std::vector<core::Plan> plans;
  std::vector<int64_t> workspaces;
  const auto fault = [](const core::Plan& plan) {
    return core::Trial(test::testbed(), plan.problem).verify(core::subject_of(plan)).failure;
  };
  {
    const core::Background::Pause pause(engine.background());
    for (const char* words : {"c=20 k=9 in=9x8 filter=3 stride=2", "n=3 c=4 k=6 groups=2 in=30 filter=5 pass=bwd-data",
                              "n=40 c=3 k=2 in=16x16 filter=2 pass=bwd-weights"}) {
      const core::Plan& plan = plans.emplace_back(engine.plan(core::parse_problem(words)));
      workspaces.push_back(plan.workspace_bytes());
      CHECK(plan.kernel() == kAnySizeKernel);
      CHECK(fault(plan) == "");
    }
    CHECK(engine.programs().compiled() <= 2);  // for the two orders of a result
    CHECK(!engine.background().is_idle());
  }
  engine.background().wait_until_idle();
  for (size_t index = 0; index < plans.size(); ++index) {
    CHECK(plans[index].kernel() == engine.explain(plans[index].problem).candidates.front().choice.kernel);
    CHECK(plans[index].workspace_bytes() == workspaces[index]);
    CHECK(plans[index].active().recipe.workspace_bytes <= workspaces[index]);
    CHECK(fault(plans[index]) == "");
  }
}

TEST_CASE_FIXTURE(Rig, "quick start: a sequence is right before, while and after its kernels change") {
  const Flow flow = tallying_flow();
  const std::vector<float> wanted = outcome_of(*this, engine(), flow);
  EngineOptions options = quick();
  options.disabled_paths = "nvidia-chain";
  const Engine starting = engine(options);
  Arena arena(*this);
  const Sequence sequence(arena.record(starting, flow, ""));
  const core::ClBuffer workspace = workspace_for(*this, sequence);
  for (bool was_over = false; !was_over;) {
    was_over = starting.start_is_over();
    arena.reset();
    sequence.enqueue(queue.get(), workspace.get()).wait();
    REQUIRE(arena.read() == wanted);
  }
  CHECK(sequence.calls()[0].kernel != kAnySizeKernel);
}

TEST_CASE_FIXTURE(Rig, "quick start: it is off by default, and kernels that are cached or forced need none") {
  const test::ScratchFolder folder;
  const Engine full = engine(options_with(folder.path()));
  const Plan plan(full, layer());
  CHECK(full.start_is_over());
  CHECK(plan.kernel() != kAnySizeKernel);

  const Engine later = engine(quick(folder.path()));
  CHECK(Plan(later, layer()).kernel() == plan.kernel());
  CHECK(later.info().programs_compiled == 0);
  CHECK(plain_plan(later, "k=5").kernel() == kPlainKernel);
  CHECK(later.start_is_over());

  EngineOptions unknown = quick();
  unknown.start = static_cast<Start>(2);  // NOLINT(clang-analyzer-optin.core.EnumCastOutOfRange)
  CHECK(has(refusal(Status::invalid_argument, [&] { engine(unknown); }), "start is 2"));
}

TEST_CASE_FIXTURE(Rig, "quick start: a plan is resized meanwhile, and all is released in the middle") {
  const Plan plan(engine(quick()), layer("dynamic=1"));
  CHECK(fault_of(*this, plan.resized(3, {7, 9})) == "");
}

TEST_CASE("quick start: at its end, the background finishes one compilation and begins no other") {
  std::promise<void> began;
  const std::future<void> has_begun = began.get_future();
  std::atomic<int> compilations = 0, later_jobs = 0;
  const auto compile = [&](size_t index) {
    core::CompileGate::pass();
    ++compilations;
    if (index > 0) return;
    began.set_value();
    for (;;) core::CompileGate::pass();  // this one lasts until the gate closes
  };
  {
    core::Background background;
    background.add([&] { core::side_by_side(4, compile); });
    background.add([&] { ++later_jobs; });
    has_begun.wait();
  }
  CHECK(compilations == 1);
  CHECK(later_jobs == 0);
}

}  // namespace clconv::app
