// A problem with its kernels chosen and compiled.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/signature.hpp"
#include "problem/problem.hpp"
#include "runtime/launcher.hpp"
#include "select/ranking.hpp"

namespace clconv::core {

class Dump;

struct PlanOptions {
  std::string kernel{};           // a forced id, or its beginning
  std::vector<int32_t> shifts{};  // empty for the default
  std::string from_dump{};
};

/// The costly part of a plan, which all plans for one problem and the same options share.
struct Solution {
  Choice choice;
  Recipe recipe;
  std::vector<SharedProgram> programs;  // the recipe's
  Signature signature;
  std::shared_ptr<const Dump> dump{};  // that it was loaded from, if any
  ClBuffer shifts{};
  std::unique_ptr<Launcher> launcher{};  // none on a named target
};

/// The engine that made it must outlive it.
struct Plan {
  Problem problem;
  PlanOptions options;
  std::shared_ptr<const Solution> solution;

  const std::string& kernel() const { return solution->choice.kernel; }
  int64_t workspace_bytes() const { return solution->recipe.workspace_bytes; }
  size_t launches() const;

  /// Checks everything before it launches anything.
  void enqueue(const CallArguments& call, const Submission& submission) const;

  /// As a part of more work, with buffers that have been checked.
  void enqueue(Bindings bindings, Relay& relay) const;
};

}  // namespace clconv::core
