#include "formats/onednn_post_ops.hpp"

#include <array>
#include <cmath>

#include "formats/foreign.hpp"
#include "formats/onednn_memory.hpp"
#include "problem/shapes.hpp"

namespace clconv::core {
namespace {

constexpr int64_t kChannelMask = 2;
constexpr std::string_view kClips = "clip clip_v2 brelu bounded_relu";

template <typename... Parts>
[[noreturn]] void reject_post_op(std::string_view text, const Parts&... reason) {
  reject_problem("the post-op ", excerpt(text), " is not supported: ", reason...);
}

/// A post-op's name, and the arguments after it.
class Fields {
 public:
  explicit Fields(std::string_view text) : text_(text), fields_(split(text, ':')) {}

  std::string name() const {
    std::string name(fields_.front());
    for (const char* affix : {"eltwise_", "binary_", "_use_dst_for_bwd", "_dst"}) name = replace_all(name, affix, "");
    return name;
  }

  std::string_view word(size_t index, std::string_view fallback = "") const {
    return index < fields_.size() ? fields_[index] : fallback;
  }

  double number(size_t index, double fallback) const {
    const std::optional<double> value = index < fields_.size() ? parse_real(fields_[index]) : fallback;
    if (!value) reject_post_op(text_, excerpt(fields_[index]), " is no number");
    return *value;
  }

 private:
  std::string_view text_;
  std::vector<std::string_view> fields_;
};

int64_t mask_of(std::string_view policy) {
  if (const std::optional<int64_t> mask = parse_integer(policy)) return *mask;
  return meaning_of<int64_t>("a post-op's policy", policy,
                             {{"common", 0}, {"per_oc per_dim_1", kChannelMask}, {"per_tensor", -1}});
}

void read_sum(PostOp& op, const Fields& fields) {
  op.kind = PostOp::Kind::add;
  if (fields.number(1, 1) != 1) reject_post_op(op.text, "a residual has no factor");
  const bool has_zero_point = parse_real(fields.word(2)).has_value();  // older versions go straight to the type
  if (has_zero_point && fields.number(2, 0) != 0) reject_post_op(op.text, "a residual has no zero point");
  const std::string_view type = fields.word(has_zero_point ? 3 : 2, "undef");
  if (type != "undef") op.type = onednn_type("a sum's type", type);
}

void read_binary(PostOp& op, const Fields& fields) {
  op.kind = fields.name() == "add" ? PostOp::Kind::add : PostOp::Kind::multiply;
  op.type = onednn_type("a post-op's type", fields.word(1, "f32"));
  op.mask = mask_of(fields.word(2, "common"));
  op.tag = fields.word(3, "any");
  op.strides = parse_strides(fields.word(4));
}

std::array<double, 2> ends_of(const Fields& fields) {
  if (fields.name().starts_with("clip")) return {fields.number(1, 0), fields.number(2, 0)};
  return {0, fields.number(1, 0)};
}

/// Nothing for an end that no f32 passes on the side of `sign`.
std::optional<float> end_of_clip(double end, double sign) {
  constexpr double kLargestPrinted = 3.40282e38;
  return end * sign >= kLargestPrinted ? std::nullopt : std::optional(static_cast<float>(end));
}

/// x / 6 + 1 / 2, to the six digits of a log.
bool has_pytorchs_ramp(const Fields& fields) {
  return std::abs(fields.number(1, 0) - (1.0 / 6)) < 1e-6 && fields.number(2, 0) == 0.5;
}

// Before version 3, hardswish and soft_relu have no parameters.
Activation activation_of(const Fields& fields) {
  const std::string name = fields.name();
  if (name == "relu") return fields.number(1, 0) == 0 ? Activation::relu : Activation::leaky_relu;
  if (is_among(name, kClips)) return ends_of(fields) == std::array{0.0, 6.0} ? Activation::relu6 : Activation::clip;
  if (name == "elu") return Activation::elu;
  if (name == "mish") return Activation::mish;
  if (is_among(name, "soft_relu soft_relu_v2 srelu") && fields.number(1, 1) == 1) return Activation::softplus;
  if (name == "hardsigmoid" && has_pytorchs_ramp(fields)) return Activation::hardsigmoid;
  if (name == "hardswish" && (fields.word(1).empty() || has_pytorchs_ramp(fields))) return Activation::hardswish;
  if (name == "swish" && fields.number(1, 0) == 1) return Activation::silu;
  if (name == "gelu_erf") return Activation::gelu;
  if (is_among(name, "gelu_tanh gelu")) return Activation::gelu_tanh;
  if (name == "logistic") return Activation::sigmoid;
  return name == "tanh" ? Activation::tanh : Activation::none;
}

void read_activation(PostOp& op, const Fields& fields) {
  op.act = activation_of(fields);
  if (op.act == Activation::none) {
    reject_post_op(
        op.text,
        "use sum, add, mul, linear, relu, prelu, clip, elu, gelu_erf, gelu_tanh, swish:1, logistic, tanh, mish, "
        "soft_relu:1, hardswish:0.166667:0.5 or hardsigmoid:0.166667:0.5");
  }
  if (op.act == Activation::clip) {
    op.act_param = end_of_clip(ends_of(fields)[0], -1);
    op.act_param2 = end_of_clip(ends_of(fields)[1], 1);
  } else if (parameter_count(op.act) == 1) {
    op.act_param = static_cast<float>(fields.number(1, 0));
  }
  if (!std::isfinite(op.act_param.value_or(0)) || !std::isfinite(op.act_param2.value_or(0))) {
    reject_post_op(op.text, "its parameters must be finite in f32");
  }
  if (fields.number(3, 1) != 1) {
    reject_post_op(op.text,
                   "an activation has no factor, which the third number is before oneDNN 3; later versions ignore it, "
                   "so leave it out");
  }
}

PostOp parse_post_op(std::string_view text) {
  PostOp op;
  op.text = text;
  const Fields fields(text);
  const std::string name = fields.name();
  if (name == "sum") {
    read_sum(op, fields);
  } else if (is_among(name, "add mul")) {
    read_binary(op, fields);
  } else if (name == "linear") {
    op.kind = PostOp::Kind::linear;
  } else if (name == "prelu") {
    op.act = Activation::prelu;
    if ((mask_of(fields.word(1, "common")) & ~kChannelMask) != 0) reject_post_op(text, "slopes vary only by channel");
  } else if (name.starts_with("dw")) {
    reject_post_op(text, "a depthwise layer is not fused, so list it as a layer of its own");
  } else {
    read_activation(op, fields);
  }
  return op;
}

/// The steps of the epilogue, in their order.
enum class EpilogueStep { sum, scales, bias, pre_residual, activation, post_residual };

/// Gives each post-op the earliest step that suits it after those already taken.
class EpilogueFiller {
 public:
  EpilogueFiller(ListedProblem& listed, const Descriptor& descriptor)
      : listed_(listed), problem_(listed.problem), descriptor_(descriptor) {
    if (problem_.scales) last_ = EpilogueStep::scales;
    if (problem_.bias) last_ = EpilogueStep::bias;
  }

