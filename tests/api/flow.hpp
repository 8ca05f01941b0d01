// Calls that feed each other through one arena of floats. All values are small integers, so a sequence must leave the
// very bits that its calls do one by one.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "api/rig.hpp"

namespace clconv::app {

struct FlowCall {
  std::string words;
  std::map<Role, size_t> offsets;  // in the arena
  float alpha = 1, beta = 0;
};
using Flow = std::vector<FlowCall>;

/// A flow names places by these, which are far enough apart for any of its tensors and for a sub-buffer.
constexpr size_t slot(size_t index) { return index * 4096; }

/// Layers that take turns on two slots, so that each also overwrites what the one before has read.
Flow network_flow();

/// Calls that meet through offsets and views, and that write the filters, the bias and the scales of later ones.
Flow entangled_flow();

/// All three passes, an update of the filters in place, and a forward pass on the new ones.
Flow training_flow();

/// It starts afresh each time, and adds its result to slot 3.
Flow tallying_flow();

class Arena {
 public:
  explicit Arena(const Rig& rig);

  /// With Packing::sub_buffers, every second tensor goes through a sub-buffer that starts at its slot.
  Tensors tensors(const FlowCall& call, Packing packing = Packing::one_buffer);
  Recording record(const Engine& engine, const Flow& flow, const std::string& kernel,
                   Packing packing = Packing::one_buffer);
  std::vector<Rebinding> rebindings(const Flow& flow);

  /// Runs each call as a plan of its own, and waits for it.
  void run_one_by_one(const Engine& engine, const Flow& flow);

  void reset();
  std::vector<float> read() const;
  cl_mem buffer() const { return buffer_.get(); }

 private:
  cl_command_queue queue_;
  cl_context context_;
  core::ClBuffer buffer_;
  std::vector<core::ClBuffer> sub_buffers_;
};

/// Full of NaN.
core::ClBuffer workspace_for(const Rig& rig, const Sequence& sequence);

/// What a fresh arena holds after the calls have run one by one.
std::vector<float> outcome_of(const Rig& rig, const Engine& engine, const Flow& flow);

/// The checks that sequences must pass with and without chains. `kernel` is forced on every call.
void check_flow(const Rig& rig, const Engine& engine, const std::string& kernel, const Flow& flow);
void check_flows(const Rig& rig, const Engine& engine, const std::string& kernel);
void check_overlapping_runs(const Rig& rig, const Engine& engine, const std::string& kernel);
void check_many_runs(const Rig& rig, const Engine& engine, const std::string& kernel);

/// Few programs serve all layers with it.
inline constexpr const char* kAnySizeKernel = "direct/general-any";

/// It copies planar operands to the workspace, on any device.
inline constexpr const char* kRepackingKernel = "repack/channels+igemm/fma-32x32x8-w4x4-s2";

}  // namespace clconv::app
