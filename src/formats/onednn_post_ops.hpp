// oneDNN's post-ops, such as "sum+eltwise_relu", as steps of the epilogue.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/listed_problem.hpp"
#include "formats/onednn_descriptor.hpp"

namespace clconv::core {

struct PostOp {
  enum class Kind { activation, linear, add, multiply };

  std::string text;
  Kind kind = Kind::activation;
  Activation act = Activation::none;
  std::optional<float> act_param, act_param2;

  // The tensor that is added or multiplied by. These defaults describe a `sum`.
  std::optional<Type> type;  // or else the result's
  int64_t mask = -1;         // a bit for each axis that it varies on
  std::string tag = "any";
  std::vector<int64_t> strides;
};

/// Reads lowercase text without quotes, joined by + or by the older semicolon. Refuses what no epilogue has.
std::vector<PostOp> parse_post_ops(std::string_view text);

/// For a problem that has its types, bias and scales. Refuses an order other than the epilogue's.
void apply_post_ops(ListedProblem& listed, const std::vector<PostOp>& post_ops, const Descriptor& descriptor);

}  // namespace clconv::core
