// A thread that does an engine's jobs one after another, for a quick start.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace clconv::core {

class Background {
 public:
  /// No job begins while one lives, so that the caller's own compilations do not queue up behind it.
  class Pause {
   public:
    explicit Pause(Background& background) : background_(background) { background_.add_pauses(1); }
    ~Pause() { background_.add_pauses(-1); }
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;

   private:
    Background& background_;
  };

  Background() = default;

  /// Drops the jobs that are left, and ends the running one at its next CompileGate.
  ~Background();
  Background(const Background&) = delete;
  Background& operator=(const Background&) = delete;

  /// The job may throw only GateClosed. The first one starts the thread.
  void add(std::function<void()> job);

  bool is_idle() const;
  void wait_until_idle() const;

 private:
  void add_pauses(int count);
  void work();

  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  std::deque<std::function<void()>> jobs_;
  bool is_working_ = false;
  int pauses_ = 0;
  std::atomic<bool> is_closed_ = false;
  std::thread thread_;
};

}  // namespace clconv::core
