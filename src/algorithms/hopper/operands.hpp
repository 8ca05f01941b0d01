// Which problems the copy engine can address, and the form in which it addresses them best.
#pragma once

#include <optional>

#include "algorithms/common/correlation.hpp"

namespace clconv::core::hopper {

inline constexpr int64_t kLargestStep = 8;  // between the positions of a box

/// The same problem with the pixels of a pointwise layer on one axis, and the axis with most taps as the height.
Conv reshaped(const Conv& conv);

/// For planar operands. Their contiguous axis stays the width, unless it is the only one and has taps.
Conv reshaped_as_planes(const Conv& conv);

/// kWidth or kHeight if its pixels are contiguous along that, which makes a tensor planar.
std::optional<int> contiguous_axis(const Tensor& tensor);

/// Whether a tensor map can describe `tensor`, with dimension `contiguous` as its first.
bool is_mappable(const GroupTensor& tensor, int contiguous, bool dynamic);

/// The same with the pixels or the images first, at the size that the tensor has.
bool has_mappable_runs(GroupTensor tensor, int along);

/// The same for a shuffled y or residual, whose map takes a row of subpixels as one run of channels.
bool subpixels_are_mappable(const Tensor& shuffled, int64_t side, bool dynamic);

/// Whether the factor's contiguous channels are the columns, which wgmma then reads transposed.
bool factor_along_columns(const Correlation& sum, bool dynamic);

bool source_is_addressable(const Correlation& sum, bool dynamic);
bool factor_is_addressable(const Correlation& sum, bool dynamic);

/// Refuses the devices, types and strides that the pipeline does not serve in any layout.
void require_supported(const Conv& conv, const DeviceInfo& device);

/// Whether it is bwd-data with a padding mode that the store must fold. Where a circular padding keeps the size, dy is
/// padded in the same way instead.
bool is_folded(const Conv& conv);

/// Whether the source must be changed in local memory, for a padding mode or a prologue.
bool is_amended(const Conv& conv);

/// Whether the amending warps may work on several stages at once.
inline bool takes_teams(const Conv& conv) { return conv.prologue.is_present() && conv.pad_mode == PadMode::zeros; }

}  // namespace clconv::core::hopper
