#include <optional>
#include <set>

#include "api/rig.hpp"
#include "base/text.hpp"
#include "support/scratch_folder.hpp"

namespace clconv::app {
namespace {

bool has_out_of_order_queues(cl_device_id device) {
  const auto properties = core::cl_info<cl_command_queue_properties>(device, CL_DEVICE_QUEUE_PROPERTIES);
  return (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0;
}

/// The operands arrive only after everything is enqueued, and the read waits for our event alone.
std::string fault_behind_gate(const Rig& rig, const Plan& plan) {
  const core::ClQueue queue = core::create_queue(rig.context.get(), rig.device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  const Job job(rig.context.get(), rig.queue.get(), plan);
  const auto gate = core::create_cl<core::ClEvent>("clCreateUserEvent", clCreateUserEvent, rig.context.get());
  std::vector<core::ClEvent> uploads;
  for (const Role role : {Role::x, Role::w, Role::y}) {
    if (!plan.problem().tensor(role).written) job.spoil(rig.queue.get(), role);
  }
  for (const Role role : {Role::x, Role::w, Role::y}) {
    if (!plan.problem().tensor(role).written) uploads.push_back(job.upload(queue.get(), role, gate.get()));
  }
  const Event done = job.enqueue(queue.get(), {uploads.at(0).get(), uploads.at(1).get()});
  CHECK(core::cl_info<cl_int>(done.get(), CL_EVENT_COMMAND_EXECUTION_STATUS) != CL_COMPLETE);
  core::check_cl(clSetUserEventStatus(gate.get(), CL_COMPLETE), "clSetUserEventStatus");
  return job.fault(queue.get(), done.get());
}

}  // namespace

TEST_CASE_FIXTURE(Rig, "events: on an out-of-order queue, our event covers every plan of several launches") {
  if (!has_out_of_order_queues(device)) {
    test::skip("the device has no out-of-order queues");
    return;
  }
  const Engine shared = engine();
  std::set<std::string> kinds;
  for (const char* words : {"pass=bwd-weights bias=1 n=8 in=64x64", "n=1 c=64 k=32 in=8x8"}) {
    for (const Candidate& candidate : shared.explain(layer(words)).candidates) {
      // A launch hands its work to the next through the workspace.
      const std::string algorithm = candidate.kernel.substr(0, candidate.kernel.find('/'));
      if (candidate.workspace_bytes == 0 || !kinds.insert(algorithm + words).second) continue;
      const Plan plan(shared, layer(words), {.kernel = candidate.kernel});
      CHECK_MESSAGE(fault_behind_gate(*this, plan) == "", candidate.kernel);
    }
  }
  CHECK(!kinds.empty());

  // The result is cleared before atomics add to it, and a shift's gradient is gathered from sums.
  for (const auto& [words, splits] : {std::pair{"pass=bwd-weights deterministic=0", "-atomic3"},
                                      {"pass=bwd-data op=shift edge=keep pad=0", "-split2"}}) {
    const Plan plan(shared, layer(words), {.kernel = core::concat("igemm/fma-32x32x16-w4x4-s2", splits)});
    CHECK_MESSAGE(fault_behind_gate(*this, plan) == "", plan.kernel());
  }
}

TEST_CASE_FIXTURE(Rig, "events: a plan with nothing to launch still waits for its wait list") {
  const Job job(context.get(), queue.get(), plain_plan(engine(), "n=0"));
  const auto gate = core::create_cl<core::ClEvent>("clCreateUserEvent", clCreateUserEvent, context.get());
  const Event done = job.enqueue(queue.get(), gate.get());
  CHECK(core::cl_info<cl_int>(done.get(), CL_EVENT_COMMAND_EXECUTION_STATUS) != CL_COMPLETE);
  core::check_cl(clSetUserEventStatus(gate.get(), CL_COMPLETE), "clSetUserEventStatus");
  done.wait();
}

TEST_CASE_FIXTURE(Rig, "threads: eight on a cold cache compile each program once") {
  const test::ScratchFolder folder;
  const Engine shared = engine(options_with(folder.path()));
  CHECK(on_threads(8, [&](size_t index) {
          const core::ClQueue own = core::create_queue(context.get(), device);
          const Plan plan =
              plain_plan(shared, core::concat("n=", 2 + index / 4, index % 2 == 0 ? "" : " residual=pre"));
          return Job(context.get(), own.get(), plan).run(own.get());
        }) == "");
  CHECK(shared.info().programs_compiled == 2);
}

TEST_CASE_FIXTURE(Rig, "threads: eight on one plan each get their own result") {
  const Plan plan = plain_plan(engine(), "pass=bwd-weights bias=1");
  const auto work = [&](size_t index) {
    const core::ClQueue own = core::create_queue(context.get(), device);
    core::CheckOptions options;
    options.seed = index + 1;
    options.alpha = static_cast<float>(1 + index % 2);
    const Job job(context.get(), own.get(), plan, index < 4 ? Packing::separate : Packing::one_buffer, options);
    std::string faults;
    for (int round = 0; round < 25; ++round) {
      job.upload(own.get(), Role::w);
      faults += job.run(own.get());
    }
    return faults;
  };
  CHECK(on_threads(8, work) == "");
}

TEST_CASE_FIXTURE(Rig, "lifetimes: two live contexts keep apart") {
  const Rig other;
  const Plan mine = plain_plan(engine()), theirs = plain_plan(other.engine());
  CHECK(fault_of(*this, mine) == "");
  CHECK(fault_of(other, theirs) == "");
  const Job job(context.get(), queue.get(), mine);
  CHECK(has(refusal(Status::invalid_argument, [&] { job.submit(other.queue.get()); }), "another context"));
}

TEST_CASE_FIXTURE(Rig, "lifetimes: work goes on after its plan and engine are gone") {
  const Job job(context.get(), queue.get(), plain_plan(engine(), "pass=bwd-weights bias=1"));
  const auto gate = core::create_cl<core::ClEvent>("clCreateUserEvent", clCreateUserEvent, context.get());
  plain_plan(engine(), "pass=bwd-weights bias=1").submit(queue.get(), job.tensors, job.workspace, gate.get());
  core::check_cl(clSetUserEventStatus(gate.get(), CL_COMPLETE), "clSetUserEventStatus");
  CHECK(job.fault(queue.get()) == "");
}

TEST_CASE_FIXTURE(Rig, "lifetimes: the context's reference count returns to where it began") {
  const auto references = [&] { return core::cl_info<cl_uint>(context.get(), CL_CONTEXT_REFERENCE_COUNT); };
  const cl_uint before = references();
  std::optional<Plan> plan = plain_plan(engine());
  CHECK(references() > before);
  plan = plan->resized(3, {4, 4});
  plan.reset();
  CHECK(references() == before);
}

}  // namespace clconv::app
