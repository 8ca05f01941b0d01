// The calls of a sequence, as an application gives them.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/error.hpp"
#include "engine/plan.hpp"

namespace clconv::core {

class Engine;

struct Call {
  Problem problem;
  PlanOptions options{};
  float alpha = 1, beta = 0;
};

/// A call with its tensors checked, and their buffers retained. Copies are cheap.
class RecordedCall {
 public:
  /// With no tensors it is not bound. Errors begin with `index`, its place in the sequence.
  RecordedCall(const Engine& engine, size_t index, Call call, std::span<const clconv_tensor> tensors);

  /// The same call, with these in place of its tensors of the same roles.
  RecordedCall rebound(std::span<const clconv_tensor> changed) const;

  /// What preparing its filter, into so many bytes at `place`, reads and writes.
  Bindings bind_preparation(PreparedPlace place, int64_t bytes) const;

  /// The same call after that, which has let go of w.
  RecordedCall prepared(PreparedPlace place, int64_t bytes) const;

  const Call& call() const { return form_->call; }

  /// Null until it has its tensors.
  const BoundCall* bound() const { return operands_ ? &operands_->bound : nullptr; }

 private:
  struct Form {
    size_t index;
    Call call;
    Signature signature;
    bool has_device;
    PreparedPlace prepared_w{};  // which the operands retain
  };
  struct Operands {
    BoundCall bound;
    std::vector<clconv_tensor> tensors;
    std::vector<ClBuffer> retained{};
  };

  const std::vector<clconv_tensor>& tensors() const;
  void bind(std::vector<clconv_tensor> tensors);

  std::shared_ptr<const Form> form_;
  std::shared_ptr<const Operands> operands_;
};

/// Runs `work`, and puts "call 7 (conv2): " before the message of what it throws.
template <typename Work>
auto for_call(size_t index, const Problem& problem, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    fail(error.status(), "call ", index, problem.name.empty() ? "" : concat(" (", problem.name, ')'), ": ",
         error.what());
  }
}

}  // namespace clconv::core
