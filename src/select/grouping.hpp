// Which calls of a sequence share a launch.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "algorithms/chain/link.hpp"

namespace clconv::core {

/// The two ways to run a call. It has at least one.
struct Ways {
  std::optional<double> alone_seconds;  // in launches of its own
  std::optional<chain::Link> link;
  std::string refusal{};  // why it has no link
};

/// A `forced` kernel leaves only one. Throws Status::unsupported if that is a link which does not apply.
Ways ways_of(const Conv& conv, const DeviceInfo& device, const std::string& forced);

bool names_link(std::string_view kernel);

/// A chain, or one call alone.
struct Group {
  size_t first = 0, count = 1;
  bool is_chain = false;
};

/// The fastest by the cost model, in order.
std::vector<Group> group_calls(std::span<const Ways* const> calls, const DeviceInfo& device);

}  // namespace clconv::core
