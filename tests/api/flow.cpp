#include "api/flow.hpp"

#include <algorithm>
#include <random>

namespace clconv::app {
namespace {

using enum Role;

constexpr size_t kFloats = slot(12);

std::vector<float> first_contents() {
  std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed): every arena must start the same
  std::vector<float> values(kFloats);
  for (float& value : values) value = static_cast<float>(random() % 3) - 1;
  return values;
}

}  // namespace

// relu6 keeps the values small.
Flow network_flow() {
  Flow flow;
  for (const char* words : {"c=8 k=16 in=12x12 filter=3 pad=1", "c=16 k=16 groups=16 in=12x12 filter=3 pad=1",
                            "c=16 k=24 in=12x12 filter=1", "c=24 k=16 in=12x12 filter=3 pad=1 stride=2",
                            "c=16 k=16 groups=2 in=6x6 filter=3 pad=1", "c=576 k=5 in=1x1 filter=1",
                            "c=5 k=576 in=1x1 filter=1", "c=16 k=8 in=6x6 filter=4 stride=2 pad=1 transposed=1"}) {
    const size_t index = flow.size();
    flow.push_back({std::string(words) + " layout=nhwc act=relu6",
                    {{x, slot(index % 2)}, {w, slot(4 + index)}, {y, slot(1 - index % 2)}}});
  }
  return flow;
}

Flow entangled_flow() {
  const std::string half = "c=8 k=4 in=8x8 filter=3 pad=1 layout=nhwc act=relu6 y_strides=512x1x64x8";
  const std::string whole = "c=8 k=8 in=8x8 filter=3 pad=1 layout=nhwc act=relu6";
  const std::string full = whole + " bias=1 scales=1 residual=pre";
  return {
      {half, {{x, slot(0)}, {w, slot(4)}, {y, slot(1)}}},
      {half, {{x, slot(0)}, {w, slot(5)}, {y, slot(1) + 4}}},
      {whole, {{x, slot(1)}, {w, slot(6)}, {y, slot(2) + 64}}},
      {whole, {{x, slot(1)}, {w, slot(2)}, {y, slot(3)}}},
      {full, {{x, slot(0)}, {w, slot(7)}, {y, slot(1)}, {bias, slot(3) + 100}, {scales, slot(8)}, {residual, slot(1)}}},
      {full, {{x, slot(3)}, {w, slot(7)}, {y, slot(0)}, {bias, slot(8)}, {scales, slot(1) + 8}, {residual, slot(2)}}}};
}

Flow training_flow() {
  const std::string words = "n=2 c=6 k=10 in=7x7 filter=3 stride=2 layout=nhwc ";
  return {{words + "act=relu6", {{x, slot(0)}, {w, slot(4)}, {y, slot(1)}}},
          {words + "pass=bwd-data", {{x, slot(2)}, {w, slot(4)}, {y, slot(1)}}},
          {words + "pass=bwd-weights", {{x, slot(0)}, {w, slot(4)}, {y, slot(1)}}, -1, 1},
          {words + "act=relu6", {{x, slot(0)}, {w, slot(4)}, {y, slot(3)}}}};
}

Flow tallying_flow() {
  const std::string words = "c=4 k=4 in=6x6 filter=1x2 pad=0x1 pad_end=0x0 layout=nhwc act=relu6";
  return {{words, {{x, slot(0)}, {w, slot(4)}, {y, slot(1)}}},
          {words, {{x, slot(1)}, {w, slot(5)}, {y, slot(2)}}},
          {words, {{x, slot(2)}, {w, slot(6)}, {y, slot(1)}}},
          {words, {{x, slot(1)}, {w, slot(7)}, {y, slot(3)}}, 1, 1}};
}

Arena::Arena(const Rig& rig)
    : queue_(rig.queue.get()),
      context_(rig.context.get()),
      buffer_(core::create_buffer(context_, kFloats * sizeof(float))) {
  reset();
}

Tensors Arena::tensors(const FlowCall& call, Packing packing) {
  Tensors tensors;
  for (const auto& [role, offset] : call.offsets) {
    tensors[role] = {buffer(), offset};
    if (packing != Packing::sub_buffers) continue;
    const cl_buffer_region region{offset / slot(1) * slot(1) * sizeof(float), slot(1) * sizeof(float)};
    sub_buffers_.push_back(
        core::create_cl<core::ClBuffer>("clCreateSubBuffer", clCreateSubBuffer, buffer(), cl_mem_flags{0},
                                        cl_buffer_create_type{CL_BUFFER_CREATE_TYPE_REGION}, &region));
    if (sub_buffers_.size() % 2 == 1) tensors[role] = {sub_buffers_.back().get(), offset % slot(1)};
  }
  return tensors;
}

Recording Arena::record(const Engine& engine, const Flow& flow, const std::string& kernel, Packing packing) {
  Recording recording(engine);
  for (const FlowCall& call : flow) {
    recording.add(Problem(call.words), tensors(call, packing), {call.alpha, call.beta, {.kernel = kernel}});
  }
  return recording;
}

