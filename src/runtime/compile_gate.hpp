// A compilation cannot be stopped. So work that must end soon when asked, or must not compile at all, passes a gate
// before each one.
#pragma once

#include <atomic>

namespace clconv::core {

/// What pass() throws. It is no Error, so that nothing takes it for a kernel's fault.
struct GateClosed {};

/// Applies to this thread while it lives.
class CompileGate {
 public:
  explicit CompileGate(const std::atomic<bool>& is_closed) : is_closed_(is_closed) { current_ = this; }
  ~CompileGate() { current_ = nullptr; }
  CompileGate(const CompileGate&) = delete;
  CompileGate& operator=(const CompileGate&) = delete;

  /// The thread must then keep its work to itself.
  static bool applies() { return current_ != nullptr; }

  static void pass() {
    if (applies() && current_->is_closed_) throw GateClosed{};  // NOLINT(bugprone-std-exception-baseclass)
  }

 private:
  static inline thread_local const CompileGate* current_ = nullptr;
  const std::atomic<bool>& is_closed_;
};

}  // namespace clconv::core
