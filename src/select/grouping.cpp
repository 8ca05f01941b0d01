#include "select/grouping.hpp"

#include <algorithm>
#include <limits>

#include "algorithms/chain/cost.hpp"
#include "algorithms/common/refusal.hpp"
#include "select/ranking.hpp"

namespace clconv::core {
namespace {

// Kernels are modelled on operands that are in the cache, and links on those of a network, which mostly are not.
constexpr double kColdShare = 1.25;
constexpr double kNever = std::numeric_limits<double>::infinity();

/// `forced` is a link's whole id, or else how the best one's begins.
chain::Link best_link(const Conv& conv, const DeviceInfo& device, std::string_view forced) {
  const std::string_view config = forced.substr(std::min(forced.size(), chain::kName.size() + 1));
  std::optional<chain::Link> exact;
  if (!config.empty()) unless_refused([&] { exact = chain::link_of(conv, device, config); });
  if (exact) return *exact;
  for (const Candidate& candidate : chain::candidates(conv, device)) {
    if (names_kernel(forced, concat(chain::kName, '/', candidate.config))) {
      return chain::link_of(conv, device, candidate.config);
    }
  }
  return chain::link_of(conv, device, config);  // which says why not
}

/// The fastest way through the first so many calls.
struct Route {
  double seconds = kNever;
  Group last;
};

std::vector<Route> routes_through(std::span<const Ways* const> calls, const DeviceInfo& device) {
  const chain::Room room = chain::room_on(device);
  std::vector<Route> routes(calls.size() + 1);
  routes[0].seconds = 0;
  const auto offer = [&](const Group& group, double seconds) {
    Route& route = routes[group.first + group.count];
    seconds += routes[group.first].seconds;
    if (seconds < route.seconds) route = {seconds, group};
  };
  for (size_t first = 0; first < calls.size(); ++first) {
    offer({first, 1, false}, calls[first]->alone_seconds.value_or(kNever));
    double seconds = chain::start_seconds(device);
    int64_t buffers = 0, pieces = 0;
    std::optional<chain::Kind> kind;
    for (size_t last = first; last < calls.size(); ++last) {
      const std::optional<chain::Link>& link = calls[last]->link;
      if (!link || kind.value_or(link->kind) != link->kind) break;
      kind = link->kind;
      buffers += link->layer.tensors;
      pieces += std::ssize(link->pieces);
      if (buffers > room.most_buffers || pieces > room.most_pieces) break;
      seconds += link->seconds;
      // A chain's groups wait for each other, so its launch has no parts. Only a forced link may pass the limit.
      if (seconds > device.launch_limits.seconds && (last > first || calls[last]->alone_seconds)) break;
      offer({first, last - first + 1, true}, seconds);
    }
  }
  return routes;
}

}  // namespace

bool names_link(std::string_view kernel) { return names_kernel(chain::kName, kernel); }

Ways ways_of(const Conv& conv, const DeviceInfo& device, const std::string& forced) {
  if (!forced.empty() && !names_link(forced)) return {0.0, {}, "another kernel is forced"};
  Ways ways;
  try {
    ways.link = best_link(conv, device, forced);
  } catch (const Error& error) {
    if (error.status() != Status::unsupported) throw;
    require(forced.empty(), "the kernel \"", forced, "\" does not apply (", error.what(), ")");
    return {0.0, {}, error.what()};
  }
  if (!forced.empty()) return ways;
  const std::vector<Choice> choices = rank_kernels(conv, device).choices;
  if (!choices.empty()) ways.alone_seconds = kColdShare * choices.front().seconds;
  return ways;
}

std::vector<Group> group_calls(std::span<const Ways* const> calls, const DeviceInfo& device) {
  const std::vector<Route> routes = routes_through(calls, device);
  std::vector<Group> groups;
  for (size_t end = calls.size(); end > 0; end = groups.back().first) {
    groups.push_back(routes[end].last);
  }
  std::ranges::reverse(groups);
  return groups;
}

}  // namespace clconv::core
