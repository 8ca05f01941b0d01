#include <cstddef>

#include "api/rig.hpp"

namespace clconv::app {
namespace {

/// A struct as a later header might declare it.
template <typename Known>
struct Grown {
  Known known;
  size_t added = 0;
};

}  // namespace

TEST_CASE("api: null arguments are named, and null handles may be released") {
  clconv_problem* problem = nullptr;
  CHECK(clconv_problem_create("", nullptr) == CLCONV_INVALID_ARGUMENT);
  CHECK(has(clconv_last_error(), "`problem` is null"));
  CHECK(clconv_problem_create("n=many", &problem) == CLCONV_INVALID_PROBLEM);
  CHECK(problem == nullptr);

  clconv_engine* engine = nullptr;
  clconv_plan* plan = nullptr;
  CHECK(clconv_engine_create(nullptr, nullptr, nullptr, &engine) == CLCONV_INVALID_ARGUMENT);
  CHECK(clconv_engine_create_for_target(nullptr, nullptr, &engine) == CLCONV_INVALID_ARGUMENT);
  CHECK(clconv_plan_create(nullptr, layer().get(), nullptr, &plan) == CLCONV_INVALID_ARGUMENT);
  CHECK(has(clconv_last_error(), "`engine` is null"));
  CHECK(clconv_plan_enqueue(nullptr, nullptr, nullptr, 0, nullptr, nullptr, 0, nullptr, nullptr) ==
        CLCONV_INVALID_ARGUMENT);
  CHECK(clconv_plan_resized(nullptr, 1, nullptr, 0, &plan) == CLCONV_INVALID_ARGUMENT);
  CHECK(clconv_tune(nullptr, nullptr, nullptr) == CLCONV_INVALID_ARGUMENT);

  clconv_problem_release(nullptr);
  clconv_engine_release(nullptr);
  clconv_plan_release(nullptr);
  clconv_explanation_release(nullptr);
  clconv_text_release(nullptr);
  clconv_event_release(nullptr);
  CHECK(clconv_event_wait(nullptr) == CLCONV_SUCCESS);
}

TEST_CASE("api: each thread has its own last error") {
  CHECK(clconv_problem_validate(nullptr) == CLCONV_INVALID_ARGUMENT);
  const std::string theirs = on_threads(1, [](size_t) {
    clconv_problem* problem = nullptr;
    clconv_problem_create("colour=red", &problem);
    return std::string(clconv_last_error());
  });
  CHECK(has(theirs, "colour"));
  CHECK(has(clconv_last_error(), "`problem` is null"));
}

TEST_CASE("api: an info struct from an older or a newer header gets the members that it shares") {
  const Problem problem = layer();
  clconv_tensor_info older = CLCONV_TENSOR_INFO_INIT;
  older.size = offsetof(clconv_tensor_info, strides);
  older.bytes = 7;
  REQUIRE(clconv_problem_tensor(problem.get(), CLCONV_Y, &older) == CLCONV_SUCCESS);
  CHECK(older.sizes[1] == 4);
  CHECK(older.bytes == 7);
  CHECK(older.size == offsetof(clconv_tensor_info, strides));

  Grown<clconv_tensor_info> newer{CLCONV_TENSOR_INFO_INIT, 7};
  newer.known.size = sizeof newer;
  REQUIRE(clconv_problem_tensor(problem.get(), CLCONV_Y, &newer.known) == CLCONV_SUCCESS);
  CHECK(newer.known.bytes == sizeof(float) * 2 * 4 * 6 * 5);
  CHECK(newer.added == 7);

  clconv_tensor_info zeroed{};
  CHECK(clconv_problem_tensor(problem.get(), CLCONV_Y, &zeroed) == CLCONV_INVALID_ARGUMENT);
  CHECK(has(clconv_last_error(), "_INIT"));
}

TEST_CASE("api: options from an older header get defaults, and those from a newer one must be unset") {
  const Engine engine = Engine::for_target("sm_90", options_with());
  const Problem problem = layer();
  const auto status_with = [&](const clconv_plan_options& options) {
    clconv_plan* plan = nullptr;
    const clconv_status status = clconv_plan_create(engine.get(), problem.get(), &options, &plan);
    clconv_plan_release(plan);
    return status;
  };
  Grown<clconv_plan_options> options{CLCONV_PLAN_OPTIONS_INIT};
  options.known.size = sizeof options;
  CHECK(status_with(options.known) == CLCONV_SUCCESS);
  options.added = 1;
  CHECK(status_with(options.known) == CLCONV_INVALID_ARGUMENT);

  options.known.from_dump = "no/such/folder";
  options.known.size = sizeof options.known;
  CHECK(status_with(options.known) == CLCONV_FILE_ERROR);
  options.known.size = offsetof(clconv_plan_options, from_dump);
  CHECK(status_with(options.known) == CLCONV_SUCCESS);
}

TEST_CASE("api: paths are switched by name") {
  const auto usable = [](const std::string& disabled, const std::string& enabled) {
    EngineOptions options = options_with();
    options.disabled_paths = disabled;
    options.enabled_paths = enabled;
    std::string names;
    for (const PathInfo& path : Engine::for_target("sm_80", options).paths()) {
      CHECK(path.usable == path.reason.empty());
      if (path.usable) names += path.name + ' ';
    }
    return names;
  };
  CHECK(usable("", "") == "nvidia-ptx nvidia-mma nvidia-large-local nvidia-chain nvidia-join nvidia-u8 ");
  CHECK(usable("NVIDIA-mma, nvidia-ptx", "emulation,amd-mfma") ==
        "nvidia-large-local emulation nvidia-chain nvidia-join nvidia-u8 ");
  CHECK(usable("all", "emulation").empty());
  CHECK(has(refusal(Status::invalid_argument, [&] { usable("nvidia-mmx", ""); }), "\"nvidia-mmx\""));
}

TEST_CASE("api: a named target explains and plans, but runs nothing") {
  const Engine engine = Engine::for_target("gfx942", options_with());
  const Explanation explanation = engine.explain(layer());
  CHECK(explanation.flops == 2 * 2 * 4 * 3 * 30 * 9);
  CHECK(explanation.bytes == 4 * (180 + 108 + 240));
  CHECK(explanation.roofline_us > 0);
  const Plan plan(engine, layer());
  CHECK(plan.kernel() == explanation.candidates.at(0).kernel);
  CHECK(has(refusal(Status::invalid_argument, [&] { plan.submit(nullptr, {}); }), "named target"));
  CHECK(has(refusal(Status::invalid_argument, [&] { engine.tune(layer()); }), "named target"));
  CHECK(has(refusal(Status::invalid_argument, [&] { engine.selftest(); }), "named target"));
}

}  // namespace clconv::app
