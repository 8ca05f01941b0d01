#include "algorithms/common/shortlist.hpp"

#include <algorithm>
#include <utility>

namespace clconv::core {

std::vector<Candidate> Shortlist::fastest(size_t count, double cut_off) const {
  std::vector<Candidate> list;
  list.reserve(best_.size());
  for (const auto& [kind, candidate] : best_) list.push_back(candidate);
  std::ranges::stable_sort(list, [&](const Candidate& a, const Candidate& b) { return precedes(a, b); });
  list.erase(std::ranges::unique(list, {}, &Candidate::config).begin(), list.end());
  list.resize(std::min(list.size(), count));
  while (list.size() > 1 && list.back().seconds > list.front().seconds * cut_off) list.pop_back();
  return list;
}

void Shortlist::consider(const Kind& kind, Candidate candidate) {
  const auto [kept, is_new] = best_.try_emplace(kind);
  if (is_new || precedes(candidate, kept->second)) kept->second = std::move(candidate);
}

bool Shortlist::precedes(const Candidate& a, const Candidate& b) const {
  return a.seconds != b.seconds ? a.seconds < b.seconds : ties_ == Ties::by_text && a.config < b.config;
}

}  // namespace clconv::core
