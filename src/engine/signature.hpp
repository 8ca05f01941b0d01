// What a plan asks of the buffers of each call.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "clconv/clconv.h"
#include "engine/region.hpp"
#include "problem/problem.hpp"
#include "runtime/launcher.hpp"

namespace clconv::core {

/// Where a prepared filter lies.
struct PreparedPlace {
  cl_mem buffer = nullptr;
  size_t offset = 0;  // in bytes
};

struct CallArguments {
  std::span<const clconv_tensor> tensors;
  cl_mem workspace = nullptr;
  size_t workspace_offset = 0;  // in bytes
  float alpha = 1, beta = 0;
  PreparedPlace prepared_w{};
};

/// The memory that a tensor covers, past any sub-buffer.
struct Extent {
  cl_mem allocation = nullptr;  // null if it has none
  int64_t byte = 0;
  const Region* region = nullptr;  // the signature's
  bool written = false;

  bool overlaps(const Extent& other) const {
    return allocation != nullptr && allocation == other.allocation &&
           overlap(*region, *other.region, other.byte - byte);
  }
};

struct BoundCall {
  Bindings bindings;
  std::array<Extent, kRoleNames.size()> extents{};

  const Extent& extent(Role role) const { return extents[static_cast<size_t>(role)]; }
  bool writes_to(const Extent& other) const {
    return std::ranges::any_of(extents, [&](const Extent& own) { return own.written && own.overlaps(other); });
  }
};

class Signature {
 public:
  /// For a call with no tensors.
  Signature(int64_t workspace_bytes, cl_context context, const DeviceInfo& device);
  Signature(const Problem& problem, int64_t workspace_bytes, cl_context context, const DeviceInfo& device);

  /// That of the work which reads w, and writes so many bytes of prepared_w.
  Signature preparing(int64_t bytes) const;

  /// That of the calls after it. They bring prepared_w, which is bound as their w.
  Signature prepared(int64_t bytes) const;

  /// Throws Status::invalid_argument unless the kernels are safe to launch with these. Allocates nothing otherwise.
  BoundCall bind(const CallArguments& call) const;

  void check_blend(float alpha, float beta) const;
  bool needs_tensors() const;

 private:
  struct Need {
    bool used = false, written = false;
    int64_t unit_bytes = 1;  // that its offset is counted in
    int64_t bytes = 0;
    int64_t align = 1;
    Region region;
  };
  using Extents = decltype(BoundCall::extents);

  static Need plain_bytes(int64_t bytes, bool written);
  Need& need(Role role) { return needs_[static_cast<size_t>(role)]; }
  const Need& need(Role role) const { return needs_[static_cast<size_t>(role)]; }
  bool reads_prepared_w() const { return need(Role::prepared_w).used && !need(Role::prepared_w).written; }
  void check_roles(std::span<const clconv_tensor> tensors) const;
  Extent locate(Role role, cl_mem buffer, size_t offset) const;
  void check_overlaps(const Extents& extents) const;

  std::array<Need, kRoleNames.size()> needs_;
  Role result_ = Role::y;
  bool blends_ = true;
  cl_context context_;
  bool uses_host_memory_;  // the device works in the very memory of a CL_MEM_USE_HOST_PTR buffer
};

/// A C caller may have put any number there.
size_t role_number(const clconv_tensor& tensor);

}  // namespace clconv::core
