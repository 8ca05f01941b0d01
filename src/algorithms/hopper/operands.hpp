// Which problems the copy engine can address, and the form in which it addresses them best.
#pragma once

#include "algorithms/common/correlation.hpp"

namespace clconv::core::hopper {

/// The same problem with the pixels of a pointwise layer on one axis, and the axis with most taps as the height.
Conv reshaped(const Conv& conv);

/// Whether a tensor map can describe `tensor`, with dimension `contiguous` as its first.
bool is_mappable(const GroupTensor& tensor, int contiguous, bool dynamic);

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
