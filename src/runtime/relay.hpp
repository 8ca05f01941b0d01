// Makes several commands act as one on any queue: each starts when the one before has ended.
#pragma once

#include "runtime/bindings.hpp"
#include "runtime/compiler.hpp"

namespace clconv::core {

class Relay {
 public:
  /// Throws unless the queue is one of the site's.
  Relay(const Site& site, const Submission& whole);

  /// For the next command, which must be enqueued before this is called again.
  Submission next(bool is_last);

  /// Hands the caller the event that covers all.
  void finish();

 private:
  Submission whole_;
  bool in_order_;
  bool has_started_ = false, has_ended_ = false;
  ClEvent previous_, latest_;
};

}  // namespace clconv::core
