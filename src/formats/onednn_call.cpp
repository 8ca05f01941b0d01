#include "formats/onednn_call.hpp"

#include "formats/onednn_memory.hpp"
#include "problem/fields.hpp"
#include "problem/shapes.hpp"
#include "problem/words.hpp"

namespace clconv::core {
namespace {

/// The result has a type of its own, and the two operands share one unless both are bytes.
void set_types(Problem& problem, const std::array<OnednnTensor, 3>& tensors) {
  const auto result = static_cast<size_t>(result_role(problem));
  problem.type = tensors.at((result + 1) % 3).type;
  const Type other = tensors.at((result + 2) % 3).type;
  if (other != problem.type && problem.pass == Pass::fwd && is_byte(other) && is_byte(problem.type)) {
    problem.w_type = other;
  } else if (other != problem.type) {
    reject_problem(name_of(problem.pass.value_or(Pass::fwd)), " has operands of ", name_of(problem.type), " and ",
                   name_of(other), ", which is not supported: give both one type, or u8 and s8 in fwd");
  }
  if (tensors.at(result).type != result_type(problem)) problem.out_type = tensors.at(result).type;
}

void set_layouts(ListedProblem& listed, const OnednnCall& call, const Descriptor& descriptor) {
  for (const Role role : {Role::x, Role::w, Role::y}) {
    const OnednnTensor& tensor = call.tensor(role);
    strides_field(listed.problem, role) = role == Role::w ? filter_strides(tensor.strides, descriptor) : tensor.strides;
    if (const auto order = order_of_tag(tensor.tag, descriptor, role)) listed.orders[role] = *order;
  }
  // An x of any layout takes y's, as a y takes x's by default.
  if (listed.orders.contains(Role::y)) listed.orders.emplace(Role::x, listed.orders.at(Role::y));
}

/// oneDNN divides by the scale of dst after the post-ops. The scales and the bias can take that factor in, as long as
/// it passes through the activation and has no residual to apply to.
void fold_result_scale(Problem& problem) {
  const bool passes_through = problem.act == Activation::none || problem.act == Activation::relu ||
                              problem.act == Activation::leaky_relu || problem.act == Activation::prelu;
  if (problem.residual != Residual::none || !passes_through) {
    reject_problem("the scale of dst is not supported after ", passes_through ? "a residual" : name_of(problem.act),
                   ": nothing multiplies the result after its epilogue, so leave one of them out");
  }
  problem.scales = true;
}

}  // namespace

ListedProblem OnednnCall::problem(const Descriptor& descriptor) const {
  ListedProblem listed{descriptor.layer(), {}};
  Problem& problem = listed.problem;
  problem.pass = pass;
  set_types(problem, tensors);
  set_layouts(listed, *this, descriptor);
  problem.bias = bias && pass != Pass::bwd_data;
  if (problem.bias) problem.bias_type = *bias;
  if (attributes.allows_tf32) problem.math = Math::tf32;
  if ((attributes.scales || attributes.scales_result) && pass != Pass::fwd)
    reject_problem("oneDNN's scales are supported only in fwd: leave them out");
  problem.scales = attributes.scales;
  apply_post_ops(listed, attributes.post_ops, descriptor);
  if (attributes.scales_result) fold_result_scale(problem);
  problem.x_zero = attributes.x_zero;
  problem.w_zero = attributes.w_zero;
  problem.y_zero = attributes.y_zero;
  return listed;
}

}  // namespace clconv::core
