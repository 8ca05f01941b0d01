#include "trial/trial.hpp"

#include <algorithm>
#include <deque>
#include <optional>
#include <vector>

#include "recipe/recipe.hpp"
#include "trial/device_tensor.hpp"

namespace clconv::core {

TrialOptions TrialOptions::for_timing() {
  TrialOptions options;
  options.coverage = Coverage::sampled;
  options.placement = Placement::natural;
  return options;
}

class Trial::State {
 public:
  State(Testbed& testbed, const Problem& problem, const TrialOptions& options)
      : testbed_(&testbed),
        problem_(problem),
        data_(data_for(problem, options.data)),
        placement_(options.placement),
        expectation_(problem, options) {
    for (const Role role : kCallerRoles) {
      const std::optional<Tensor> tensor = tensor_of(problem, role);
      if (!tensor) continue;
      if (role == Role::residual && options.residual_in_place) {
        TrialTensor alias = *std::ranges::find(bindings_, result_role(problem), &TrialTensor::role);
        alias.role = role;
        bindings_.push_back(alias);
      } else {
        place(*tensor, options.residual_in_place);
      }
    }
  }

  bool sampled() const { return expectation_.sampled(); }

  /// Undoes what earlier subjects wrote.
  TrialCall prepare(size_t workspace_bytes) {
    for (DeviceTensor& tensor : tensors_) {
      if (inputs_in_doubt_ || expected(tensor.role()) != nullptr) tensor.restore();
    }
    inputs_in_doubt_ = false;
    prepared_filters_.clear();

    const auto bytes = static_cast<int64_t>(workspace_bytes);
    if (workspace_ && workspace_->bytes() != bytes) workspace_.reset();
    if (workspace_) workspace_->poison();
    if (!workspace_ && bytes > 0) workspace_.emplace(*testbed_, bytes, kWorkspaceAlignment, placement_, kNanByte);
    return {.queue = testbed_->queue(),
            .tensors = bindings_,
            .workspace = workspace_ ? workspace_->get() : nullptr,
            .workspace_offset = static_cast<size_t>(workspace_ ? workspace_->offset() : 0),
            .alpha = expectation_.inputs().alpha,
            .beta = expectation_.inputs().beta};
  }

  /// Prepares any constant filter, which lasts until the next prepare().
  Run runner(const Subject& subject, TrialCall call) {
    std::vector<TrialTensor> tensors = bindings_;
    Enqueue enqueue = subject.enqueue;
    if (const auto bytes = static_cast<int64_t>(subject.prepared_w_bytes); bytes > 0) {
      const auto w = std::ranges::find(tensors, Role::w, &TrialTensor::role);
      enqueue = subject.prepare_filter(
          call.queue, *w, prepared_filters_.emplace_back(*testbed_, bytes, kWorkspaceAlignment, placement_, kNanByte));
      tensors.erase(w);
    }
    return [enqueue, call, tensors](cl_command_queue queue) mutable {
      call.queue = queue;
      call.tensors = tensors;
      enqueue(call);
    };
  }

  Run start(const Subject& subject) { return runner(subject, prepare(subject.workspace_bytes)); }

  cl_command_queue queue() const { return testbed_->queue(); }

  Verdict examine(Summation summation) {
    Verdict verdict;
    const auto note = [&](std::string failure) {
      if (verdict.passed()) verdict.failure = std::move(failure);
    };
    for (const DeviceTensor& tensor : tensors_) {
      const ExpectedTensor* wanted = expected(tensor.role());
      note(tensor.damage(wanted != nullptr));
      if (wanted == nullptr) continue;
      const DeviceTensor::Reading reading = tensor.read(wanted->positions);
      const Verdict part = compare(problem_, data_, summation, *wanted, reading.values);
      note(part.failure);
      note(reading.damage);
      verdict.checked += part.checked;
      if (tensor.role() != Role::bias) verdict.relative_l2 = part.relative_l2;
    }
    if (workspace_) note(workspace_->guard_damage("the workspace"));
    for (const GuardedBuffer& filter : prepared_filters_) note(filter.guard_damage("the prepared filter"));
    inputs_in_doubt_ = !verdict.passed();
    return verdict;
  }

  uint64_t digest() const {
    uint64_t hash = 0;
    for (const DeviceTensor& tensor : tensors_) {
      if (expected(tensor.role()) != nullptr) hash = scramble(hash) + tensor.digest();
    }
    return hash;
  }

 private:
  /// Null unless the tensor is written.
  const ExpectedTensor* expected(Role role) const {
    for (const ExpectedTensor& written : expectation_.written()) {
      if (written.tensor.role == role) return &written;
    }
    return nullptr;
  }

  void place(const Tensor& tensor, bool residual_in_place) {
    if (tensor.elements() == 0) {
      bindings_.push_back({.role = tensor.role});
      return;
    }
    const Inputs& inputs = expectation_.inputs();
    const bool is_read = expected(tensor.role) == nullptr || inputs.beta != 0 || residual_in_place;
    const DeviceTensor& placed =
        tensors_.emplace_back(*testbed_, tensor, is_read ? &inputs[tensor.role] : nullptr, placement_, sampled());
    bindings_.push_back({tensor.role, placed.buffer(), static_cast<size_t>(placed.offset())});
  }

  Testbed* testbed_;
  Problem problem_;
  Data data_;
  Placement placement_;
  Expectation expectation_;
  std::vector<DeviceTensor> tensors_;
  std::vector<TrialTensor> bindings_;
  std::optional<GuardedBuffer> workspace_;
  std::deque<GuardedBuffer> prepared_filters_;
  bool inputs_in_doubt_ = false;  // a subject that failed may have written anywhere, and the next must not pay for it
};

Trial::Trial(Testbed& testbed, const Problem& problem, const TrialOptions& options)
    : state_(std::make_unique<State>(testbed, problem, options)) {}

Trial::~Trial() = default;

bool Trial::sampled() const { return state_->sampled(); }

Verdict Trial::verify(const Subject& subject) {
  state_->start(subject)(state_->queue());
  check_cl(clFinish(state_->queue()), "clFinish");
  return state_->examine(subject.summation);
}

uint64_t Trial::digest(const Subject& subject) {
  state_->start(subject)(state_->queue());
  return state_->digest();
}

Timing Trial::time(const Subject& subject, const TimingOptions& options) {
  return time_calls(state_->queue(), state_->start(subject), options);
}

Race Trial::time_in_turns(const Subject& own, const Subject& rival, const TimingOptions& options) {
  const TrialCall call = state_->prepare(std::max(own.workspace_bytes, rival.workspace_bytes));
  return core::time_in_turns(state_->queue(), state_->runner(own, call), state_->runner(rival, call), options);
}

std::vector<TimedLaunch> Trial::time_launches(const Subject& subject) {
  return core::time_launches(state_->queue(), state_->start(subject));
}

TrialCall Trial::prepare() { return state_->prepare(0); }

Verdict Trial::examine(Summation summation) { return state_->examine(summation); }

uint64_t Trial::digest() const { return state_->digest(); }

}  // namespace clconv::core
