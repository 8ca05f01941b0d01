// An application in small: its own context, queue and buffers, and clconv through the public API.
#pragma once

#include <doctest/doctest.h>

#include <array>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "base/opencl.hpp"
#include "clconv/clconv.hpp"
#include "reference/expectation.hpp"
#include "runtime/files.hpp"
#include "support/device.hpp"

namespace clconv::app {

inline bool has(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

inline std::string contents_of(const std::string& path) { return core::read_file(path).value_or(""); }

/// The message of the error that `action` throws, if that has `status`; otherwise it fails the test.
std::string refusal(Status status, const std::function<void()>& action);

/// Keeps an engine's log.
class Journal {
 public:
  Log log();
  std::string warnings() const;
  std::string infos() const;

 private:
  mutable std::mutex mutex_;
  std::string warnings_, infos_;
};

/// Off the disk unless `cache_dir` is given, whatever the environment says.
EngineOptions options_with(const std::string& cache_dir = "", Journal* journal = nullptr);

struct Rig {
  Rig();

  Engine engine(const EngineOptions& options = options_with()) const { return {context.get(), device, options}; }

  cl_device_id device;
  core::ClContext context;
  core::ClQueue queue;
};

enum class Packing {
  separate,     // a buffer of exactly the reported size for each tensor
  one_buffer,   // one after another, at odd multiples of the problem's align
  sub_buffers,  // of one buffer
};

/// A plan's tensors and workspace on the device. The operands are small integers, and the rest is NaN.
class Job {
 public:
  Job(cl_context context, cl_command_queue queue, const Plan& plan, Packing packing = Packing::separate,
      core::CheckOptions options = {});

  Event enqueue(cl_command_queue queue, List<cl_event> wait_list = {}) const;
  void submit(cl_command_queue queue) const;

  /// Enqueues the upload of a tensor's first contents, or of NaN.
  core::ClEvent upload(cl_command_queue queue, Role role, List<cl_event> wait_list = {}) const;
  void spoil(cl_command_queue queue, Role role) const;

  /// Reads what was written, waiting for nothing but `wait_list` and the queue's order. Says what is wrong, or "".
  std::string fault(cl_command_queue queue, List<cl_event> wait_list = {}) const;

  /// Submits, then finds fault.
  std::string run(cl_command_queue queue) const;

  Tensors tensors;
  cl_mem workspace = nullptr;
  EnqueueOptions blend;

 private:
  struct Part {
    std::vector<char> contents;
    cl_mem buffer = nullptr;
    size_t byte = 0;
  };

  void allocate(cl_context context, cl_command_queue queue, Packing packing);

  Plan plan_;
  core::Problem problem_;
  core::Expectation expectation_;
  std::array<Part, core::kRoleNames.size()> parts_;
  std::vector<core::ClBuffer> buffers_;
};

/// Makes a job for the plan and runs it. Says what is wrong, or "".
std::string fault_of(const Rig& rig, const Plan& plan, Packing packing = Packing::separate);

/// Runs `work` with each index below `count`, each on its own thread, and joins what they return or throw.
std::string on_threads(size_t count, const std::function<std::string(size_t)>& work);

// Few kernels serve most tests, since each takes a while to compile.
inline constexpr const char* kLayer = "n=2 c=3 k=4 in=6x5 filter=3x3 pad=1";
inline constexpr const char* kPlainKernel = "direct/general";

/// `words` apply on top of kLayer.
Problem layer(const std::string& words = "");
Plan plain_plan(const Engine& engine, const std::string& words = "");

}  // namespace clconv::app
