#include "engine/recording.hpp"

#include <algorithm>
#include <utility>

#include "engine/engine.hpp"
#include "problem/shapes.hpp"

namespace clconv::core {

RecordedCall::RecordedCall(const Engine& engine, size_t index, Call call, std::span<const clconv_tensor> tensors) {
  const cl_context context = engine.site().context;
  const Signature signature = for_call(index, call.problem, [&] {
    validate(call.problem);
    if (!call.options.shifts.empty()) validate_shifts(call.problem, call.options.shifts);
    const Signature made(call.problem, 0, context, engine.device());
    made.check_blend(call.alpha, call.beta);
    return made;
  });
  form_ = std::make_shared<const Form>(Form{index, std::move(call), signature, context != nullptr});
  if (!tensors.empty() || !signature.needs_tensors()) bind({tensors.begin(), tensors.end()});
}

RecordedCall RecordedCall::rebound(std::span<const clconv_tensor> changed) const {
  std::vector<clconv_tensor> tensors;
  if (operands_) tensors = operands_->tensors;
  std::erase_if(tensors, [&](const clconv_tensor& old) {
    return std::ranges::count(changed, role_number(old), role_number) > 0;
  });
  tensors.insert(tensors.end(), changed.begin(), changed.end());
  RecordedCall other = *this;
  other.bind(std::move(tensors));
  return other;
}

const std::vector<clconv_tensor>& RecordedCall::tensors() const {
  if (!operands_) refuse_argument("it was recorded without tensors: rebind the sequence with them");
  return operands_->tensors;
}

Bindings RecordedCall::bind_preparation(PreparedPlace place, int64_t bytes) const {
  return for_call(form_->index, call().problem, [&] {
    const clconv_tensor& w = *std::ranges::find(tensors(), CLCONV_W, &clconv_tensor::role);
    return form_->signature.preparing(bytes).bind({.tensors = {&w, 1}, .prepared_w = place}).bindings;
  });
}

RecordedCall RecordedCall::prepared(PreparedPlace place, int64_t bytes) const {
  std::vector<clconv_tensor> kept = tensors();
  std::erase_if(kept, [](const clconv_tensor& tensor) { return tensor.role == CLCONV_W; });
  Form form = *form_;
  form.signature = form.signature.prepared(bytes);
  form.prepared_w = place;
  RecordedCall other = *this;
  other.form_ = std::make_shared<const Form>(std::move(form));
  other.bind(std::move(kept));
  return other;
}

void RecordedCall::bind(std::vector<clconv_tensor> tensors) {
  const Form& form = *form_;
  const BoundCall bound = for_call(form.index, form.call.problem, [&] {
    if (!form.has_device && !tensors.empty()) {
      refuse_argument("a named target takes no tensors: leave them out, or create the engine for a device");
    }
    return form.signature.bind(
        {.tensors = tensors, .alpha = form.call.alpha, .beta = form.call.beta, .prepared_w = form.prepared_w});
  });
  Operands operands{bound, std::move(tensors)};
  for (const BoundBuffer& used : bound.bindings.buffers) {
    if (used.buffer != nullptr) operands.retained.push_back(ClBuffer::retained(used.buffer));
  }
  operands_ = std::make_shared<const Operands>(std::move(operands));
}

}  // namespace clconv::core
