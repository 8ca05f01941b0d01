// Preparing constant filters, for plans and for sequences.
#include <optional>
#include <utility>

#include "api/flow.hpp"
#include "runtime/files.hpp"
#include "support/checks.hpp"
#include "support/scratch_folder.hpp"

namespace clconv::app {
namespace {

constexpr const char* kPreparingKernel = "repack/channels+igemm/fma-32x32x8-w4x4-s2";

core::ClBuffer buffer_of(size_t bytes, cl_mem_flags flags = CL_MEM_READ_WRITE) {
  return core::create_cl<core::ClBuffer>("clCreateBuffer", clCreateBuffer, test::context(), flags, bytes, nullptr);
}

/// An application on the tests' shared engine, so that few programs are compiled.
struct Constant {
  explicit Constant(const char* kernel = kPlainKernel)
      : queue(core::create_queue(test::context(), test::device())),
        plan(test::engine(), layer("constant_w=1"), {.kernel = kernel}),
        job(test::context(), queue.get(), plan),
        w(std::exchange(job.tensors.w, {})) {}

  Plan prepared() const { return plan.prepared(queue.get(), w, buffer_of(plan.prepared_w_bytes()).get()); }

  std::string run(const Plan& ready) const {
    job.spoil(queue.get(), Role::y);
    ready.submit(queue.get(), job.tensors, job.workspace);
    return job.fault(queue.get());
  }

