#include "engine/batch_pace.hpp"

#include <doctest/doctest.h>

namespace clconv::core {
namespace {

constexpr double kCompileSeconds = 0.6, kMeasureSeconds = 0.02;

struct Tuning {
  double seconds = 0;
  size_t tried = 0;
};

/// Tunes on an imagined host of 16 threads, whose cache has the first `cached` candidates.
Tuning simulate(double budget, bool compiles_side_by_side, size_t cached) {
  BatchPace pace;
  Tuning tuning;
  while (tuning.seconds < budget) {
    const size_t count = pace.affordable(budget - tuning.seconds, 16);
    const size_t compiled = count - std::min(count, cached - std::min(cached, tuning.tried));
    const size_t turns = compiles_side_by_side ? std::min<size_t>(compiled, 1) : compiled;
    const double seconds = product(turns, kCompileSeconds) + product(count, kMeasureSeconds);
    pace.note(seconds, compiled);
    tuning = {tuning.seconds + seconds, tuning.tried + count};
  }
  return tuning;
}

TEST_CASE("tuning: a driver that compiles one program at a time overruns the budget by one candidate at most") {
  for (const double budget : {0.1, 2.0, 10.0}) {
    for (const size_t cached : {0, 1, 2, 5, 20}) {
      CHECK(simulate(budget, false, cached).seconds <= budget + kCompileSeconds + kMeasureSeconds);
    }
  }
}

TEST_CASE("tuning: a driver that compiles side by side is given larger batches") {
  CHECK(simulate(2, true, 0).tried >= 2 * simulate(2, false, 0).tried);
  CHECK(simulate(10, true, 0).tried >= 8 * simulate(10, false, 0).tried);
}

}  // namespace
}  // namespace clconv::core
