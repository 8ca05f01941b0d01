#include "algorithms/expand/expand.hpp"

#include <algorithm>

#include "algorithms/common/in_portions.hpp"
#include "algorithms/expand/steps.hpp"

namespace clconv::core::expand {
namespace {

constexpr size_t kMostCandidates = 3;  // of each step

// Where a problem takes several steps, it takes them in this order.
constexpr std::array<std::string_view, 3> kStepNames = {"merged", "input", "output"};
constexpr std::array kSteps = {merge_filter, copy_input, copy_output};

struct Config {
  std::string_view step;
  std::string rest{};  // the kernel id for the problem that it leaves
};

void spell(IdCodec& id, Config& config) {
  id.one_of(kStepNames, config.step);
  id.word("+");
  id.rest(config.rest);
}

std::vector<Candidate> from_step(size_t first, std::span<const Algorithm> others, const Conv& conv,
                                 const DeviceInfo& device);

std::vector<Candidate> with_step(size_t step, std::span<const Algorithm> others, const Conv& conv,
                                 const DeviceInfo& device) {
  Recipe scratch;
  const Expansion expansion = kSteps.at(step)(conv, scratch);
  const double seconds = expansion.gather.prepares() ? 0 : estimate_of(expansion.gather, conv, device).seconds;
  Shortlist list;
  for (const Algorithm& other : others) {
    unless_refused([&] {
      for (const Candidate& rest : other.name() == kName ? from_step(step + 1, others, expansion.rest, device)
                                                         : other.candidates(expansion.rest, device)) {
        list.offer(list.new_kind(), Config{kStepNames.at(step), concat(other.name(), '/', rest.config)},
                   seconds + rest.seconds);
      }
    });
  }
  return list.fastest(kMostCandidates);
}

std::vector<Candidate> from_step(size_t first, std::span<const Algorithm> others, const Conv& conv,
                                 const DeviceInfo& device) {
  std::vector<Candidate> found;
  for (size_t step = first; step < kSteps.size(); ++step) {
    const auto search = [&](const Conv& portion) { return with_step(step, others, portion, device); };
    unless_refused([&] {
      std::ranges::copy(InPortions(conv, device, kSteps.at(step)).candidates(search), std::back_inserter(found));
    });
  }
  return found;
}

}  // namespace

std::vector<Candidate> candidates(std::span<const Algorithm> others, const Conv& conv, const DeviceInfo& device) {
  std::vector<Candidate> found = from_step(0, others, conv, device);
  require(!found.empty(),
          "is for pad_mode, nearest, in_affine, in_act and pixel_shuffle, and needs workspace for a copy");
  return found;
}

void build(std::span<const Algorithm> others, const Conv& conv, const DeviceInfo& device, std::string_view config,
           Recipe& recipe) {
  const auto id = read_id<Config>(config);
  const auto step = kSteps.at(std::ranges::find(kStepNames, id.step) - kStepNames.begin());
  const auto build_portion = [&](const Conv& portion, Recipe& into) {
    const Expansion expansion = step(portion, into);
    if (!expansion.gather.is_of_result) append(expansion.gather, portion, device, into);
    build_kernel(others, expansion.rest, device, id.rest, into);
    if (expansion.gather.is_of_result) append(expansion.gather, portion, device, into);
  };
  InPortions(conv, device, step).build(build_portion, recipe);
}

}  // namespace clconv::core::expand
