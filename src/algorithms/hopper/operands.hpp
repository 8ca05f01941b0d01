// Which problems the copy engine can address, and the form in which it addresses them best.
#pragma once

#include "algorithms/common/correlation.hpp"

namespace clconv::core::hopper {

/// The same problem with the pixels of a pointwise layer on one axis, and the axis with most taps as the height.
Conv reshaped(const Conv& conv);

/// Whether a tensor map can describe `tensor`, with dimension `contiguous` as its first.
bool is_mappable(const GroupTensor& tensor, int contiguous, bool dynamic);

/// Whether the factor's contiguous channels are the columns, which wgmma then reads transposed.
bool factor_along_columns(const Correlation& sum, bool dynamic);

bool source_is_addressable(const Correlation& sum, bool dynamic);
bool factor_is_addressable(const Correlation& sum, bool dynamic);

/// Refuses the devices, types and strides that the pipeline does not serve in any layout.
void require_supported(const Conv& conv, const DeviceInfo& device);

}  // namespace clconv::core::hopper
