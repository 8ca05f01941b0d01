// A call as a link of a chain: one of several small calls that share a launch.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "algorithms/chain/layer.hpp"
#include "algorithms/chain/program.hpp"
#include "algorithms/common/shortlist.hpp"

namespace clconv::core::chain {

/// The first part of a link's kernel id.
inline constexpr std::string_view kName = "chain";

struct Link {
  std::string kernel;  // its id
  double seconds = 0;  // by the cost model
  Kind kind;
  Layer layer;
  std::vector<Piece> pieces;
  int64_t partial_bytes = 0;
};

/// The tilings that apply, fastest first. Refuses a problem or a device that a chain cannot take.
std::vector<Candidate> candidates(const Conv& conv, const DeviceInfo& device);

/// Refuses a configuration that does not apply.
Link link_of(const Conv& conv, const DeviceInfo& device, std::string_view config);

}  // namespace clconv::core::chain