std::vector<Rebinding> Arena::rebindings(const Flow& flow) {
  std::vector<Rebinding> changes;
  for (const FlowCall& call : flow) changes.push_back({changes.size(), tensors(call)});
  return changes;
}

void Arena::run_one_by_one(const Engine& engine, const Flow& flow) {
  for (const FlowCall& call : flow) {
    const Plan plan(engine, Problem(call.words), {.kernel = kAnySizeKernel});
    plan.enqueue(queue_, tensors(call), nullptr, {}, {call.alpha, call.beta}).wait();
  }
}

void Arena::reset() {
  const std::vector<float> values = first_contents();
  core::check_cl(
      clEnqueueWriteBuffer(queue_, buffer(), CL_TRUE, 0, kFloats * sizeof(float), values.data(), 0, nullptr, nullptr),
      "clEnqueueWriteBuffer");
}

std::vector<float> Arena::read() const {
  std::vector<float> values(kFloats);
  core::check_cl(
      clEnqueueReadBuffer(queue_, buffer(), CL_TRUE, 0, kFloats * sizeof(float), values.data(), 0, nullptr, nullptr),
      "clEnqueueReadBuffer");
  return values;
}

core::ClBuffer workspace_for(const Rig& rig, const Sequence& sequence) {
  const std::vector<uint8_t> nans(sequence.workspace_bytes() + 1, 0xFF);
  return core::create_buffer(rig.context.get(), nans.size(), nans.data());
}

std::vector<float> outcome_of(const Rig& rig, const Engine& engine, const Flow& flow) {
  Arena arena(rig);
  arena.run_one_by_one(engine, flow);
  std::vector<float> outcome = arena.read();
  const auto last = outcome.begin() + static_cast<std::ptrdiff_t>(flow.back().offsets.at(y));
  REQUIRE(std::any_of(last, last + 100, [](float value) { return value > 1; }));  // no flow may die out
  return outcome;
}

void check_flow(const Rig& rig, const Engine& engine, const std::string& kernel, const Flow& flow) {
  const std::vector<float> wanted = outcome_of(rig, engine, flow);
  for (const Packing packing : {Packing::one_buffer, Packing::sub_buffers}) {
    Arena arena(rig);
    const Sequence sequence(arena.record(engine, flow, kernel, packing));
    const core::ClBuffer workspace = workspace_for(rig, sequence);
    for (int run = 0; run < (test::on_gpu() ? 100 : 5); ++run) {
      arena.reset();
      sequence.submit(rig.queue.get(), workspace.get());
      REQUIRE_MESSAGE(arena.read() == wanted, flow.back().words, " in run ", run);
    }
  }
}

void check_flows(const Rig& rig, const Engine& engine, const std::string& kernel) {
  for (const Flow& flow : {network_flow(), entangled_flow(), training_flow()}) check_flow(rig, engine, kernel, flow);
}

void check_overlapping_runs(const Rig& rig, const Engine& engine, const std::string& kernel) {
  constexpr size_t kThreads = 2;
  constexpr int kRuns = 20;
  Flow flow = network_flow(), repeated;
  for (int run = 0; run < kRuns; ++run) repeated.insert(repeated.end(), flow.begin(), flow.end());
  const std::vector<float> wanted = outcome_of(rig, engine, repeated);
  const Sequence first(Arena(rig).record(engine, flow, kernel));
  const auto run_apart = [&](size_t /*thread*/) -> std::string {
    Arena arena(rig);
    const Sequence own = first.rebound(arena.rebindings(flow));
    const core::ClBuffer workspace = workspace_for(rig, own);
    const core::ClQueue queue = core::create_queue(rig.context.get(), rig.device);
    for (int run = 1; run < kRuns; ++run) own.submit(queue.get(), workspace.get());
    own.enqueue(queue.get(), workspace.get()).wait();
    return arena.read() == wanted ? "" : "a thread's result is wrong";
  };
  CHECK(on_threads(kThreads, run_apart) == "");
}

void check_many_runs(const Rig& rig, const Engine& engine, const std::string& kernel) {
  constexpr int kRuns = 10000;
  const std::vector<float> before = first_contents();
  std::vector<float> wanted = outcome_of(rig, engine, tallying_flow());
  for (size_t at = slot(3); at < slot(4); ++at) wanted[at] = before[at] + kRuns * (wanted[at] - before[at]);

  Arena arena(rig);
  const Sequence sequence(arena.record(engine, tallying_flow(), kernel));
  const core::ClBuffer workspace = workspace_for(rig, sequence);
  for (int run = 1; run <= kRuns; ++run) {
    sequence.submit(rig.queue.get(), workspace.get());
    if (run % 100 == 0) core::check_cl(clFinish(rig.queue.get()), "clFinish");
  }
  CHECK(arena.read() == wanted);
}

}  // namespace clconv::app
