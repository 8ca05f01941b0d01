#include "algorithms/common/in_portions.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "algorithms/common/long_sum.hpp"
#include "algorithms/common/portion.hpp"
#include "algorithms/common/refusal.hpp"
#include "algorithms/common/split_sum.hpp"
#include "algorithms/common/workspace.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core {
namespace {

constexpr int64_t kSplitsBytes = 32 << 20;             // that fill any device
constexpr int64_t kMostAddedUp = kPlainParts / 2 - 2;  // which the f32 bound leaves beside a portion's own sums

int64_t partials_of(const Conv& conv, const Portions& portions) {
  return conv.pass == Pass::bwd_weights ? portions.count() : 1;
}

/// Reserves the partials, which the portions' limit then leaves out.
struct SharedResult {
  SharedResult(const Conv& conv, int64_t partials, Recipe& recipe)
      : taken_before(round_up(recipe.workspace_bytes, kWorkspaceAlignment)),
        sum(conv, output_of(conv), partials, recipe),
        conv(sum.partial_conv()) {
    const int64_t taken = round_up(recipe.workspace_bytes, kWorkspaceAlignment) - taken_before;
    this->conv.workspace_limit = std::max<int64_t>(conv.workspace_limit - taken, 0);
  }

  int64_t taken_before;
  SplitSum sum;
  Conv conv;
};

/// Kernels count the rows of in_scales and in_shifts from the portion's first image.
void skip_affines(const Portion& portion, Launch& launch) {
  const int64_t channels = portion.conv.prologue.of_y ? portion.conv.k : portion.conv.c;
  for (Argument& argument : launch.arguments) {
    auto* buffer = std::get_if<BufferArgument>(&argument);
    if (buffer == nullptr || (buffer->role != Role::in_scales && buffer->role != Role::in_shifts)) continue;
    buffer->workspace_offset += portion.first_image * channels * bytes_of(buffer->type);
  }
}

}  // namespace

InPortions::InPortions(const Conv& conv, const DeviceInfo& device,
                       const std::function<void(const Conv&, Recipe&)>& reserve_copies, double seconds)
    : conv_(conv), device_(device) {
  const auto bytes_for = [&](int64_t wanted) {
    const Portions portions(conv, wanted);
    const int64_t partials = partials_of(conv, portions);
    if (conv.has_f32_bound && partials > kMostAddedUp) return std::numeric_limits<double>::infinity();
    int64_t most = 0;
    for (int64_t index = 0; index < std::min<int64_t>(portions.count(), 2); ++index) {  // the second may overlap more
      Recipe scratch;
      Conv portion = portions.at(index).conv;
      portion.workspace_limit = std::numeric_limits<int64_t>::max();
      reserve_copies(portion, scratch);
      most = std::max(most, scratch.workspace_bytes);
    }
    return product(most) + (partials > 1 ? product(partials, partial_bytes(conv.w)) : 0);
  };
  roomy_ = fewest_ = turns_for(conv, device, seconds, bytes_for);

  const int64_t room = workspace_room(conv, device);
  const double roomy_bytes = product(room - std::min(room / 2, kSplitsBytes));
  while (roomy_ < std::min(2 * fewest_, kMostTurns) && bytes_for(roomy_) > roomy_bytes) ++roomy_;
  if (roomy_ > fewest_ && bytes_for(roomy_) >= bytes_for(fewest_)) roomy_ = fewest_;
}

std::vector<Candidate> InPortions::candidates(const std::function<std::vector<Candidate>(const Conv&)>& search) const {
  std::vector<Candidate> found;
  const auto search_in = [&](int64_t wanted) {
    const int64_t partials = partials_of(conv_, Portions(conv_, wanted));
    Recipe scratch;
    const Portions portions(SharedResult(conv_, partials, scratch).conv, wanted);
    const double multiple = portions.multiple_of_first();
    const double more = 2 * (product(portions.count()) - multiple) * device_.launch_seconds +
                        split_sum_seconds(conv_.w, partials, device_);
    for (auto& [config, seconds] : search(portions.at(0).conv)) {
      if (std::ranges::count(found, config, &Candidate::config) > 0) continue;
      found.push_back({std::move(config), multiple * seconds + more});
    }
  };
  if (roomy_ == fewest_) {
    search_in(fewest_);
    return found;
  }
  unless_refused([&] { search_in(fewest_); });
  const size_t most = found.size();
  if (most == 0) search_in(roomy_);
  if (most > 0) unless_refused([&] { search_in(roomy_); });
  std::ranges::stable_sort(found, {}, &Candidate::seconds);
  if (most > 0) found.resize(most);
  return found;
}

void InPortions::build(const std::function<void(const Conv&, Recipe&)>& build_portion, Recipe& recipe) const {
  if (roomy_ == fewest_) return build_in(fewest_, build_portion, recipe);
  bool fits = false;
  unless_refused([&] {
    Recipe attempt = recipe;
    build_in(fewest_, build_portion, attempt);
    const int64_t taken = attempt.workspace_bytes - round_up(recipe.workspace_bytes, kWorkspaceAlignment);
    fits = taken <= workspace_room(conv_, device_);
    if (fits) recipe = std::move(attempt);
  });
  if (!fits) build_in(roomy_, build_portion, recipe);
}

void InPortions::build_in(int64_t wanted, const std::function<void(const Conv&, Recipe&)>& build_portion,
                          Recipe& recipe) const {
  const int64_t count = Portions(conv_, wanted).count();
  if (count == 1) return build_portion(conv_, recipe);
  const SharedResult result(conv_, conv_.pass == Pass::bwd_weights ? count : 1, recipe);
  const Portions portions(result.conv, wanted);

  const int64_t start = recipe.workspace_bytes;
  int64_t most = start;
  for (int64_t index = 0; index < count; ++index) {
    Portion portion = portions.at(index);
    portion.conv.result().workspace_offset += index * result.sum.pitch() * bytes_of(portion.conv.result().type);
    std::vector<Launch> earlier = std::exchange(recipe.launches, {});
    recipe.workspace_bytes = start;
    build_portion(portion.conv, recipe);
    most = std::max(most, recipe.workspace_bytes);
    for (Launch& launch : recipe.launches) {
      skip_affines(portion, launch);
      if (index == 0 || !launch.prepares) earlier.push_back(std::move(launch));
    }
    recipe.launches = std::move(earlier);
  }
  recipe.workspace_bytes = most;
  recipe.copies.clear();  // none holds a whole tensor
  result.sum.finish(device_, recipe);
}

}  // namespace clconv::core
