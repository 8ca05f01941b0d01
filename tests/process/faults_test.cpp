#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "api/rig.hpp"
#include "base/text.hpp"
#include "device/discovery.hpp"
#include "engine/probes.hpp"
#include "process/driver.hpp"
#include "support/scratch_folder.hpp"

namespace clconv::app {
namespace {

struct Faulty : Rig, Honesty {
  /// Makes the next `count` calls of one function fail.
  static void fail_next(std::string_view function, cl_int code, int count = 1) {
    const auto left = std::make_shared<std::atomic<int>>(count);
    driver().verdict = [=](std::string_view call) { return call == function && (*left)-- > 0 ? code : CL_SUCCESS; };
  }

  /// Runs `action` with each of its OpenCL calls failing in turn, and returns the functions that did.
  static std::set<std::string> fail_each_call(const std::function<void()>& action, int most_of_one_function = 1000) {
    std::mutex mutex;
    std::map<std::string, int> counts;
    driver().verdict = [&](std::string_view call) {
      const std::scoped_lock lock(mutex);
      ++counts[std::string(call)];
      return CL_SUCCESS;
    };
    action();
    std::set<std::string> functions;
    for (const auto& [function, count] : counts) {
      functions.insert(function);
      for (int spared = 0; spared < std::min(count, most_of_one_function); ++spared) fail_one(action, function, spared);
    }
    driver().verdict = nullptr;
    return functions;
  }

  static void fail_one(const std::function<void()>& action, const std::string& function, int spared) {
    INFO(function, " after ", spared);
    std::atomic<int> left = spared;
    driver().verdict = [&](std::string_view call) {
      return call == function && left-- == 0 ? CL_OUT_OF_RESOURCES : CL_SUCCESS;
    };
    const int64_t references = driver().references;
    try {
      action();  // some faults have a way round
    } catch (const Error& error) {
      CHECK((error.status() == Status::device_error || error.status() == Status::build_failed));
      CHECK_MESSAGE(has(error.what(), "CL_OUT_OF_RESOURCES"), std::string(error.what()));
    }
    driver().verdict = nullptr;
    CHECK(driver().references == references);
  }

  core::ProbeSet plain_probe() const {
    core::ProbeSet set{core::read_device(device)};
    set.add("n=2 c=3 k=4 layout=nchw", kPlainKernel);
    return set;
  }

