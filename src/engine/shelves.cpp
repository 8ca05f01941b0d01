#include "engine/shelves.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"

namespace clconv::core {
namespace {

using Steps = std::span<const Timetable::Step>;

// Spans a block of branches. Farther calls would mostly cost workspace for copies that only look alike.
constexpr size_t kNeighbours = 16;

/// Null if it lists none, as a dump does. So does a quick start's stand-in, whose successor therefore shares nothing.
const OperandCopy* copy_in(const Timetable::Step& step, Role role) {
  const auto* plan = std::get_if<Plan>(&step.work);
  if (plan == nullptr) return nullptr;
  const std::vector<OperandCopy>& copies = plan->solution->recipe.copies;
  const auto found = std::ranges::find(copies, role, &OperandCopy::role);
  return found != copies.end() ? &*found : nullptr;
}

/// The neighbours before a step that copy their tensor of this role just as it does, the nearest first.
std::vector<size_t> copying_alike(Steps steps, size_t step, Role role) {
  std::vector<size_t> alike;
  const OperandCopy* own = copy_in(steps[step], role);
  for (size_t distance = 1; own != nullptr && distance <= std::min(step, kNeighbours); ++distance) {
    const OperandCopy* other = copy_in(steps[step - distance], role);
    if (other != nullptr && other->form == own->form) alike.push_back(step - distance);
  }
  return alike;
}

/// Whether the last of the calls finds the very tensor that the first has read, with no element written since.
bool stays_the_same(std::span<const RecordedCall> calls, Role role) {
  const Extent &first = calls.front().bound()->extent(role), &last = calls.back().bound()->extent(role);
  return first.allocation == last.allocation && first.byte == last.byte &&
         std::ranges::none_of(calls, [&](const RecordedCall& call) { return call.bound()->writes_to(last); });
}

}  // namespace

Shelves::Shelves(const Timetable& timetable, std::span<const RecordedCall> calls, const DeviceInfo& device)
    : workspace_bytes_(timetable.workspace_bytes) {
  int64_t limit = device.max_buffer_bytes;
  for (const RecordedCall& one : calls) limit = std::min(limit, one.call().problem.workspace_limit.value_or(limit));

  const Steps steps = timetable.steps;
  for (const Role role : {Role::y, Role::x, Role::w}) {  // a gradient is shared the most often
    int64_t bytes = 0;
    for (size_t step = 0; step < steps.size(); ++step) {
      if (!copying_alike(steps, step, role).empty()) bytes = std::max(bytes, copy_in(steps[step], role)->bytes);
    }
    const int64_t offset = round_up(workspace_bytes_, kWorkspaceAlignment);
    if (bytes == 0 || offset + bytes > limit) continue;
    shelves_.push_back({role, offset});
    workspace_bytes_ = offset + bytes;
  }
}

// Where two copies want a shelf at once, the one that is needed again sooner has it.
std::vector<CopyUses> Shelves::share(const Timetable& timetable, std::span<const RecordedCall> calls) const {
  const Steps steps = timetable.steps;
  std::vector<CopyUses> uses(steps.size());
  for (const Shelf& shelf : shelves_) {
    const auto shelve = [&](size_t step) -> CopyUse& {
      CopyUse& use = uses[step][shelf.role];
      use.moved_by = shelf.offset - copy_in(steps[step], shelf.role)->workspace_offset;
      return use;
    };
    size_t last_reader = 0;
    for (size_t step = 0; step < steps.size(); ++step) {
      for (const size_t earlier : copying_alike(steps, step, shelf.role)) {
        const size_t first = steps[earlier].first_call, count = steps[step].first_call + 1 - first;
        if (earlier < last_reader || !stays_the_same(calls.subspan(first, count), shelf.role)) continue;
        shelve(earlier);
        shelve(step).is_reused = true;
        last_reader = step;
        break;
      }
    }
  }
  return uses;
}

}  // namespace clconv::core
