// What differs from one call of a recipe to the next.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "base/element.hpp"
#include "base/opencl.hpp"

namespace clconv::core {

struct BoundBuffer {
  cl_mem buffer = nullptr;
  int64_t offset_bytes = 0;
};

/// What a sequence does with an OperandCopy. By default it is made where its recipe has it.
struct CopyUse {
  int64_t moved_by = 0;    // in bytes, within the workspace
  bool is_reused = false;  // an earlier call has made it there
};

struct CopyUses {
  std::array<CopyUse, static_cast<size_t>(Role::y) + 1> by_role{};

  CopyUse& operator[](Role role) { return by_role.at(static_cast<size_t>(role)); }
  const CopyUse& operator[](Role role) const { return by_role.at(static_cast<size_t>(role)); }
  size_t reused() const { return static_cast<size_t>(std::ranges::count(by_role, true, &CopyUse::is_reused)); }
};

struct Bindings {
  std::array<BoundBuffer, kRoleNames.size()> buffers{};
  float alpha = 1, beta = 0;
  std::span<const cl_mem> listed{};  // for ListedBuffers
  CopyUses copies{};

  BoundBuffer& operator[](Role role) { return buffers[static_cast<size_t>(role)]; }
  const BoundBuffer& operator[](Role role) const { return buffers[static_cast<size_t>(role)]; }
};

/// Where work goes, and how it is ordered with other work.
struct Submission {
  cl_command_queue queue = nullptr;
  std::span<const cl_event> wait_list{};
  cl_event* event = nullptr;  // receives one that covers all the work, unless null

  // The wait list as OpenCL takes it.
  cl_uint wait_count() const { return static_cast<cl_uint>(wait_list.size()); }
  const cl_event* wait_events() const { return wait_list.empty() ? nullptr : wait_list.data(); }
};

}  // namespace clconv::core
