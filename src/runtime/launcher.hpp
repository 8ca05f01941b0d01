// A recipe's launches as kernel objects, ready to enqueue.
#pragma once

#include <array>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "base/opencl.hpp"
#include "recipe/recipe.hpp"
#include "runtime/program_cache.hpp"

namespace clconv::core {

struct BoundBuffer {
  cl_mem buffer = nullptr;
  int64_t offset_bytes = 0;
};

/// What differs from one call to the next.
struct Bindings {
  std::array<BoundBuffer, kRoleNames.size()> buffers{};
  float alpha = 1, beta = 0;

  BoundBuffer& operator[](Role role) { return buffers[static_cast<size_t>(role)]; }
  const BoundBuffer& operator[](Role role) const { return buffers[static_cast<size_t>(role)]; }
};

/// Where a call's work goes, and how it is ordered with other work.
struct Submission {
  cl_command_queue queue = nullptr;
  std::span<const cl_event> wait_list{};
  cl_event* event = nullptr;  // receives one that covers all the work, unless null
};

class Launcher {
 public:
  /// `programs` are the recipe's, built. Throws Status::build_failed if a kernel cannot be launched on the device.
  Launcher(const Site& site, const DeviceInfo& device, const Recipe& recipe, std::span<const SharedProgram> programs);

  /// Allocates nothing, and may be called from many threads.
  void enqueue(const Bindings& bindings, const Submission& submission) const;

 private:
  // Each remembers the value that the kernel object holds.
  struct BufferParameter {
    cl_uint index;
    BufferArgument argument;
    std::optional<cl_long> offset{};
  };
  struct BlendParameter {
    cl_uint index;
    Blend blend;
    std::optional<uint32_t> bits{};
  };

  struct Step {
    Step(const Launch& launch, cl_program program);
    void bind(const Bindings& bindings);
    void enqueue(const Submission& submission) const;

    ClKernel kernel;
    size_t items, group_size;
    std::vector<BufferParameter> buffers;
    std::vector<BlendParameter> blends;
  };

  /// Checks that the queue is ours, and says whether it keeps commands in order.
  bool runs_in_order(cl_command_queue queue) const;

  Site site_;
  mutable std::mutex mutex_;  // a kernel object holds its arguments from setting them until its launch
  mutable std::vector<Step> steps_;
};

}  // namespace clconv::core
