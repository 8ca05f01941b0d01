// The kinds of multiply unit, which unit.cpp lists by name. Each refuses a type that it does not serve.
#pragma once

#include "algorithms/igemm/unit.hpp"

namespace clconv::core::igemm {

std::unique_ptr<Unit> fma_unit(const Conv& conv, const DeviceInfo& device);
std::unique_ptr<Unit> dot_unit(const Conv& conv, const DeviceInfo& device);

/// Over a matrix instruction of `card`: NVIDIA's, and AMD's or Intel's.
std::unique_ptr<Unit> warp_unit(const MatrixUnit& matrix, const Conv& conv, const DeviceInfo& card);
std::unique_ptr<Unit> wave_unit(const MatrixUnit& matrix, const Conv& conv, const DeviceInfo& card);

}  // namespace clconv::core::igemm
