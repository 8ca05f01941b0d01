#include "engine/background.hpp"

#include <utility>

#include "runtime/compile_gate.hpp"

namespace clconv::core {

Background::~Background() {
  {
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
  }
  changed_.notify_all();
  if (thread_.joinable()) thread_.join();
}

void Background::add(std::function<void()> job) {
  const std::scoped_lock lock(mutex_);
  if (!thread_.joinable()) thread_ = std::thread([this] { work(); });
  jobs_.push_back(std::move(job));
  changed_.notify_all();
}

void Background::add_pauses(int count) {
  const std::scoped_lock lock(mutex_);
  pauses_ += count;
  changed_.notify_all();
}

bool Background::is_idle() const {
  const std::scoped_lock lock(mutex_);
  return jobs_.empty() && !is_working_;
}

void Background::wait_until_idle() const {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return jobs_.empty() && !is_working_; });
}

void Background::work() {
  const CompileGate gate(is_closed_);
  std::unique_lock lock(mutex_);
  for (;;) {
    changed_.wait(lock, [this] { return is_closed_ || (!jobs_.empty() && pauses_ == 0); });
    if (is_closed_) return;
    std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    is_working_ = true;
    lock.unlock();
    try {
      std::exchange(job, {})();
    } catch (const GateClosed&) {
      return;
    }
    lock.lock();
    is_working_ = false;
    changed_.notify_all();
  }
}

}  // namespace clconv::core