  test::ScratchFolder folder;
  Journal journal;
};

constexpr const char* kSeveralLaunches = "pass=bwd-weights bias=1";

}  // namespace

TEST_CASE_FIXTURE(Faulty,
                  "faults: each call of making an engine and a plan may fail, and nothing leaks" * test::slow()) {
  const auto from_source = fail_each_call([&] { plain_plan(engine()).dump(folder.path()); }, 4);
  CHECK(from_source.contains("clCreateProgramWithSource"));

  plain_plan(engine(options_with(folder.path())));
  const auto from_disk = fail_each_call([&] { plain_plan(engine(options_with(folder.path()))).resized(1, {3, 3}); });
  CHECK(from_disk.contains("clCreateProgramWithBinary"));
  CHECK(from_disk.contains("clSetKernelArg"));
}

TEST_CASE_FIXTURE(Faulty, "faults: each call of an enqueue may fail, and the plan stays right") {
  const Plan plan = plain_plan(engine(), kSeveralLaunches);
  const auto order = core::cl_info<cl_command_queue_properties>(device, CL_DEVICE_QUEUE_PROPERTIES);
  const core::ClQueue loose = core::create_queue(context.get(), device, order & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  const Job first(context.get(), queue.get(), plan), second(context.get(), queue.get(), plan, Packing::one_buffer);
  const auto functions = fail_each_call([&] {
    const auto fault = driver().verdict;
    driver().verdict = nullptr;
    core::check_cl(clFinish(loose.get()), "clFinish");
    second.upload(queue.get(), Role::w);
    CHECK(second.run(queue.get()) == "");
    driver().verdict = fault;
    first.enqueue(loose.get()).wait();
  });
  CHECK(functions.contains("clEnqueueNDRangeKernel"));
  core::check_cl(clFinish(loose.get()), "clFinish");
}

TEST_CASE_FIXTURE(Faulty, "faults: an engine stays usable after a failed plan") {
  const Engine shared = engine();
  fail_next("clCreateKernel", CL_OUT_OF_HOST_MEMORY);
  CHECK(has(refusal(Status::out_of_memory, [&] { plain_plan(shared); }), "clCreateKernel"));
  CHECK(fault_of(*this, plain_plan(shared)) == "");
}

TEST_CASE_FIXTURE(Faulty, "faults: a candidate that fails to build gives way to the next, unless it was forced") {
  const Engine shared = engine(options_with("", &journal));
  const std::vector<Candidate> candidates = shared.explain(layer()).candidates;
  fail_next("clBuildProgram", CL_BUILD_PROGRAM_FAILURE);
  CHECK(has(refusal(Status::build_failed, [&] { plain_plan(shared); }), kPlainKernel));

  fail_next("clBuildProgram", CL_BUILD_PROGRAM_FAILURE);
  const Plan plan(shared, layer());
  CHECK(plan.kernel() == candidates.at(1).kernel);
  CHECK(has(journal.warnings(), candidates[0].kernel + " gives way"));
  CHECK(fault_of(*this, plan) == "");

  fail_next("clBuildProgram", CL_COMPILER_NOT_AVAILABLE, 1000);
  CHECK(has(refusal(Status::build_failed, [&] { Plan(shared, layer("k=5")); }), "CL_COMPILER_NOT_AVAILABLE"));
}

TEST_CASE_FIXTURE(Faulty, "faults: a cached program that the driver refuses is compiled again") {
  plain_plan(engine(options_with(folder.path())));
  fail_next("clCreateProgramWithBinary", CL_INVALID_BINARY);
  CHECK(fault_of(*this, plain_plan(engine(options_with(folder.path(), &journal)))) == "");
  CHECK(has(journal.warnings(), "CL_INVALID_BINARY"));
}

TEST_CASE_FIXTURE(Faulty, "faults: the fastest candidate cannot win with a wrong result") {
  const Engine shared = engine();
  std::vector<TuneProgress> seen;
  const auto follow = [&](const TuneProgress& now) {
    seen.push_back(now);
    driver().drops_launches = seen.size() == 1;  // the second candidate takes no time, and does nothing
    return seen.size() < 2;
  };
  shared.tune(layer(), {.seconds = 1000, .progress = follow});
  REQUIRE(seen.size() == 2);
  CHECK(seen[1].best_kernel == seen[0].kernel);
  CHECK(Plan(shared, layer()).kernel() == seen[0].kernel);
  CHECK(!has(shared.export_tuning(), "verified " + seen[1].kernel + ' '));
}

TEST_CASE_FIXTURE(Faulty, "faults: tuning survives a failure of each function, and nothing leaks" * test::slow()) {
  const auto functions = fail_each_call([&] { engine().tune(layer(), {.seconds = 0}); }, 1);
  CHECK(functions.contains("clCreateBuffer"));
}

TEST_CASE_FIXTURE(Faulty, "probes: a wrong product fails, and a driver's refusal is not held against the path") {
  const auto run = [&] { return core::run_probes(device, plain_probe(), std::chrono::minutes(5)); };
  const int64_t references = driver().references;
  CHECK(run().failure == "");

  fail_next("clCreateContext", CL_OUT_OF_HOST_MEMORY);
  const core::ProbeResult refused = run();
  CHECK(has(refused.failure, "clCreateContext"));
  CHECK(!refused.lasting);

  driver().drops_launches = true;
  const core::ProbeResult wrong = run();
  CHECK(has(wrong.failure, "direct/general is wrong"));
  CHECK(wrong.lasting);
  CHECK(driver().references == references);

  const SelftestResult result = engine().selftest();
  CHECK(!result.passed);
  CHECK(has(result.report, "portable: FAILED"));
}

TEST_CASE_FIXTURE(Faulty, "probes: a kernel that never ends costs a bounded wait, and the caller's context works") {
  const int64_t references = driver().references;
  std::atomic<cl_event> gate = nullptr;
  driver().gate = [&](cl_command_queue stalled) {
    if (gate == nullptr) gate = clCreateUserEvent(core::cl_info<cl_context>(stalled, CL_QUEUE_CONTEXT), nullptr);
    return gate.load();
  };
  CHECK(has(core::run_probes(device, plain_probe(), std::chrono::milliseconds(100)).failure, "did not answer"));

  // Let the abandoned thread finish, so that it does not outlive the test.
  const auto wait_until = [](const std::function<bool()>& condition) {
    while (!condition()) std::this_thread::sleep_for(std::chrono::milliseconds(5));
  };
  wait_until([&] { return gate != nullptr; });
  core::check_cl(clSetUserEventStatus(gate, CL_COMPLETE), "clSetUserEventStatus");
  wait_until([&] { return driver().references == references; });
  driver().gate = nullptr;
  core::check_cl(clReleaseEvent(gate), "clReleaseEvent");
  CHECK(fault_of(*this, plain_plan(engine())) == "");
}

}  // namespace clconv::app
