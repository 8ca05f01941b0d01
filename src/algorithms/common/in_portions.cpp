#include "algorithms/common/in_portions.hpp"

#include <algorithm>
#include <limits>
#include <optional>
#include <set>
#include <utility>

#include "algorithms/common/long_sum.hpp"
#include "algorithms/common/portion.hpp"
#include "algorithms/common/refusal.hpp"
#include "algorithms/common/split_sum.hpp"
#include "algorithms/common/workspace.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core {
namespace {

constexpr double kRoomyShare = 0.6;                    // of the limit: half, and what bands overlap
constexpr int64_t kMostAddedUp = kPlainParts / 2 - 2;  // which the f32 bound leaves beside a portion's own sums

int64_t partials_of(const Conv& conv, const Portions& portions) {
  return conv.pass == Pass::bwd_weights ? portions.count() : 1;
}

/// The problem whose result is the first of the partials, and whose limit leaves them out.
Conv beside_partials(const SplitSum& sum, int64_t partials) {
  Conv conv = sum.partial_conv();
  if (partials > 1)
    conv.workspace_limit = std::max<int64_t>(conv.workspace_limit - partials * partial_bytes(conv.w), 0);
  return conv;
}

double seconds_of(const Recipe& recipe, const DeviceInfo& device) {
  double seconds = 0;
  for (const Launch& launch : recipe.launches)
    seconds += launch.estimate.value_or(launch_time(device.launch_seconds)).seconds;
  return seconds;
}

/// Kernels count the rows of in_scales and in_shifts from the portion's first image.
void skip_affines(const Portion& portion, Launch& launch) {
  const int64_t channels = portion.conv.prologue.of_y ? portion.conv.k : portion.conv.c;
  for (Argument& argument : launch.arguments) {
    auto* buffer = std::get_if<BufferArgument>(&argument);
    if (buffer == nullptr || (buffer->role != Role::in_scales && buffer->role != Role::in_shifts)) continue;
    buffer->byte_offset += portion.first_image * channels * bytes_of(buffer->type);
  }
}

}  // namespace

InPortions::InPortions(const Conv& conv, const DeviceInfo& device, const Build& reserve_copies)
    : conv_(conv), device_(device) {
  const auto bytes_for = [&](int64_t wanted) {
    const Portions portions(conv, wanted);
    const int64_t partials = partials_of(conv, portions);
    if (conv.has_f32_bound && partials > kMostAddedUp) return std::numeric_limits<double>::infinity();
    int64_t most = 0;
    for (const int64_t index : std::set<int64_t>{0, portions.widest()}) {
      Recipe scratch;
      Conv portion = portions.at(index).conv;
      portion.workspace_limit = std::numeric_limits<int64_t>::max();
      reserve_copies(portion, scratch);
      most = std::max(most, scratch.workspace_bytes);
    }
    return product(most) + (partials > 1 ? product(partials, partial_bytes(conv.w)) : 0);
  };
  roomy_ = fewest_ = turns_for(conv, device, bytes_for);

  const double roomy_bytes = kRoomyShare * product(workspace_room(conv, device));
  while (roomy_ < std::min(2 * fewest_ + 1, kMostTurns) && bytes_for(roomy_) > roomy_bytes) ++roomy_;
  if (roomy_ > fewest_ && bytes_for(roomy_) >= bytes_for(fewest_)) roomy_ = fewest_;
}

std::vector<Candidate> InPortions::candidates(const Search& search) const {
  if (roomy_ == fewest_) return candidates_in(fewest_, search);
  std::vector<Candidate> tight, found;
  unless_refused([&] { tight = candidates_in(fewest_, search); });
  if (tight.empty()) return candidates_in(roomy_, search);
  unless_refused([&] { found = candidates_in(roomy_, search); });

  const size_t most = std::max(tight.size(), found.size());
  for (const Candidate& candidate : tight) {
    const auto same = std::ranges::find(found, candidate.config, &Candidate::config);
    if (same != found.end()) same->seconds = std::min(same->seconds, candidate.seconds);
    if (same == found.end()) found.push_back(candidate);
  }
  std::ranges::stable_sort(found, {}, &Candidate::seconds);
  found.resize(most);
  return found;
}

std::vector<Candidate> InPortions::candidates_in(int64_t wanted, const Search& search) const {
  const int64_t partials = partials_of(conv_, Portions(conv_, wanted));
  Recipe scratch;
  const Portions portions(beside_partials(SplitSum(conv_, output_of(conv_), partials, scratch), partials), wanted);
  const double multiple = portions.multiple_of_first();
  const double more = 2 * (product(portions.count()) - multiple) * device_.launch_seconds +
                      split_sum_seconds(conv_.w, partials, device_);
  std::vector<Candidate> found = search(portions.at(0).conv);
  for (Candidate& candidate : found) candidate.seconds = multiple * candidate.seconds + more;
  return found;
}

void InPortions::build(const Build& build_portion, Recipe& recipe) const {
  if (roomy_ == fewest_) return build_in(fewest_, build_portion, recipe);
  const int64_t start = round_up(recipe.workspace_bytes, kWorkspaceAlignment);
  std::optional<Recipe> best;
  for (const int64_t wanted : {fewest_, roomy_}) {
    unless_refused([&] {
      Recipe attempt = recipe;
      build_in(wanted, build_portion, attempt);
      const bool fits = attempt.workspace_bytes - start <= workspace_room(conv_, device_);
      if (fits && (!best || seconds_of(attempt, device_) < seconds_of(*best, device_))) best = std::move(attempt);
    });
  }
  if (!best) return build_in(roomy_, build_portion, recipe);  // which tells why
  recipe = std::move(*best);
}

void InPortions::build_in(int64_t wanted, const Build& build_portion, Recipe& recipe) const {
  const int64_t count = Portions(conv_, wanted).count();
  if (count == 1) return build_portion(conv_, recipe);
  const int64_t partials = partials_of(conv_, Portions(conv_, wanted));
  const SplitSum sum(conv_, output_of(conv_), partials, recipe);
  const Portions portions(beside_partials(sum, partials), wanted);

  const int64_t start = recipe.workspace_bytes;
  int64_t most = start;
  for (int64_t index = 0; index < count; ++index) {
    Portion portion = portions.at(index);
    portion.conv.result().byte_offset += index * sum.pitch() * bytes_of(portion.conv.result().type);
    std::vector<Launch> earlier = std::exchange(recipe.launches, {});
    recipe.workspace_bytes = start;
    const int64_t prepared_bytes = recipe.prepared_bytes;
    build_portion(portion.conv, recipe);
    require(index == 0 || recipe.prepared_bytes == prepared_bytes, "would prepare another filter for each portion");
    most = std::max(most, recipe.workspace_bytes);
    for (Launch& launch : recipe.launches) {
      skip_affines(portion, launch);
      if (index == 0 || !launch.prepares) earlier.push_back(std::move(launch));
    }
    recipe.launches = std::move(earlier);
  }
  recipe.workspace_bytes = most;
  recipe.copies.clear();  // none holds a whole tensor
  sum.finish(device_, recipe);
}

}  // namespace clconv::core
