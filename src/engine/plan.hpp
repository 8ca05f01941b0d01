// A problem with its kernels chosen and compiled.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/preparation.hpp"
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

/// Equal for requests that the same solution serves, unless they are for a dump.
std::string key_of(const Problem& problem, const PlanOptions& options);

struct Solution;

/// Where a quick start leaves the fast solution that takes over from a general one.
class Succession {
 public:
  /// Once at most.
  void appoint(std::shared_ptr<const Solution> successor) {
    owner_ = std::move(successor);
    successor_ = owner_.get();
  }

  const Solution* successor() const { return successor_; }

 private:
  std::shared_ptr<const Solution> owner_;
  std::atomic<const Solution*> successor_ = nullptr;
};

/// The costly part of a plan, which all plans for one problem and the same options share.
struct Solution {
  Choice choice;
  Recipe recipe;
  std::vector<SharedProgram> programs;  // the recipe's
  Signature signature;                  // of a call that brings w
  std::shared_ptr<const Dump> dump{};   // that it was loaded from, if any
  ClBuffer shifts{};
  std::unique_ptr<Launcher> launcher{};      // none on a named target
  std::unique_ptr<Launcher> preparer{};      // if launches of the recipe prepare
  KernelLimits limits{};                     // that the recipe was sized for
  std::shared_ptr<Succession> succession{};  // if it stands in. Its workspace then has room for the successor's
};

inline std::shared_ptr<const Solution> share(Solution solution) {
  return std::make_shared<const Solution>(std::move(solution));
}

struct PreparedFilter {
  ClBuffer buffer;
  size_t offset = 0;  // in bytes
  int64_t bytes = 0;
};

/// The engine that made it must outlive it.
struct Plan {
  Problem problem;
  PlanOptions options;
  std::shared_ptr<const Solution> solution;
  std::shared_ptr<const PreparedFilter> filter{};

  /// The one that runs now. It lives as long as the plan.
  const Solution& active() const;

  const std::string& kernel() const { return active().choice.kernel; }
  int64_t workspace_bytes() const { return solution->recipe.workspace_bytes; }

  /// Each part counts. A sequence may spare it some `copies`.
  size_t launches(const CopyUses& copies = {}) const;

  /// A quick start does not change it.
  Preparation preparation() const;

  /// Enqueues the preparation, and returns the plan that reads its result.
  Plan prepared(cl_mem w, size_t w_offset, PreparedPlace place, const Submission& submission) const;

  /// Checks everything before it launches anything.
  void enqueue(CallArguments call, const Submission& submission) const;

  /// As a part of more work, with buffers that have been checked.
  void enqueue(Bindings bindings, Relay& relay, bool is_last) const;
};

}  // namespace clconv::core
