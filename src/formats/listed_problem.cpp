#include "formats/listed_problem.hpp"

#include <algorithm>
#include <utility>

#include "formats/foreign.hpp"
#include "problem/problem_text.hpp"
#include "problem/shapes.hpp"

namespace clconv::core {
namespace {

/// Drops the tensor's order if the problem's layouts say the same.
bool settle(ListedProblem& listed, Role role) {
  const auto order = listed.orders.find(role);
  if (order == listed.orders.end() || order->second != axis_order(listed.problem, role)) return false;
  listed.orders.erase(order);
  return true;
}

/// Gives `field` the one of `layouts` that has the tensor's order, if there is one.
template <typename Member, typename Value>
void name_layout(ListedProblem& listed, Role role, Member& field, std::initializer_list<Value> layouts) {
  const Member before = field;
  for (const Value layout : layouts) {
    field = layout;
    if (settle(listed, role)) return;
  }
  field = before;
}

void name_layouts(ListedProblem& listed) {
  using enum FilterLayout;
  Problem& problem = listed.problem;
  name_layout(listed, Role::x, problem.layout, {Layout::nchw, Layout::nhwc, Layout::chwn});
  name_layout(listed, Role::w, problem.filter_layout, {kcrs, krsc, crsk, rsck});
  settle(listed, Role::y);
  const std::optional<FilterLayout> filter_layout = std::exchange(problem.filter_layout, std::nullopt);
  if (filter_layout != filter_layout_of(problem)) problem.filter_layout = filter_layout;
}

/// For a valid problem. Strides that it has already stay.
void set_dense_strides(Problem& problem, Role role, const AxisOrder& order) {
  std::vector<int64_t>& given = strides_field(problem, role);
  const std::optional<TensorShape> shape = shape_of(problem, role);
  if (!shape || !given.empty()) return;
  if (order.size() != shape->sizes.size()) {
    reject_problem("the list lays out ", name_of(role), " in ", order.size(), " axes, but the words beside it give it ",
                   shape->sizes.size(), ": add layout= and filter_layout=");
  }
  std::vector<int64_t> strides(order.size());
  int64_t stride = 1;
  for (size_t place = order.size(); place-- > 0;) {
    strides[order[place]] = stride;
    stride *= std::max<int64_t>(shape->sizes[order[place]], 1);
  }
  if (strides != shape->strides) given = strides;
}

void remove_prologue(Problem& problem) {
  problem.in_affine = false;
  problem.in_act = Activation::none;
  problem.in_act_param = problem.in_act_param2 = std::nullopt;
}

}  // namespace

std::vector<int64_t>& strides_field(Problem& problem, Role role) {
  if (role == Role::x) return problem.x_strides;
  if (role == Role::w) return problem.w_strides;
  return role == Role::y ? problem.y_strides : problem.residual_strides;
}

bool has_key(std::string_view words, std::string_view key) {
  const std::string start = concat(key, '=');
  return std::ranges::any_of(split_words(words), [&](auto word) { return lowercase(word).starts_with(start); });
}

Problem completed(ListedProblem listed, std::string_view words) {
  check_brief(words);
  name_layouts(listed);
  Problem& problem = listed.problem;
  apply_words(problem, words);
  if (problem.pass == Pass::bwd_weights) problem.constant_w = false;  // so that a whole list can be given the word
  for (const Problem& in_one_pass : passes_of(problem)) validate(in_one_pass);

  for (const auto& [role, order] : listed.orders) {
    if (!has_key(words, role == Role::w ? "filter_layout" : "layout")) set_dense_strides(problem, role, order);
  }
  return std::move(problem);
}

std::vector<Problem> passes_of(const Problem& problem) {
  std::vector<Problem> passes = {problem};
  if (problem.pass) return passes;
  passes.front().pass = Pass::fwd;
  if (is_forward_only(problem)) return passes;
  for (const Pass pass : {Pass::bwd_data, Pass::bwd_weights}) {
    Problem& gradient = passes.emplace_back(problem);
    gradient.pass = pass;
    remove_epilogue(gradient);
    if (pass == Pass::bwd_data) remove_prologue(gradient);
    if (pass == Pass::bwd_weights) gradient.constant_w = false;
  }
  return passes;
}

void remove_epilogue(Problem& problem) {
  const Problem plain;
  problem.bias = plain.bias;
  problem.bias_type = plain.bias_type;
  problem.scales = plain.scales;
  problem.residual = plain.residual;
  problem.residual_strides = plain.residual_strides;
  problem.act = plain.act;
  problem.act_param = problem.act_param2 = std::nullopt;
}

}  // namespace clconv::core
