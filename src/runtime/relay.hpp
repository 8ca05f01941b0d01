// Makes several commands act as one on any queue: each starts when the one before has ended.
#pragma once

#include "runtime/bindings.hpp"
#include "runtime/compiler.hpp"

namespace clconv::core {

class Relay {
 public:
  /// Throws unless the queue is one of the site's. `commands` is how often next() will be called.
  Relay(const Site& site, const Submission& whole, size_t commands);

  /// For the next command, which must be enqueued before this is called again.
  Submission next();

  /// Hands the caller the event that covers all.
  void finish();

 private:
  Submission whole_;
  bool in_order_;
  size_t commands_, started_ = 0;
  ClEvent previous_, latest_;
};

}  // namespace clconv::core
