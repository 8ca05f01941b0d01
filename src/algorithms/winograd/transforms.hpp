// The launches that take patches to their points and back.
#pragma once

#include "algorithms/common/conv_kernel.hpp"
#include "algorithms/common/output.hpp"
#include "algorithms/winograd/tiling.hpp"

namespace clconv::core {

/// A tensor's transform in the workspace. Its channels run over slices, points and the tensor's own channels, so that a
/// grouped 1x1 convolution multiplies each point of each slice by itself.
struct Points {
  Patches patches;
  int64_t slices = 1;
  bool channels_are_fastest = false;
  Tensor tensor;  // of an image: 1, channels, depth, 1, a slice's tiles; of a filter: channels, C, depth, 1, 1
  int lanes = 1;  // patches with neighbouring points, which a GPU's work-item takes at once
};

/// With its place in the workspace still to be set. `slice_tiles` does not apply to a filter.
Points points_of(const Patches& patches, int64_t slices, int64_t slice_tiles, bool channels_are_fastest, int lanes = 1);

/// The tiles of a tensor, from `first_tile` on, that `points` has room for.
struct Chunk {
  Tensor tensor;
  Points points;
  int64_t first_tile = 0;
  bool is_done = false;  // an earlier launch has left these points
};

/// Sets the parameters of winograd/lines.cl.
void describe_lines(const Patches& patches, int group_patches, int lanes, KernelBuilder& kernel);

/// Together these set the parameters of one instance of winograd/patches.cl. The first must be compiled in.
void describe_matrices(std::string_view instance, const Patches& patches, KernelBuilder& kernel);
void describe_places(std::string_view instance, const Chunk& chunk, KernelBuilder& kernel);

/// One launch for both operands. A prologue is the left one's.
void append_to_points(const Conv& conv, const DeviceInfo& device, const Chunk& left, const Chunk& right,
                      Recipe& recipe);

/// Adds up the slices of a filter's points.
void append_from_points(const Conv& conv, const DeviceInfo& device, const Points& points, int64_t first_tile,
                        const Output& output, Recipe& recipe);

/// What a launch takes between a tensor of `type` and its points, in either direction, besides the cost of any launch.
Estimate transform_estimate(const Points& points, Type type, const DeviceInfo& device);

}  // namespace clconv::core
