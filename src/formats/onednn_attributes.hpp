// The attributes of a oneDNN primitive, which benchdnn's options and the verbose log spell alike.
#pragma once

#include <string_view>
#include <vector>

#include "formats/onednn_post_ops.hpp"

namespace clconv::core {

struct Attributes {
  /// Takes a name such as "attr-post-ops" and its value, in lowercase and without quotes. No value is the default.
  void set(std::string_view name, std::string_view value);

  /// Takes several, as "attr-fpmath:tf32 attr-post-ops:sum", or in the older "oscale:2;post_ops:'sum;relu;';".
  void set_all(std::string_view text);

  bool scales = false;
  bool scales_result = false;  // after the post-ops
  bool x_zero = false, y_zero = false;
  FilterZero w_zero = FilterZero::none;
  bool allows_tf32 = false;
  std::vector<PostOp> post_ops;
};

}  // namespace clconv::core
