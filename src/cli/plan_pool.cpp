#include "cli/plan_pool.hpp"

#include <algorithm>
#include <thread>
#include <utility>

#include "base/text.hpp"

namespace clconv::cli {

PlanPool::PlanPool(const Engine& engine, std::span<const Attempt> attempts, size_t jobs) {
  for (const Attempt& attempt : attempts) {
    const auto make = [engine, &attempt] { return Plan(engine, attempt.on->problem, attempt.plan_options); };
    // One job is the caller's own thread, which a simulator that is not thread-safe needs.
    plans_.push_back(jobs == 1 ? std::async(std::launch::deferred, make) : tasks_.emplace_back(make).get_future());
  }
  if (jobs == 0) jobs = std::max(std::thread::hardware_concurrency(), 1U);
  while (workers_.size() < std::min(jobs, tasks_.size())) {
    workers_.push_back(std::async(std::launch::async, [this] {
      for (size_t index = next_++; index < tasks_.size(); index = next_++) std::exchange(tasks_[index], {})();
    }));
  }
}

PlanPool::~PlanPool() { next_ = tasks_.size(); }

void PlanPool::finish(Console& console) {
  for (size_t index = 0; index < plans_.size(); ++index) {
    console.progress(core::concat("compiling ", index + 1, " of ", plans_.size()));
    plans_[index].wait();
  }
}

}  // namespace clconv::cli