  void add(const PostOp& op) {
    const int64_t varying = varying_axes();
    if (op.kind == PostOp::Kind::activation) {
      take(EpilogueStep::activation, op);
      problem_.act = op.act;
      problem_.act_param = op.act_param;
      problem_.act_param2 = op.act_param2;
    } else if (op.kind == PostOp::Kind::linear) {
      fold_linear(op);
    } else if (op.kind == PostOp::Kind::add && (op.mask & varying) == varying && !fits_bias(op)) {
      add_residual(op);
    } else if ((op.mask & varying & ~kChannelMask) != 0) {
      reject_post_op(op.text, op.kind == PostOp::Kind::add ? "what is added varies by channel, or on every axis"
                                                           : "a factor varies only by channel");
    } else if (op.kind == PostOp::Kind::add) {
      take(EpilogueStep::bias, op);
      problem_.bias = true;
      problem_.bias_type = op.type.value_or(Type::f32);
    } else {
      take(EpilogueStep::scales, op);
      if (op.type != Type::f32) reject_post_op(op.text, "scales are f32");
      problem_.scales = true;
    }
  }

 private:
  /// A mask may leave out the result's axes of size 1.
  int64_t varying_axes() const {
    const std::vector<int64_t> sizes = sizes_of(problem_, problem_.pass == Pass::bwd_data ? Role::x : Role::y);
    int64_t mask = 0;
    for (size_t axis = 0; axis < sizes.size(); ++axis) mask |= sizes[axis] != 1 ? int64_t{1} << axis : 0;
    return mask;
  }

  /// On one pixel of one image, a bias and a residual look alike.
  bool fits_bias(const PostOp& op) const { return op.mask == kChannelMask && last_ < EpilogueStep::bias; }

  /// The scales and the bias take in its factor and its term.
  void fold_linear(const PostOp& op) {
    if (last_ > EpilogueStep::bias)
      reject_post_op(op.text, "nothing scales or shifts the result after a residual or an activation");
    problem_.scales = problem_.bias = true;
    last_ = EpilogueStep::bias;
  }

  void add_residual(const PostOp& op) {
    if (problem_.residual != Residual::none) reject_post_op(op.text, "the epilogue has only one residual");
    if (op.type.value_or(result_type(problem_)) != result_type(problem_)) {
      reject_post_op(op.text, "a residual has the result's type, ", name_of(result_type(problem_)));
    }
    problem_.residual = last_ < EpilogueStep::activation ? Residual::pre : Residual::post;
    last_ = problem_.residual == Residual::pre ? EpilogueStep::pre_residual : EpilogueStep::post_residual;
    problem_.residual_strides = op.strides;
    check_tag("a post-op's tag", op.tag);
    if (const auto order = order_of_tag(op.tag, descriptor_, Role::residual)) listed_.orders[Role::residual] = *order;
  }

  void take(EpilogueStep step, const PostOp& op) {
    constexpr std::array kNames = {"", "scales", "a bias", "a residual", "an activation", "a residual"};
    if (step <= last_) {
      reject_post_op(op.text, "it puts ", kNames.at(static_cast<size_t>(step)), " after ",
                     kNames.at(static_cast<size_t>(last_)),
                     ", and the epilogue is scales, a bias, and one activation with a residual before or after it");
    }
    last_ = step;
  }

  ListedProblem& listed_;
  Problem& problem_;
  const Descriptor& descriptor_;
  EpilogueStep last_ = EpilogueStep::sum;
};

}  // namespace

std::vector<PostOp> parse_post_ops(std::string_view text) {
  std::string joined = replace_all(text, ";", "+");
  for (char digit = '0'; digit <= '9'; ++digit)
    joined = replace_all(joined, concat("e+", digit), concat('e', digit));  // as in 1e+06
  std::vector<PostOp> post_ops;
  for (const std::string_view piece : split(joined, '+')) {
    if (!piece.empty()) post_ops.push_back(parse_post_op(piece));
  }
  return post_ops;
}

void apply_post_ops(ListedProblem& listed, const std::vector<PostOp>& post_ops, const Descriptor& descriptor) {
  EpilogueFiller epilogue(listed, descriptor);
  for (const PostOp& op : post_ops) epilogue.add(op);
}

}  // namespace clconv::core
