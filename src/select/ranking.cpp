#include "select/ranking.hpp"

#include <algorithm>
#include <utility>

#include "algorithms/common/cost_model.hpp"
#include "algorithms/common/subnormals.hpp"
#include "algorithms/registry.hpp"
#include "recipe/parts.hpp"

namespace clconv::core {
namespace {

/// The candidates of the algorithms that `forced` could name, by modelled time.
Ranking gather_as_asked(const Conv& conv, const DeviceInfo& device, std::string_view forced) {
  Ranking ranking;
  for (const Algorithm& algorithm : algorithms()) {
    if (!names_kernel(forced, algorithm.name()) && !names_kernel(algorithm.name(), forced)) continue;
    try {
      for (const Candidate& candidate : algorithm.candidates(conv, device)) {
        ranking.choices.push_back({concat(algorithm.name(), '/', candidate.config), candidate.seconds});
      }
    } catch (const Error& error) {
      if (error.status() != Status::unsupported) throw;
      ranking.refusals.push_back(concat(algorithm.name(), ": ", error.what()));
    }
  }
  std::stable_sort(ranking.choices.begin(), ranking.choices.end(),
                   [](const Choice& a, const Choice& b) { return a.seconds < b.seconds; });
  return ranking;
}

/// A search gives a long sum just enough work-groups to fill the device once. Each then runs from the start of the
/// launch to its end, which no division into parts can shorten. So where that is too long, it is asked for more, and
/// the candidates that still risk a watchdog come last.
Ranking gather(const Conv& conv, const DeviceInfo& device, std::string_view forced) {
  constexpr int64_t kResidentGroups = 4;
  Ranking ranking = gather_as_asked(conv, device, forced);
  const LaunchLimits& limits = device.launch_limits;
  if (ranking.choices.empty() || !has_part_above(limits.seconds, conv, device, ranking.choices.front())) return ranking;
  if (!conv.work_groups) {
    Conv finer = conv;
    finer.work_groups = rounds_for(ranking.choices.front().seconds, device) * device.compute_units * kResidentGroups;
    ranking = gather_as_asked(finer, device, forced);
  }
  std::ranges::stable_partition(
      ranking.choices, [&](const Choice& one) { return !has_part_above(limits.risky_seconds(), conv, device, one); });
  return ranking;
}

/// In the order of the typical size, with the times of the problem's own.
Ranking gather_for(const Conv& conv, const DeviceInfo& device, const Preference& preference) {
  if (!preference.typical) return gather(conv, device, preference.forced);
  Ranking ranking = gather(*preference.typical, device, preference.forced);
  for (Choice& choice : std::exchange(ranking.choices, {})) {
    const std::optional<Recipe> recipe = recipe_for(conv, device, choice.kernel, ranking.refusals);
    if (!recipe) continue;
    choice.seconds = recipe->modelled_seconds();
    ranking.choices.push_back(std::move(choice));
  }
  return ranking;
}

void put_first(std::vector<Choice>& choices, const std::string& kernel, Origin origin) {
  auto found = std::find_if(choices.begin(), choices.end(), [&](const Choice& one) { return one.kernel == kernel; });
  if (found == choices.end()) found = choices.insert(found, Choice{kernel});
  found->origin = origin;
  std::rotate(choices.begin(), found, found + 1);
}

/// Says why, and which kinds of kernel do apply.
[[noreturn]] void refuse_forced(const Conv& conv, const DeviceInfo& device, std::string_view forced,
                                const std::string& reason) {
  std::vector<std::string> families;
  for (const Choice& choice : gather(conv, device, "").choices) {
    std::string family(family_of(choice.kernel));
    if (std::find(families.begin(), families.end(), family) == families.end()) families.push_back(std::move(family));
  }
  fail(Status::unsupported, "the kernel \"", forced, "\" does not apply (", reason,
       "); these do: ", join(families, ", "));
}

/// Whether a name ends in a word after its algorithm, as "igemm/mma" does, with no configuration to read.
bool names_only_a_kind(std::string_view name) {
  return name.find_first_of("0123456789", name.rfind('/')) == std::string_view::npos &&
         std::ranges::any_of(algorithms(), [&](const Algorithm& one) { return names_kernel(one.name(), name); });
}

/// As rank_kernels(), but a forced kernel that does not apply gives no choices, and the reason as the first refusal.
Ranking rank_named(const Conv& conv, const DeviceInfo& device, const Preference& preference) {
  const auto& [forced, tuned, typical] = preference;
  Ranking ranking = gather_for(conv, device, preference);
  std::vector<std::string> as_exact_id;
  if (!forced.empty() && recipe_for(conv, device, forced, as_exact_id)) {
    put_first(ranking.choices, forced, Origin::forced);
    return {{ranking.choices.front()}, {}};
  }

  std::erase_if(ranking.choices, [&](const Choice& one) { return !names_kernel(preference.forced, one.kernel); });
  for (const std::string& kernel : tuned) {
    if (!names_kernel(forced, kernel)) continue;
    if (const std::optional<Recipe> recipe = recipe_for(conv, device, kernel, ranking.refusals)) {
      if (longest_part_seconds(*recipe, device) <= device.launch_limits.risky_seconds()) {
        put_first(ranking.choices, kernel, Origin::tuned);
        break;
      }
      ranking.refusals.push_back(kernel + ": has a launch that is too long for a display's watchdog");
    }
    ranking.refusals.back().insert(0, "the tuned ");
  }
  if (forced.empty()) return ranking;

  if (ranking.choices.empty() && ranking.refusals.empty()) {
    ranking.refusals = std::move(as_exact_id);
    if (names_only_a_kind(forced)) ranking.refusals = {"its algorithm has no kernel of that kind for this problem"};
  }
  for (Choice& choice : ranking.choices) choice.origin = Origin::forced;
  return ranking;
}

/// For an id that clconv 0.1.0 took, and whose sums are too long for the f32 bound: the best of its family, or of all.
std::optional<std::string> successor_of(const Conv& conv, const DeviceInfo& device, std::string_view kernel) {
  std::vector<std::string> refusals;
  if (!recipe_for(conv.with_long_sums(), device, kernel, refusals)) return std::nullopt;
  const std::vector<Choice> choices = gather(conv, device, "").choices;
  const auto relative =
      std::ranges::find(choices, family_of(kernel), [](const Choice& one) { return family_of(one.kernel); });
  if (choices.empty()) return std::nullopt;
  return (relative != choices.end() ? *relative : choices.front()).kernel;
}

}  // namespace

bool names_kernel(std::string_view prefix, std::string_view kernel) {
  const auto is_boundary = [](char letter) { return letter == '/' || letter == '-' || letter == '+'; };
  if (!kernel.starts_with(prefix)) return false;
  return prefix.empty() || prefix == kernel || is_boundary(prefix.back()) || is_boundary(kernel[prefix.size()]);
}

std::string_view family_of(std::string_view kernel) { return kernel.substr(0, kernel.find('-', kernel.find('/'))); }

Ranking rank_kernels(const Conv& conv, const DeviceInfo& device, const Preference& preference) {
  const DeviceInfo safe = with_subnormals_kept(device, conv, Chooser::library);
  Ranking ranking = rank_named(conv, safe, preference);
  const bool is_barred = !safe.half_matrix_obstacle.empty();
  // A name that fits only kernels which flush asks for one of them.
  if (is_barred && ranking.choices.empty()) {
    ranking = rank_named(conv, with_subnormals_kept(device, conv, Chooser::user), preference);
  }
  if (!preference.forced.empty() && ranking.choices.empty() && conv.has_default_workspace) {
    ranking.choices = rank_named(conv.without_default_workspace(), safe, preference).choices;
  }
  if (!preference.forced.empty() && ranking.choices.empty()) {
    const std::optional<std::string> successor = successor_of(conv, safe, preference.forced);
    if (!successor) refuse_forced(conv, safe, preference.forced, ranking.refusals.front());
    ranking.choices = rank_named(conv, safe, {*successor}).choices;
  }
  if (is_barred) ranking.refusals.push_back(concat(name_of(Path::amd_mfma), ": ", safe.half_matrix_obstacle));
  return ranking;
}

bool has_part_above(double seconds, const Conv& conv, const DeviceInfo& device, const Choice& choice) {
  if (choice.seconds <= seconds) return false;
  std::vector<std::string> refusals;
  const std::optional<Recipe> recipe = recipe_for(conv, device, choice, refusals);
  return recipe && longest_part_seconds(*recipe, device) > seconds;
}

std::optional<Recipe> recipe_for(const Conv& conv, const DeviceInfo& device, const Choice& choice,
                                 std::vector<std::string>& refusals) {
  try {
    return make_recipe(conv, device, choice.kernel);
  } catch (const Error& error) {
    if (error.status() != Status::unsupported) throw;
    if (choice.origin != Origin::modelled && conv.has_default_workspace) {
      return recipe_for(conv.without_default_workspace(), device, Choice{choice.kernel}, refusals);
    }
    refusals.push_back(concat(choice.kernel, ": ", error.what()));
    return std::nullopt;
  }
}

std::optional<Recipe> recipe_for(const Conv& conv, const DeviceInfo& device, std::string_view kernel,
                                 std::vector<std::string>& refusals) {
  return recipe_for(conv, device, Choice{std::string(kernel), 0, Origin::forced}, refusals);
}

}  // namespace clconv::core
