#include "engine/sequence.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "algorithms/chain/table.hpp"
#include "engine/engine.hpp"

namespace clconv::core {
namespace {

std::vector<Call> calls_of(const std::vector<RecordedCall>& recorded) {
  std::vector<Call> calls;
  calls.reserve(recorded.size());
  for (const RecordedCall& one : recorded) calls.push_back(one.call());
  return calls;
}

/// How many of the calls before it must end before a call's constants can be read. A gradient is no constant.
size_t calls_before_constants(std::span<const RecordedCall> before, const BoundCall& call, Role factor) {
  const auto writes_one = [&](const RecordedCall& earlier) {
    return std::ranges::any_of(std::array{Role::w, Role::bias, Role::scales, Role::slopes},
                               [&](Role role) { return earlier.bound()->writes_to(call.extent(role)); });
  };
  if (factor != Role::w) return before.size();
  return static_cast<size_t>(before.rend() - std::find_if(before.rbegin(), before.rend(), writes_one));
}

}  // namespace

Sequence::Sequence(Engine& engine, std::vector<RecordedCall> calls, const std::string& from_dump)
    : site_(engine.site()),
      calls_(std::move(calls)),
      timetable_(std::make_shared<const Timetable>(timetable_of(engine, calls_of(calls_), from_dump))),
      shelves_(*timetable_, calls_, engine.device()),
      workspace_signature_(workspace_bytes(), site_.context, engine.device()),
      chains_(timetable_->steps.size()),
      copies_(timetable_->steps.size()) {
  check_constant_filters();
  bind_steps();
}

Sequence Sequence::rebound(std::span<const clconv_rebinding> changes) const {
  std::map<size_t, std::vector<clconv_tensor>> by_call;
  for (const auto& [call, tensor] : changes) {
    if (call >= calls_.size()) refuse_argument("there is no call ", call, " of ", calls_.size());
    by_call[call].push_back(tensor);
  }
  Sequence other = *this;
  for (const auto& [call, tensors] : by_call) other.calls_[call] = calls_[call].rebound(tensors);
  other.check_constant_filters();
  other.bind_steps();
  return other;
}

size_t Sequence::launches(size_t step) const {
  const auto* plan = std::get_if<Plan>(&timetable_->steps[step].work);
  return plan == nullptr ? 1 : plan->launches(copies_[step]);
}

size_t Sequence::launches_before(size_t step) const {
  size_t count = 0;
  for (size_t earlier = 0; earlier < step; ++earlier) count += launches(earlier);
  return count;
}

void Sequence::bind_steps() {
  if (std::ranges::count(calls_, nullptr, &RecordedCall::bound) > 0) return;
  copies_ = shelves_.share(*timetable_, calls_);
  for (size_t index = 0; index < chains_.size(); ++index) {
    const Timetable::Step& step = timetable_->steps[index];
    if (const auto* chain = std::get_if<Chain>(&step.work))
      chains_[index] = bind(*chain, step.first_call, chains_[index]);
  }
}

// One kernel must not reach the same memory through two buffers, so a sub-buffer gives way to its parent.
Sequence::BoundChain Sequence::bind(const Chain& chain, size_t first_call, const BoundChain& earlier) const {
  const std::span calls = std::span(calls_).subspan(first_call, chain.links.size());
  std::vector<cl_mem> buffers;
  std::vector<chain::BoundLink> links(calls.size());
  for (size_t index = 0; index < calls.size(); ++index) {
    const BoundCall& call = *calls[index].bound();
    chain::BoundLink& link = links[index];
    link = {.link = &chain.links[index], .alpha = call.bindings.alpha, .beta = call.bindings.beta};
    for (size_t role = 0; role < call.extents.size(); ++role) {
      const Extent& extent = call.extents[role];
      if (extent.allocation == nullptr) continue;
      const auto place = static_cast<size_t>(std::ranges::find(buffers, extent.allocation) - buffers.begin());
      if (place == buffers.size()) buffers.push_back(extent.allocation);
      link.tensors[role] = {place, extent.byte};
    }
    link.calls_before_constants =
        calls_before_constants(calls.first(index), call, link.link->layer.roles[chain::Piece::kFactor]);
  }

  std::shared_ptr<const Table> table = earlier.table;
  if (std::vector<uint32_t> words = chain::table_of(links, chain.room); !table || table->words != words) {
    ClBuffer buffer = create_buffer(site_.context, words.size() * sizeof(uint32_t), words.data());
    table = std::make_shared<const Table>(Table{std::move(words), std::move(buffer)});
  }
  buffers.insert(buffers.begin(), table->buffer.get());
  return {std::move(table), std::move(buffers)};
}

BoundBuffer Sequence::check_workspace(cl_mem workspace, size_t offset) const {
  const BoundCall own = workspace_signature_.bind({.tensors = {}, .workspace = workspace, .workspace_offset = offset});
  const Extent& extent = own.extent(Role::workspace);
  for (size_t index = 0; index < calls_.size(); ++index) {
    const BoundCall* call = calls_[index].bound();
    for_call(index, calls_[index].call().problem, [&] {
      if (call == nullptr) refuse_argument("it was recorded without tensors: rebind the sequence with them");
      if (calls_[index].call().problem.constant_w && !is_prepared_) {
        refuse_argument(
            "it has constant_w=1, but no prepared filter: prepare the sequence, and enqueue the one that this gives");
      }
      for (size_t role = 0; role < call->extents.size(); ++role) {
        if (!extent.overlaps(call->extents[role])) continue;
        refuse_argument("workspace is written, but shares memory with ", kRoleNames[role], ": give each its own");
      }
    });
  }
  return own.bindings[Role::workspace];
}

void Sequence::enqueue(cl_mem workspace, size_t workspace_offset, const Submission& submission) const {
  if (site_.context == nullptr) {
    refuse_argument("a sequence for a named target cannot be enqueued: create the engine for a device");
  }
  const BoundBuffer whole = check_workspace(workspace, workspace_offset);
  Relay relay(site_, submission);
  for (size_t index = 0; index < chains_.size(); ++index) {
    const Timetable::Step& step = timetable_->steps[index];
    const bool is_last = index + 1 == chains_.size();
    if (const auto* chain = std::get_if<Chain>(&step.work)) {
      Bindings bindings{.listed = chains_[index].listed};
      bindings[Role::workspace] = whole;
      chain->launcher->enqueue(bindings, relay, is_last);
    } else {
      Bindings bindings = calls_[step.first_call].bound()->bindings;
      bindings[Role::workspace] = whole;
      bindings.copies = copies_[index];
      std::get<Plan>(step.work).enqueue(bindings, relay, is_last);
    }
  }
  relay.finish();
}

}  // namespace clconv::core
