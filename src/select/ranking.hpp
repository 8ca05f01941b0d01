// Which kernels could compute a problem, and in what order to try them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "device/device_info.hpp"
#include "problem/conv.hpp"
#include "recipe/recipe.hpp"

namespace clconv::core {

/// The values are those of clconv_origin.
enum class Origin { modelled, tuned, forced };

struct Choice {
  std::string kernel;  // its id
  double seconds = 0;  // by the cost model; 0 for an id that its algorithm does not propose
  Origin origin = Origin::modelled;
};

struct Ranking {
  std::vector<Choice> choices;        // best first
  std::vector<std::string> refusals;  // each "name: reason"
};

struct Preference {
  std::string forced{};              // a kernel id or its beginning
  std::vector<std::string> tuned{};  // ids from the tuning store, fastest first, which may be out of date
  std::optional<Conv> typical{};     // the size that a dynamic problem is ranked at, unless that is its own
};

/// Whether `prefix` is the id, or its beginning up to a '/', '-' or '+'.
bool names_kernel(std::string_view prefix, std::string_view kernel);

/// The id without its parameters, such as "igemm/mma".
std::string_view family_of(std::string_view kernel);

/// Throws Status::unsupported if a kernel is forced and none applies. Recipes cost more than ranks, so a choice may yet
/// be refused by recipe_for().
Ranking rank_kernels(const Conv& conv, const DeviceInfo& device, const Preference& preference = {});

/// The choice's recipe; or nothing, with the reason added to `refusals`. One that is forced or tuned passes the default
/// workspace limit if it must.
std::optional<Recipe> recipe_for(const Conv& conv, const DeviceInfo& device, const Choice& choice,
                                 std::vector<std::string>& refusals);

/// As for a forced one.
std::optional<Recipe> recipe_for(const Conv& conv, const DeviceInfo& device, std::string_view kernel,
                                 std::vector<std::string>& refusals);

/// Whether the model puts a part of one of its launches above `seconds`.
bool has_part_above(double seconds, const Conv& conv, const DeviceInfo& device, const Choice& choice);

}  // namespace clconv::core
