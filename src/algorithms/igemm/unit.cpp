#include "algorithms/igemm/unit.hpp"

#include <algorithm>

namespace clconv::core::igemm {

std::span<const Unit* const> units() {
  static const std::vector<const Unit*> list = [] {
    std::vector all = {&kNvidiaMmaUnit, &kAmdMfmaUnit, &kAmdWmmaUnit, &kIntelDpasUnit, &kDotUnit, &kFmaUnit};
    for (const Unit& twin : twin_units()) all.push_back(&twin);
    return all;
  }();
  return list;
}

std::span<const std::string_view> unit_names() {
  static const std::vector<std::string_view> names = [] {
    std::vector<std::string_view> all;
    for (const Unit* unit : units()) all.push_back(unit->name);
    return all;
  }();
  return names;
}

const Unit& unit_named(std::string_view name) { return **std::ranges::find(units(), name, &Unit::name); }

}  // namespace clconv::core::igemm
