// Makes plans ahead of their use, since compiling takes far longer than running.
#pragma once

#include <atomic>
#include <cstddef>
#include <future>
#include <span>
#include <vector>

#include "cli/cases.hpp"

namespace clconv::cli {

class PlanPool {
 public:
  /// Starts on the attempts in their order. 0 jobs means one for each core.
  PlanPool(const Engine& engine, std::span<const Attempt> attempts, size_t jobs);
  ~PlanPool();
  PlanPool(const PlanPool&) = delete;
  PlanPool& operator=(const PlanPool&) = delete;

  /// Waits for one plan, and throws if it could not be made. Each can be taken once.
  Plan take(size_t index) { return plans_.at(index).get(); }

  /// Waits until nothing is being compiled any more.
  void finish(Console& console);

 private:
  std::vector<std::packaged_task<Plan()>> tasks_;
  std::vector<std::future<Plan>> plans_;
  std::atomic<size_t> next_ = 0;
  std::vector<std::future<void>> workers_;  // last, since their destructors wait for threads that use the rest
};

}  // namespace clconv::cli
