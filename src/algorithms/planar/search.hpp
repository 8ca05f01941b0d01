#pragma once

#include "algorithms/common/shortlist.hpp"
#include "algorithms/planar/layout.hpp"

namespace clconv::core::planar {

std::vector<Candidate> search(const Job& job, const DeviceInfo& device);

}  // namespace clconv::core::planar
