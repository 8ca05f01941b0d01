// An algorithm is a stateless way to compute some problems. To add one, write its files and list it in registry.cpp.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "algorithms/common/features.hpp"
#include "algorithms/common/refusal.hpp"
#include "algorithms/common/shortlist.hpp"
#include "recipe/recipe.hpp"

namespace clconv::core {

/// Its functions throw Status::unsupported, with a sentence for the user, where they do not apply. They never see a
/// problem with a feature that it does not list.
class Algorithm {
 public:
  using Search = std::vector<Candidate>(const Conv& conv, const DeviceInfo& device);
  using Build = void(const Conv& conv, const DeviceInfo& device, std::string_view config, Recipe& recipe);

  constexpr Algorithm(std::string_view name, Features features, Search* search, Build* builder)
      : name_(name), features_(features), search_(search), build_(builder) {}

  std::string_view name() const { return name_; }

  /// The configurations worth trying, in any order. One that needs too much workspace is dropped later.
  std::vector<Candidate> candidates(const Conv& conv, const DeviceInfo& device) const {
    require_features(conv, features_);
    return search_(conv, device);
  }

  /// Appends the launches of one configuration, which need not be among the candidates and may be any text. For a
  /// dynamic problem, a configuration that is accepted must be accepted, with the same programs, at every size.
  void build(const Conv& conv, const DeviceInfo& device, std::string_view config, Recipe& recipe) const {
    require_features(conv, features_);
    build_(conv, device, config, recipe);
  }

 private:
  std::string_view name_;
  Features features_;
  Search* search_;
  Build* build_;
};

/// Appends the launches of a whole kernel id, by the one of the `algorithms` that it names.
void build_kernel(std::span<const Algorithm> algorithms, const Conv& conv, const DeviceInfo& device,
                  std::string_view kernel_id, Recipe& recipe);

}  // namespace clconv::core
