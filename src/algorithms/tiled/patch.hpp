// A patch is a block of x or y in local memory, as cl_kernels/tiled/stage.cl puts it there.
#pragma once

#include <string>
#include <string_view>

#include "algorithms/common/kernel_builder.hpp"

namespace clconv::core {

struct Patch {
  int64_t channels = 1, images = 1, rows = 1, width = 1;
  int64_t read_unit = 1;  // neighbouring elements of a row that are copied at once
  int64_t skew = 0;       // columns before the first that is needed, which align the reads
  int64_t piles = 1;      // a row is dealt into this many
  int64_t fold = 0;       // for a one-dimensional tensor, how far apart the pieces are that stand in for rows
  int64_t row_pitch = 0, plane_pitch = 0;

  int64_t floats() const { return channels * plane_pitch; }

  /// Widens it to whole vectors if the tensor allows them. Its first column is `first_column` plus a multiple of 4.
  void read_vectors(const Conv& conv, const Tensor& tensor, int64_t first_column);
};

/// What a work-group spends on staging a patch once.
struct StagingCost {
  double instructions = 0;  // of all its work-items
  double bytes = 0;         // from the cache
};

StagingCost staging_cost(const Patch& patch, const Tensor& tensor, int64_t group_size);

/// Whether copies to local memory go on while a work-group computes.
bool copies_in_background(const Conv& conv, const DeviceInfo& device);

/// Includes what every patch needs: start_copy() and finish_copies().
void include_copies(const Conv& conv, const DeviceInfo& device, KernelBuilder& kernel, Recipe& recipe);

/// Declares stage_`name`() and its defines, and adds the tensor as an argument.
void include_patch(const std::string& name, const Patch& patch, const Tensor& tensor, int64_t group_size,
                   KernelBuilder& kernel);

/// PREFIX_STRIDES as an index4 of (w, h, d, outer), and PREFIX_CHANNEL_STRIDE.
void define_strides(std::string_view prefix, const Tensor& tensor, KernelBuilder& kernel);

/// PREFIX_EXTENTS, likewise.
void define_extents(std::string_view prefix, const Tensor& tensor, KernelBuilder& kernel);

/// Whether runs of `count` elements along `dim` that start at a multiple of `count` are whole and aligned.
bool has_vectors(const Conv& conv, const Tensor& tensor, int dim, int64_t count);

/// The least pitch from `floats` up that is an odd number of 4-float vectors, so that neighbours meet in no bank.
constexpr int64_t odd_vector_pitch(int64_t floats) { return ((floats + 3) / 4 | 1) * 4; }

}  // namespace clconv::core
