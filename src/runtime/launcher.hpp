// A recipe's launches as kernel objects, ready to enqueue.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "base/error.hpp"
#include "base/opencl.hpp"
#include "device/kernel_limits.hpp"
#include "recipe/recipe.hpp"
#include "runtime/bindings.hpp"
#include "runtime/clblast.hpp"
#include "runtime/program_cache.hpp"
#include "runtime/relay.hpp"

namespace clconv::core {

/// A kernel was built, but its launch asks for more than the driver allows that kernel.
class Misfit : public Error {
 public:
  Misfit(const KernelLimits& shown, const std::string& message) : Error(Status::build_failed, message), shown_(shown) {}
  const KernelLimits& shown() const { return shown_; }

 private:
  KernelLimits shown_;
};

int allowed_group_size(cl_kernel kernel, cl_device_id device);
int64_t counted_local_bytes(cl_kernel kernel, cl_device_id device);

class Launcher {
 public:
  /// `programs` are the recipe's, built. Throws Status::build_failed, which may be a Misfit, if a kernel cannot be
  /// launched on the device. It takes either the launches that prepare, or the others.
  Launcher(const Site& site, const DeviceInfo& device, const Recipe& recipe, std::span<const SharedProgram> programs,
           bool prepares = false);

  /// Allocates nothing, and may be called from many threads. `is_last` of all that the relay orders.
  void enqueue(const Bindings& bindings, Relay& relay, bool is_last) const;

  const Site& site() const { return site_; }

 private:
  // Each remembers the value that the kernel object holds.
  struct BufferParameter {
    cl_uint index;
    BufferArgument argument;
    std::optional<Role> copy_of;  // if it points into an OperandCopy
    std::optional<cl_long> offset{};
  };
  struct BlendParameter {
    cl_uint index;
    Blend blend;
    std::optional<uint32_t> bits{};
  };
  struct PartParameter {
    cl_uint index;
    std::vector<int64_t> sizes;
    size_t first_group_at;
  };

  struct KernelStep {
    KernelStep(const Launch& launch, cl_program program, std::span<const OperandCopy> copies);
    void bind(const Bindings& bindings);
    void enqueue(Relay& relay, bool is_last);
    void enqueue_groups(size_t count, const Submission& submission) const;

    std::string name;
    ClKernel kernel;
    size_t groups, part_groups, group_size;
    std::optional<PartParameter> part;
    std::vector<BufferParameter> buffers;
    std::vector<BlendParameter> blends;
    std::optional<cl_uint> ticket;
    cl_uint first_listed = 0;
    size_t listed = 0;  // buffers that are not null
  };

  Site site_;
  mutable std::mutex mutex_;  // a kernel object holds its arguments from setting them until its launch
  mutable std::vector<std::variant<KernelStep, Gemm>> steps_;
  mutable std::map<Role, KernelStep> lone_copies_;  // which stand for the first step where a copy is reused
  std::optional<Clblast> clblast_;
};

}  // namespace clconv::core
