// Completes the words of `clconv run` from the shapes of its files.
#pragma once

#include <string_view>

#include "cli/tensor_file.hpp"
#include "problem/problem.hpp"

namespace clconv::cli {

/// The two files that a pass multiplies. The third pointer, the result's, is null.
struct Operands {
  const TensorFile* x = nullptr;
  const TensorFile* w = nullptr;
  const TensorFile* y = nullptr;
};

/// The problem that `words` describe, with the type and the sizes that they leave out taken from the files.
/// Throws where several sizes would fit. It is still to be validated, and compared with the files.
core::Problem infer_problem(std::string_view words, const Operands& files);

}  // namespace clconv::cli
