#include <algorithm>

#include "api/rig.hpp"
#include "base/text.hpp"

namespace clconv::app {

TEST_CASE("clblast: it is a candidate only where the caller opts in") {
  const Explanation explanation = Engine::for_target("sm_90", options_with()).explain(layer());
  CHECK(has(core::join(explanation.refusals, "\n"), "clblast: needs clblast, but it is off unless asked for"));
}

TEST_CASE_FIXTURE(Rig, "clblast: every pass is right, in place and in chunks") {
  EngineOptions options = options_with();
  options.enabled_paths = "clblast";
  const Engine opted_in = engine(options);
  const std::vector<PathInfo> paths = opted_in.paths();
  if (std::ranges::none_of(paths, [](const PathInfo& path) { return path.name == "clblast" && path.usable; })) {
    test::skip("CLBlast is not installed");
    return;
  }
  struct Case {
    const char *words, *kernel;
    size_t least_launches;
  };
  const std::vector<Case> cases = {
      {"filter=1 pad=0 layout=nhwc", "clblast/direct", 1},
      {"filter=1 pad=0", "clblast/direct", 2},
      {"filter=1 pad=0 pass=bwd-data", "clblast/direct", 2},
      {"filter=1 pad=0 pass=bwd-weights", "clblast/direct", 2},
      {"pass=bwd-weights in=70x70 layout=nhwc", "clblast/im2col", 4},
      {"pass=bwd-data in=20x20 bias=1 residual=post act=relu workspace_limit=400000", "clblast/im2col", 7},
  };
  for (const auto& [words, kernel, least_launches] : cases) {
    CAPTURE(std::string(words));
    const Plan plan(opted_in, layer(words), {.kernel = "clblast"});
    CHECK(plan.kernel() == kernel);
    CHECK(plan.launches() >= least_launches);
    CHECK(fault_of(*this, plan, Packing::sub_buffers) == "");
    core::CheckOptions blend;
    blend.alpha = 2;
    blend.beta = -1;
    CHECK(Job(context.get(), queue.get(), plan, Packing::one_buffer, blend).run(queue.get()) == "");
  }
}

}  // namespace clconv::app
