#include "trial/trial.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <optional>
#include <vector>

#include "recipe/recipe.hpp"
#include "trial/device_tensor.hpp"

namespace clconv::core {
namespace {

constexpr double kMostCalls = 10000;  // in a batch: a subject may take no time at all

double batch_us(cl_command_queue queue, const std::function<void()>& enqueue, int calls) {
  const auto start = std::chrono::steady_clock::now();
  for (int done = 0; done < calls; ++done) enqueue();
  check_cl(clFinish(queue), "clFinish");
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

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
        data_(options.data),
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
  TrialCall prepare(const Subject& subject) {
    for (DeviceTensor& tensor : tensors_) {
      if (inputs_in_doubt_ || expected(tensor.role()) != nullptr) tensor.restore();
    }
    inputs_in_doubt_ = false;
    prepared_w_.reset();

    const auto bytes = static_cast<int64_t>(subject.workspace_bytes);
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

  /// After that, prepares any constant filter. Returns what enqueues one run.
  std::function<void()> start(const Subject& subject) {
    TrialCall call = prepare(subject);
    if (subject.prepared_w_bytes == 0) return [&subject, call] { subject.enqueue(call); };
    prepared_w_.emplace(*testbed_, static_cast<int64_t>(subject.prepared_w_bytes), kWorkspaceAlignment, placement_,
                        kNanByte);
    std::vector<TrialTensor> others = bindings_;
    const auto w = std::ranges::find(others, Role::w, &TrialTensor::role);
    const Enqueue enqueue = subject.prepare_filter(call.queue, *w, *prepared_w_);
    others.erase(w);
    return [enqueue, call, others]() mutable {
      call.tensors = others;
      enqueue(call);
    };
  }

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
    if (prepared_w_) note(prepared_w_->guard_damage("the prepared filter"));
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
  std::optional<GuardedBuffer> workspace_, prepared_w_;
  bool inputs_in_doubt_ = false;  // a subject that failed may have written anywhere, and the next must not pay for it
};

Trial::Trial(Testbed& testbed, const Problem& problem, const TrialOptions& options)
    : state_(std::make_unique<State>(testbed, problem, options)) {}

Trial::~Trial() = default;

bool Trial::sampled() const { return state_->sampled(); }

Verdict Trial::verify(const Subject& subject) {
  state_->start(subject)();
  check_cl(clFinish(state_->queue()), "clFinish");
  return state_->examine(subject.summation);
}

uint64_t Trial::digest(const Subject& subject) {
  state_->start(subject)();
  return state_->digest();
}

Timing Trial::time(const Subject& subject, const TimingOptions& options) {
  return time_calls(state_->queue(), state_->start(subject), options);
}

TrialCall Trial::prepare() { return state_->prepare({}); }

Verdict Trial::examine(Summation summation) { return state_->examine(summation); }

uint64_t Trial::digest() const { return state_->digest(); }

Timing time_calls(cl_command_queue queue, const std::function<void()>& enqueue, const TimingOptions& options) {
  batch_us(queue, enqueue, 1);

  // Batches that are too short serve as further warm-up.
  int calls = std::max(options.calls, 1);
  double elapsed = batch_us(queue, enqueue, calls);
  while (elapsed < options.batch_us && calls < kMostCalls) {
    calls = static_cast<int>(std::min(std::ceil(1.2 * calls * options.batch_us / std::max(elapsed, 1e-3)), kMostCalls));
    elapsed = batch_us(queue, enqueue, calls);
  }
  std::vector<double> times = {elapsed / calls};
  while (std::ssize(times) < options.batches) times.push_back(batch_us(queue, enqueue, calls) / calls);

  std::ranges::sort(times);
  const double median = (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
  return {median, times.front(), times.back(), calls};
}

}  // namespace clconv::core
