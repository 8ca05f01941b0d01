// Sequences of plain launches. algorithms/chain_test.cpp has those with chains.
#include <optional>

#include "api/flow.hpp"
#include "cli/network_trial.hpp"
#include "problem/problem_text.hpp"
#include "problem/shapes.hpp"
#include "runtime/files.hpp"
#include "support/random_problem.hpp"
#include "support/scratch_folder.hpp"

namespace clconv::app {
namespace {

struct Recorder : Rig {
  Engine plain = engine();
  Arena arena{*this};
  Flow flow = network_flow();
};

}  // namespace

TEST_CASE_FIXTURE(Recorder, "sequences: the result is that of the calls in order") {
  check_flows(*this, plain, kAnySizeKernel);
}

// The last call reads the same x as the first, so a copy of it that they shared would have the old shifts.
TEST_CASE_FIXTURE(Recorder, "sequences: a call may write the shifts of a later one's prologue") {
  using enum Role;
  const std::string words = "n=2 c=8 k=8 in=6x6 filter=3 pad=1 pad_mode=reflect in_affine=1 in_act=relu act=relu6";
  const auto call = [&](size_t result, size_t shifts) -> FlowCall {
    return {words, {{x, slot(0)}, {w, slot(4)}, {y, slot(result)}, {in_scales, slot(5)}, {in_shifts, slot(shifts)}}};
  };
  for (const char* kernel : {kAnySizeKernel, "expand"})
    check_flow(*this, plain, kernel, {call(1, 2), call(2, 6), call(3, 2)});
}

TEST_CASE_FIXTURE(Recorder, "sequences: random calls, with all their roles") {
  const auto first = static_cast<uint64_t>(test::setting("CLCONV_TEST_SEED", 0));
  std::vector<cli::NetworkCall> calls;
  for (uint64_t seed = first; std::ssize(calls) < test::setting("CLCONV_TEST_PROBLEMS", test::on_gpu() ? 24 : 2);
       ++seed) {
    const core::Problem problem = test::random_problem(seed);
    if (problem.in_affine || core::has_zero_points(problem)) calls.push_back({problem, {}});
  }
  core::Testbed testbed(context.get(), device);
  const std::vector<core::Verdict> verdicts = cli::NetworkTrial(plain, testbed, calls, {}).verify();
  for (size_t call = 0; call < calls.size(); ++call) {
    CHECK_MESSAGE(verdicts[call].failure == "", core::text_of(calls[call].problem));
  }
}

TEST_CASE_FIXTURE(Recorder, "sequences: runs may overlap") { check_overlapping_runs(*this, plain, kAnySizeKernel); }

TEST_CASE_FIXTURE(Recorder, "sequences: 10,000 runs give the same bits") {
  check_many_runs(*this, plain, kAnySizeKernel);
}

TEST_CASE_FIXTURE(Recorder, "sequences: calls share one workspace, at an offset") {
  flow = training_flow();
  Recording recording(plain);
  for (const FlowCall& call : flow) {
    const bool splits = has(call.words, "bwd-weights");
    recording.add(Problem(call.words), arena.tensors(call),
                  {call.alpha, call.beta, {.kernel = splits ? "igemm/fma-32x32x8-w4x4-s2-split2" : kAnySizeKernel}});
  }
  const Sequence sequence(recording);
  CHECK(sequence.launches() == 5);
  CHECK(sequence.calls()[3].first_launch == 4);
  const size_t bytes = sequence.workspace_bytes();
  const core::ClBuffer workspace = core::create_buffer(context.get(), bytes + CLCONV_WORKSPACE_ALIGNMENT);
  const auto refused = [&](cl_mem buffer, size_t offset) {
    return refusal(Status::invalid_argument, [&] { sequence.submit(queue.get(), buffer, {}, offset); });
  };
  CHECK(has(refused(nullptr, 0), "workspace is null"));
  CHECK(has(refused(workspace.get(), 256), "must hold"));
  CHECK(has(refused(workspace.get(), 64), "multiple of 128"));
  CHECK(
      has(refused(arena.buffer(), slot(3) * sizeof(float)), "call 3: workspace is written, but shares memory with y"));

  sequence.submit(queue.get(), workspace.get(), {}, CLCONV_WORKSPACE_ALIGNMENT);
  CHECK(arena.read() == outcome_of(*this, plain, flow));  // so the refused ones have launched nothing
}

TEST_CASE_FIXTURE(Recorder, "sequences: the wait list holds back the first call, and the event covers the last") {
  const auto properties = core::cl_info<cl_command_queue_properties>(device, CL_DEVICE_QUEUE_PROPERTIES);
  const core::ClQueue other =
      core::create_queue(context.get(), device, properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  const std::vector<float> wanted = outcome_of(*this, plain, flow);
  for (const bool ends_empty : {false, true}) {
    arena.reset();
    Recording recording = arena.record(plain, flow, kAnySizeKernel);
    if (ends_empty) recording.add(layer("n=0"), {.w = arena.buffer()}, {.plan = {.kernel = kAnySizeKernel}});
    const Sequence sequence(recording);
    const auto gate = core::create_cl<core::ClEvent>("clCreateUserEvent", clCreateUserEvent, context.get());
    const Event done = sequence.enqueue(other.get(), nullptr, gate.get());
    CHECK(core::cl_info<cl_int>(done.get(), CL_EVENT_COMMAND_EXECUTION_STATUS) > CL_COMPLETE);
    core::check_cl(clSetUserEventStatus(gate.get(), CL_COMPLETE), "clSetUserEventStatus");
    done.wait();
    CHECK(arena.read() == wanted);
  }
  const Sequence empty{Recording(plain)};
  CHECK(empty.launches() == 0);
  CHECK(empty.enqueue(other.get()).get() != nullptr);
}

TEST_CASE_FIXTURE(Recorder, "sequences: a bad call is refused as it is recorded, and is not added") {
  Recording recording = arena.record(plain, flow, kAnySizeKernel);
  const core::ClBuffer tiny = core::create_buffer(context.get(), 16);
  const cl_mem ample = arena.buffer();
  const auto refused = [&](Status status, const std::string& words, const Tensors& tensors) {
    return refusal(status, [&] { recording.add(layer(words), tensors); });
  };
  CHECK(has(refused(Status::invalid_problem, "name=stem groups=2", {}), "call 8 (stem): groups"));
  CHECK(has(refused(Status::invalid_argument, "", {ample, ample, tiny.get()}), "call 8: the buffer of y has 16 bytes"));
  CHECK(has(refused(Status::invalid_argument, "", {ample, ample}), "y is missing"));
  CHECK(has(refused(Status::invalid_argument, "", {ample, ample, ample}), "shares memory"));
  CHECK(has(refusal(Status::invalid_argument, [&] { recording.add(layer("type=i8"), {}, {.alpha = 2}); }), "alpha=2"));
  CHECK(Sequence(recording).calls().size() == flow.size());

  CHECK(recording.add(layer(), {}, {.plan = {.kernel = "nonesuch"}}) == 8);
  CHECK(has(refusal(Status::unsupported, [&] { Sequence{recording}; }), "call 8: the kernel \"nonesuch\""));
}

TEST_CASE_FIXTURE(Recorder, "sequences: they are bound later or anew, with no planning") {
  Recording recording(plain);
  for (const FlowCall& call : flow) recording.add(Problem(call.words), {}, {.plan = {.kernel = kAnySizeKernel}});
  const Sequence unbound(recording);
  const uint64_t compiled = plain.info().programs_compiled;
  CHECK(
      has(refusal(Status::invalid_argument, [&] { unbound.submit(queue.get()); }), "call 0: it was recorded without"));

  const Sequence bound = unbound.rebound(arena.rebindings(flow));
  CHECK(has(refusal(Status::invalid_argument, [&] { bound.rebound({{8, {arena.buffer()}}}); }), "no call 8 of 8"));
  CHECK(has(refusal(Status::invalid_argument, [&] { bound.rebound({{2, {{arena.buffer(), slot(12)}}}}); }),
            "call 2: the buffer of x"));
  const Sequence moved = bound.rebound({{7, {.y = {arena.buffer(), slot(3)}}}});
  CHECK(plain.info().programs_compiled == compiled);

  bound.submit(queue.get());
  CHECK(arena.read() == outcome_of(*this, plain, flow));
  arena.reset();
  moved.submit(queue.get());
  flow[7].offsets[Role::y] = slot(3);
  CHECK(arena.read() == outcome_of(*this, plain, flow));
}

TEST_CASE_FIXTURE(Recorder, "sequences: they outlive their engine, their recording and the caller's buffers") {
  std::optional<Sequence> sequence;
  {
    Arena filters(*this);
    std::vector<Rebinding> changes = filters.rebindings(flow);
    for (Rebinding& change : changes) change.tensors = {.w = change.tensors.w};
    sequence = Sequence(arena.record(engine(), flow, kAnySizeKernel)).rebound(changes);
  }
  sequence->submit(queue.get());
  sequence.reset();
  CHECK(arena.read() == outcome_of(*this, plain, flow));
}

TEST_CASE("sequences: those for a named target are planned and dumped, and never run") {
  const Rig rig;
  const test::ScratchFolder folder;
  Recording recording(Engine::for_target("sm_90", options_with()));
  CHECK(has(refusal(Status::invalid_argument, [&] { recording.add(layer(), {Arena(rig).buffer()}); }), "named target"));
  for (const char* words : {"", "", "", "type=i8"}) recording.add(layer(words));
  const Sequence sequence(recording);
  CHECK(has(refusal(Status::invalid_argument, [&] { sequence.submit(rig.queue.get()); }), "named target"));
  CHECK(has(refusal(Status::file_error, [&] { Sequence(recording, {folder.path()}); }), "dump this sequence"));

  const std::string list = core::read_file(sequence.dump(folder.path()) + "/sequence.txt").value_or("");
  CHECK(has(list, "\nchain chain-"));
  CHECK(has(list, "  call 3 " + sequence.calls()[3].kernel));
  CHECK(Sequence(recording, {folder.path()}).launches() == sequence.launches());
}

TEST_CASE("sequences: an engine logs and dumps their chains, as it does plans") {
  const test::ScratchFolder folder;
  Journal journal;
  EngineOptions options = options_with("", &journal);
  options.dump_dir = folder.path();
  Recording recording(Engine::for_target("sm_90", options));
  for (const char* words : {"", "k=8"}) recording.add(layer(words), {}, {.plan = {.kernel = "chain"}});
  const std::vector<CallInfo> calls = Sequence(recording).calls();
  for (const size_t link : {0, 1}) CHECK(has(journal.infos(), " --network --kernel " + calls[link].kernel + '\n'));
  CHECK(has(journal.infos(), " k=8 "));
  CHECK(Sequence(recording, {folder.path()}).calls()[1].chained);
}

}  // namespace clconv::app
