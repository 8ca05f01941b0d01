#include "algorithms/igemm/unit.hpp"

namespace clconv::core::igemm {

std::span<const Unit* const> units() {
  static const std::vector<const Unit*> list = [] {
    std::vector all = {&kNvidiaMmaUnit, &kAmdMfmaUnit, &kAmdWmmaUnit, &kIntelDpasUnit, &kDotUnit, &kFmaUnit};
    for (const Unit& twin : twin_units()) all.push_back(&twin);
    return all;
  }();
  return list;
}

}  // namespace clconv::core::igemm
