// What a plan asks of the buffers of each call.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "clconv/clconv.h"
#include "engine/region.hpp"
#include "problem/problem.hpp"
#include "runtime/launcher.hpp"

namespace clconv::core {

struct CallArguments {
  std::span<const clconv_tensor> tensors;
  cl_mem workspace = nullptr;
  size_t workspace_offset = 0;  // in bytes
  float alpha = 1, beta = 0;
};

class Signature {
 public:
  Signature(const Problem& problem, int64_t workspace_bytes, cl_context context, const DeviceInfo& device);

  /// Throws Status::invalid_argument unless the kernels are safe to launch with these. Allocates nothing otherwise.
  Bindings bind(const CallArguments& call) const;

 private:
  struct Need {
    bool used = false, written = false;
    int64_t unit_bytes = 1;  // that its offset is counted in
    int64_t bytes = 0;
    int64_t align = 1;
    Region region;
  };

  /// Where a tensor starts, past any sub-buffer.
  struct Place {
    cl_mem allocation = nullptr;
    int64_t byte = 0;
  };
  using Places = std::array<Place, kRoleNames.size()>;

  const Need& need(Role role) const { return needs_[static_cast<size_t>(role)]; }
  void check_roles(std::span<const clconv_tensor> tensors) const;
  Place locate(Role role, cl_mem buffer, size_t offset) const;
  void check_overlaps(const Places& places) const;

  std::array<Need, kRoleNames.size()> needs_;
  Role result_;
  bool blends_;
  cl_context context_;
  bool uses_host_memory_;  // the device works in the very memory of a CL_MEM_USE_HOST_PTR buffer
};

}  // namespace clconv::core
