// Room after the steps' own workspace, where the copy that one call makes of x, w or y is kept for its neighbours.
#pragma once

#include <span>
#include <vector>

#include "engine/timetable.hpp"

namespace clconv::core {

/// One for each of the three roles, which holds one copy at a time. No buffer enters into their sizes.
class Shelves {
 public:
  /// Leaves out one that would take the workspace past a call's limit, or the device's.
  Shelves(const Timetable& timetable, std::span<const RecordedCall> calls, const DeviceInfo& device);

  /// The steps' own, and the shelves.
  int64_t workspace_bytes() const { return workspace_bytes_; }

  /// What each step does with its copies. All calls must have their tensors.
  std::vector<CopyUses> share(const Timetable& timetable, std::span<const RecordedCall> calls) const;

 private:
  struct Shelf {
    Role role;
    int64_t offset;
  };

  std::vector<Shelf> shelves_;
  int64_t workspace_bytes_;
};

}  // namespace clconv::core
