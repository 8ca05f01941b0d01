#include "engine/region.hpp"

#include <algorithm>
#include <numeric>

#include "base/arithmetic.hpp"

namespace clconv::core {
namespace {

/// Decides whether a number is a sum of bounded multiples of some strides, by a search from the largest stride down.
class SumSearch {
 public:
  SumSearch(const Region& a, const Region& b) {
    Runs all{};
    std::copy(b.runs.begin(), b.runs.end(), std::copy(a.runs.begin(), a.runs.end(), all.begin()));
    std::sort(all.begin(), all.end(), [](const Run& x, const Run& y) { return x.stride < y.stride; });
    for (const Run& run : all) {
      if (run.stride > 0 && run.steps > 0) add(run);
    }
    for (size_t count = 1; count <= count_; ++count) {
      const Run& run = runs_[count - 1];
      reach_[count] = reach_[count - 1] + run.stride * run.steps;
      divisor_[count] = std::gcd(divisor_[count - 1], run.stride);
    }
  }

  bool may_reach(int64_t sum) { return may_reach(sum, count_); }

 private:
  using Run = Region::Run;
  static constexpr size_t kMaxRuns = 2 * std::tuple_size_v<decltype(Region::runs)>;
  using Runs = std::array<Run, kMaxRuns>;

  /// A run whose steps leave no gap in a finer one merely lengthens that.
  void add(const Run& run) {
    for (size_t index = 0; index < count_; ++index) {
      Run& finer = runs_[index];
      if (run.stride % finer.stride != 0 || run.stride / finer.stride > finer.steps + 1) continue;
      finer.steps += run.stride / finer.stride * run.steps;
      return;
    }
    runs_[count_++] = run;
  }

  bool may_reach(int64_t sum, size_t count) {  // NOLINT(misc-no-recursion): at most kMaxRuns deep
    if (sum < 0 || sum > reach_[count]) return false;
    if (count == 0 || --budget_ < 0) return true;
    if (sum % divisor_[count] != 0) return false;
    const Run& run = runs_[count - 1];
    const int64_t fewest = ceil_div(std::max<int64_t>(sum - reach_[count - 1], 0), run.stride);
    for (int64_t steps = std::min(run.steps, sum / run.stride); steps >= fewest; --steps) {
      if (may_reach(sum - steps * run.stride, count - 1)) return true;
    }
    return false;
  }

  Runs runs_{};
  size_t count_ = 0;
  std::array<int64_t, kMaxRuns + 1> reach_{}, divisor_{};  // of the first so many runs
  int64_t budget_ = 1 << 20;
};

}  // namespace

int64_t Region::reach() const {
  int64_t last = 0;
  for (const Run& run : runs) last += run.stride * run.steps;
  return last;
}

bool overlap(const Region& a, const Region& b, int64_t distance) {
  if (distance > a.reach() || -distance > b.reach()) return false;
  // A byte of `a` is one of `b` if its distance from a's first and its distance from b's last add up to this.
  return SumSearch(a, b).may_reach(distance + b.reach());
}

}  // namespace clconv::core
