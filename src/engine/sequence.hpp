// Calls that are planned together, and enqueued as one.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/shelves.hpp"
#include "engine/timetable.hpp"

namespace clconv::core {

/// It never changes, so many threads may use it. The engine that made it must outlive it.
class Sequence {
 public:
  Sequence(Engine& engine, std::vector<RecordedCall> calls, const std::string& from_dump = {});

  /// With the same timetable.
  Sequence rebound(std::span<const clconv_rebinding> changes) const;

  /// Enqueues the preparation of all constant filters, and returns the sequence that reads them.
  Sequence prepared(PreparedPlace place, const Submission& submission) const;
  int64_t prepared_w_bytes() const;

  const Timetable& timetable() const { return *timetable_; }
  const std::vector<RecordedCall>& calls() const { return calls_; }
  int64_t workspace_bytes() const { return shelves_.workspace_bytes(); }

  // These depend on the tensors. Until all calls have theirs, no copy is reused.
  size_t reused_copies(size_t step) const { return copies_[step].reused(); }
  size_t launches(size_t step) const;
  size_t launches_before(size_t step) const;

  /// Checks everything before it launches anything. Allocates nothing.
  void enqueue(cl_mem workspace, size_t workspace_offset, const Submission& submission) const;

 private:
  struct Table {
    std::vector<uint32_t> words;
    ClBuffer buffer;
  };

  /// A chain's arguments.
  struct BoundChain {
    std::shared_ptr<const Table> table;
    std::vector<cl_mem> listed;
  };

  /// Keeps the table of `earlier` if that is the same.
  BoundChain bind(const Chain& chain, size_t first_call, const BoundChain& earlier) const;
  void bind_steps();
  void check_constant_filters() const;
  BoundBuffer check_workspace(cl_mem workspace, size_t offset) const;

  Site site_;
  std::vector<RecordedCall> calls_;
  std::shared_ptr<const Timetable> timetable_;
  Shelves shelves_;
  Signature workspace_signature_;
  std::vector<BoundChain> chains_;  // one for each step, once all calls have their tensors
  std::vector<CopyUses> copies_;    // likewise
  bool is_prepared_ = false;
};

}  // namespace clconv::core
