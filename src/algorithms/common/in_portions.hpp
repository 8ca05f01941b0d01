// Runs an algorithm that copies tensors into the workspace on one portion of a problem after another, where the copies
// of the whole would be too large. A kernel id does not say how many portions there are, so it serves any limit.
#pragma once

#include <functional>
#include <vector>

#include "algorithms/common/shortlist.hpp"
#include "problem/conv.hpp"
#include "recipe/recipe.hpp"

namespace clconv::core {

class InPortions {
 public:
  using Search = std::function<std::vector<Candidate>(const Conv&)>;
  using Build = std::function<void(const Conv&, Recipe&)>;

  /// `reserve_copies` sets aside what the algorithm needs besides splits; it is given no limit. Refuses a problem whose
  /// copies fit in no way.
  InPortions(const Conv& conv, const DeviceInfo& device, const Build& reserve_copies);

  /// Those of a portion, with the times of the whole.
  std::vector<Candidate> candidates(const Search& search) const;

  /// All portions use the same workspace. Those of a weight gradient leave partials, which a last launch adds up.
  void build(const Build& build_portion, Recipe& recipe) const;

 private:
  std::vector<Candidate> candidates_in(int64_t wanted, const Search& search) const;
  void build_in(int64_t wanted, const Build& build_portion, Recipe& recipe) const;

  const Conv& conv_;
  const DeviceInfo& device_;
  int64_t fewest_ = 1;
  int64_t roomy_ = 1;  // leaves much of the limit to what runs on the copies; the faster of the two is taken
};

}  // namespace clconv::core