  core::ClQueue queue;
  Plan plan;
  Job job;
  Tensor w;
};

Flow with_constant_filters(Flow flow) {
  for (FlowCall& call : flow) call.words += " constant_w=1";
  return flow;
}

std::string refused(const std::function<void()>& action) { return refusal(Status::invalid_argument, action); }

}  // namespace

TEST_CASE("constant filter: a prepared plan retains its buffer, and never reads w again") {
  for (const char* kernel : {kPlainKernel, kPreparingKernel}) {
    const Constant app(kernel);
    const Plan ready = app.prepared();
    CHECK(ready.is_prepared());
    CHECK(!app.plan.is_prepared());
    CHECK(ready.prepared_w_bytes() >= app.plan.problem().tensor(Role::w).bytes);
    app.job.spoil(app.queue.get(), Role::w);
    CHECK(app.run(ready) == "");

    const Plan spoilt = ready.prepared(app.queue.get(), app.w, buffer_of(ready.prepared_w_bytes()).get());
    CHECK(app.run(spoilt) != "");
    CHECK(app.run(ready) == "");
  }
}

TEST_CASE("constant filter: the preparation waits for its list, and gives an event") {
  for (const char* kernel : {kPlainKernel, kPreparingKernel}) {
    const Constant app(kernel);
    app.job.spoil(app.queue.get(), Role::w);
    const core::ClQueue other = core::create_queue(test::context(), test::device());
    const auto gate = core::create_cl<core::ClEvent>("clCreateUserEvent", clCreateUserEvent, test::context());
    const core::ClEvent uploaded = app.job.upload(other.get(), Role::w, {gate.get()});
    const core::ClBuffer buffer = buffer_of(app.plan.prepared_w_bytes() + CLCONV_WORKSPACE_ALIGNMENT);
    Event done;
    const Plan ready =
        app.plan.prepared(app.queue.get(), app.w, buffer.get(), CLCONV_WORKSPACE_ALIGNMENT, {uploaded.get()}, &done);
    clFlush(app.queue.get());
    CHECK(core::cl_info<cl_int>(done.get(), CL_EVENT_COMMAND_EXECUTION_STATUS) > CL_COMPLETE);
    clSetUserEventStatus(gate.get(), CL_COMPLETE);
    clFlush(other.get());
    done.wait();
    CHECK(app.run(ready) == "");
  }
}

TEST_CASE_FIXTURE(Constant, "constant filter: each misuse of a plan says what is wrong") {
  const size_t bytes = plan.prepared_w_bytes();
  const auto preparing = [&](Tensor from, cl_mem to, size_t offset = 0) {
    return refused([&] { plan.prepared(queue.get(), from, to, offset); });
  };
  CHECK(has(preparing(w, nullptr), "the buffer of prepared_w is null"));
  CHECK(has(preparing(w, buffer_of(bytes - 1).get()), "prepared_w has 431 bytes, but must hold 432"));
  CHECK(has(preparing(w, buffer_of(bytes).get(), 128), "after its offset of 128 bytes"));
  CHECK(has(preparing(w, buffer_of(2 * bytes).get(), 64), "past a multiple of 128"));
  CHECK(has(preparing(w, buffer_of(bytes, CL_MEM_READ_ONLY).get()), "CL_MEM_READ_ONLY"));
  CHECK(has(preparing(w, buffer_of(bytes, CL_MEM_WRITE_ONLY).get()), "CL_MEM_WRITE_ONLY"));
  CHECK(has(preparing(w, w.buffer), "prepared_w is written, but shares memory with w"));
  CHECK(has(preparing({w.buffer, 4}, buffer_of(bytes).get()), "the buffer of w has 432 bytes"));

  Tensors with_w = job.tensors;
  with_w.w = w;
  CHECK(has(refused([&] { plan.submit(queue.get(), with_w); }), "no prepared filter"));
  CHECK(has(refused([&] { prepared().submit(queue.get(), with_w); }), "the filter is prepared: omit it"));
  const Plan inside_y = plan.prepared(queue.get(), w, job.tensors.y.buffer);
  CHECK(has(refused([&] { inside_y.submit(queue.get(), job.tensors); }), "shares memory with prepared_w"));

  const Plan usual = plain_plan(test::engine());
  CHECK(usual.prepared_w_bytes() == 0);
  CHECK(has(refused([&] { usual.prepared(queue.get(), w, buffer_of(bytes).get()); }), "constant_w=1"));
  const Plan absent(Engine::for_target("sm_90", options_with()), layer("constant_w=1"));
  CHECK(has(refused([&] { absent.prepared(queue.get(), w, buffer_of(bytes).get()); }), "named target"));
  CHECK(has(refusal(Status::invalid_problem, [] { layer("constant_w=1 pass=bwd-weights").validate(); }),
            "constant_w=1 does not go with pass=bwd-weights"));
}

TEST_CASE("constant filter: a resized plan keeps it where that is safe, as a dynamic one always does") {
  const Constant app(kPreparingKernel);
  CHECK(app.prepared().resized(2, {6, 5}).is_prepared());
  CHECK(!app.prepared().resized(3, {9, 9}).is_prepared());

  const Plan dynamic(test::engine(), layer("constant_w=1 dynamic=1"));
  const Plan larger = dynamic.resized(3, {40, 50});
  CHECK(!larger.is_prepared());
  Job job(test::context(), app.queue.get(), larger);
  const Plan ready =
      dynamic.prepared(app.queue.get(), std::exchange(job.tensors.w, {}), buffer_of(dynamic.prepared_w_bytes()).get());
  ready.resized(3, {40, 50}).submit(app.queue.get(), job.tensors, job.workspace);
  CHECK(job.fault(app.queue.get()) == "");
}

TEST_CASE("constant filter: a dump has the launch that prepares") {
  const test::ScratchFolder folder;
  const Constant app(kPreparingKernel);
  const std::string dump = app.plan.dump(folder.path());
  CHECK(has(core::read_file(dump + "/manifest.txt").value_or(""), " prepares\n"));
  const Plan loaded(test::engine(), app.plan.problem(), {.from_dump = dump});
  CHECK(loaded.prepared_w_bytes() == app.plan.prepared_w_bytes());
  CHECK(loaded.launches() == 2);
  test::check_once(loaded);
}

TEST_CASE_FIXTURE(Rig, "constant filter: a quick start never changes the kernel under a prepared filter") {
  EngineOptions options = options_with();
  options.start = Start::quick;
  const Engine starting = engine(options);
  for (const char* words : {"constant_w=1", "constant_w=1 type=i8"}) {  // in i8, no kernel has a form of its own
    const Plan plan(starting, layer(words));
    Job job(context.get(), queue.get(), plan);
    const core::ClBuffer buffer = core::create_buffer(context.get(), plan.prepared_w_bytes());
    const Plan ready = plan.prepared(queue.get(), std::exchange(job.tensors.w, {}), buffer.get());
    for (int run = 0; run < 2; ++run) {
      job.spoil(queue.get(), Role::y);
      ready.submit(queue.get(), job.tensors, job.workspace);
      CHECK(job.fault(queue.get()) == "");
      starting.wait_for_start();
    }
    CHECK(ready.kernel() != kAnySizeKernel);
  }
}

TEST_CASE_FIXTURE(Rig, "constant filter: a sequence prepares all in one buffer, and never reads the originals again") {
  const Engine shared = engine();
  const std::vector<float> wanted = outcome_of(*this, shared, tallying_flow());
  Flow flow = with_constant_filters(tallying_flow());
  flow[1] = tallying_flow()[1];

  Arena arena(*this);
  std::optional<Sequence> ready;
  const Arena filters(*this);
  {
    Recording recording(shared);
    for (const FlowCall& call : flow) {
      Tensors tensors = arena.tensors(call);
      if (has(call.words, "constant_w")) tensors.w.buffer = filters.buffer();
      const char* kernel = &call == &flow[2] ? kAnySizeKernel : "";
      recording.add(Problem(call.words), tensors, {call.alpha, call.beta, {.kernel = kernel}});
    }
    const Sequence planned(recording);
    const core::ClBuffer buffer = core::create_buffer(context.get(), planned.prepared_w_bytes() + 256);
    Event done;
    ready = planned.prepared(queue.get(), buffer.get(), 256, {}, &done);
    done.wait();
  }
  const cl_uchar nan = 0xFF;
  clEnqueueFillBuffer(queue.get(), filters.buffer(), &nan, 1, 0, slot(12) * sizeof(float), 0, nullptr, nullptr);
  const core::ClBuffer workspace = workspace_for(*this, *ready);
  ready->submit(queue.get(), workspace.get());
  CHECK(arena.read() == wanted);

  Arena other(*this);
  std::vector<Rebinding> changes = other.rebindings(flow);
  for (const size_t call : {0, 2, 3}) changes[call].tensors.w = {};
  ready->rebound(changes).submit(queue.get(), workspace.get());
  CHECK(other.read() == wanted);
}

TEST_CASE_FIXTURE(Rig, "constant filter: each misuse of a sequence says what is wrong") {
  const Engine shared = engine();
  Arena arena(*this);
  const auto sequence_of = [&](const Flow& flow) { return Sequence(arena.record(shared, flow, kAnySizeKernel)); };
  const Flow flow = with_constant_filters(tallying_flow());
  const Sequence planned = sequence_of(flow);
  CHECK(planned.prepared_w_bytes() == 4 * 128);
  const core::ClBuffer buffer = core::create_buffer(context.get(), slot(1));
  const auto preparing = [&](const Sequence& sequence, cl_mem to, size_t offset = 0) {
    return refused([&] { sequence.prepared(queue.get(), to, offset); });
  };
  CHECK(has(refused([&] { planned.submit(queue.get()); }), "call 0: it has constant_w=1, but no prepared filter"));
  CHECK(has(preparing(planned, buffer.get(), slot(1) - 384), "must hold 512"));
  CHECK(has(preparing(planned, arena.buffer(), slot(7) * sizeof(float)), "call 3: prepared_w is written, but shares"));
  CHECK(has(preparing(sequence_of(tallying_flow()), buffer.get()), "no filter to prepare"));
  Recording unbound(shared);
  unbound.add(Problem(flow[0].words), {}, {.plan = {.kernel = kAnySizeKernel}});
  CHECK(has(preparing(Sequence(unbound), buffer.get()), "call 0: it was recorded without tensors"));

  const Sequence ready = planned.prepared(queue.get(), buffer.get());
  CHECK(has(preparing(ready, buffer.get()), "prepared already"));
  CHECK(has(refused([&] { ready.rebound({{1, {.w = arena.buffer()}}}); }), "call 1: the tensor w is given"));
  CHECK(has(refused([&] { ready.rebound({{3, {.y = {buffer.get(), 0}}}}); }), "shares memory"));
  CHECK(has(refused([&] { planned.rebound({{3, {.y = {arena.buffer(), slot(4)}}}}); }), "constant filter of call 0"));

  Flow training = training_flow();
  training[0].words += " constant_w=1";
  CHECK(has(refused([&] { sequence_of(training); }),
            "call 2: w is written, but shares memory with the constant filter of call 0"));
}

}  // namespace clconv::app
