#include "algorithms/igemm/unit.hpp"

#include <array>

namespace clconv::core::igemm {

std::span<const Unit* const> units() {
  static constexpr std::array kUnits = {
      &kNvidiaMmaUnit,
      &kFmaUnit,
  };
  return kUnits;
}

}  // namespace clconv::core::igemm
