// The part of Sequence that prepares constant filters, and keeps the calls from writing them.
#include <vector>

#include "base/arithmetic.hpp"
#include "engine/sequence.hpp"

namespace clconv::core {
namespace {

/// One call's share of the buffer of prepared filters.
struct FilterSlot {
  size_t call = 0;
  int64_t offset = 0;
  Preparation preparation;

  int64_t end() const { return offset + preparation.bytes; }
};

std::vector<FilterSlot> slots_of(const Timetable& timetable, std::span<const RecordedCall> calls) {
  std::vector<FilterSlot> slots;
  for (const Timetable::Step& step : timetable.steps) {
    const auto* plan = std::get_if<Plan>(&step.work);
    for (size_t call = step.first_call; call < step.first_call + step.calls(); ++call) {
      const Problem& problem = calls[call].call().problem;
      if (!problem.constant_w) continue;
      slots.push_back({call, slots.empty() ? 0 : round_up(slots.back().end(), kWorkspaceAlignment),
                       plan != nullptr ? plan->preparation() : plain_copy_for(problem)});
    }
  }
  return slots;
}

/// Calls `refuse` with the name of a call's tensor that overlaps `extent`, if it has one.
template <typename Refuse>
void find_overlap(std::span<const RecordedCall> calls, const Extent& extent, const Refuse& refuse) {
  for (size_t index = 0; index < calls.size(); ++index) {
    const BoundCall* call = calls[index].bound();
    for (size_t role = 0; call != nullptr && role < call->extents.size(); ++role) {
      const Extent& own = call->extents[role];
      if (!(own.written || extent.written) || !own.overlaps(extent)) continue;
      for_call(index, calls[index].call().problem, [&] { refuse(kRoleNames[role]); });
    }
  }
}

}  // namespace

int64_t Sequence::prepared_w_bytes() const {
  const std::vector<FilterSlot> slots = slots_of(*timetable_, calls_);
  return slots.empty() ? 0 : slots.back().end();
}

void Sequence::check_constant_filters() const {
  for (size_t index = 0; index < calls_.size(); ++index) {
    const BoundCall* call = calls_[index].bound();
    if (call == nullptr || !calls_[index].call().problem.constant_w) continue;
    find_overlap(calls_, call->extents[static_cast<size_t>(Role::w)], [&](std::string_view name) {
      refuse_argument(name, " is written, but shares memory with the constant filter of call ", index,
                      ": give each its own, or leave out constant_w=1");
    });
  }
}

Sequence Sequence::prepared(PreparedPlace place, const Submission& submission) const {
  if (site_.context == nullptr) {
    refuse_argument("a sequence for a named target cannot be prepared: create the engine for a device");
  }
  if (is_prepared_)
    refuse_argument("the sequence is prepared already: for new filters, prepare the one that it came from");
  const std::vector<FilterSlot> slots = slots_of(*timetable_, calls_);
  if (slots.empty()) refuse_argument("the sequence has no filter to prepare: give a call's problem constant_w=1");

  const Signature whole = workspace_signature_.preparing(slots.back().end());
  const BoundCall buffer = whole.bind({.tensors = {}, .prepared_w = place});
  find_overlap(calls_, buffer.extents[static_cast<size_t>(Role::prepared_w)], [](std::string_view name) {
    refuse_argument("prepared_w is written, but shares memory with ", name, ": give each its own");
  });

  Sequence other = *this;
  other.is_prepared_ = true;
  std::vector<Bindings> bindings;
  for (const auto& [call, offset, preparation] : slots) {
    const PreparedPlace own{place.buffer, place.offset + static_cast<size_t>(offset)};
    bindings.push_back(calls_[call].bind_preparation(own, preparation.bytes));
    other.calls_[call] = calls_[call].prepared(own, preparation.bytes);
  }
  other.bind_steps();

  Relay relay(site_, submission);
  for (size_t index = 0; index < slots.size(); ++index) {
    slots[index].preparation.enqueue(bindings[index], relay, index + 1 == slots.size());
  }
  relay.finish();
  return other;
}

}  // namespace clconv::core
