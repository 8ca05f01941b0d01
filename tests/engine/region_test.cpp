#include "engine/region.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <random>
#include <set>

namespace clconv::core {
namespace {

std::set<int64_t> bytes_in(const Region& region, int64_t first) {
  std::set<int64_t> bytes = {first};
  for (const Region::Run& run : region.runs) {
    for (const int64_t start : std::set(bytes)) {
      for (int64_t step = 1; step <= run.steps; ++step) bytes.insert(start + step * run.stride);
    }
  }
  return bytes;
}

}  // namespace

TEST_CASE("regions: overlap agrees with listing every byte") {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat
  const auto below = [&](unsigned limit) { return static_cast<int64_t>(random() % limit); };
  const auto random_region = [&] {
    return Region{{{{1, below(4)}, {below(12), below(3)}, {below(50), below(4)}, {below(150), below(3)}}}};
  };
  int overlapping = 0;
  constexpr int kRounds = 3000;
  for (int round = 0; round < kRounds; ++round) {
    const Region a = random_region(), b = random_region();
    const int64_t distance = below(160) - 80;
    const std::set<int64_t> of_a = bytes_in(a, 0), of_b = bytes_in(b, distance);
    const bool shared = std::any_of(of_a.begin(), of_a.end(), [&](int64_t byte) { return of_b.contains(byte); });
    overlapping += shared ? 1 : 0;
    if (overlap(a, b, distance) != shared) FAIL("round ", round);
  }
  CHECK(overlapping > kRounds / 5);
  CHECK(overlapping < kRounds * 4 / 5);
}

TEST_CASE("regions: slices of a huge concatenation are told apart") {
  constexpr int64_t kPixel = int64_t{96} * 2;
  const auto slice = [](int64_t channels, int64_t step) {
    return Region{{{{1, 1},
                    {2, channels - 1},
                    {kPixel * step, 4096 / step - 1},
                    {kPixel * step * 4096, 4096 / step - 1},
                    {kPixel << 24, 255}}}};
  };
  CHECK(!overlap(slice(32, 1), slice(64, 1), 64));
  CHECK(!overlap(slice(64, 2), slice(32, 1), -64));
  CHECK(overlap(slice(32, 1), slice(64, 1), 62));
  CHECK(overlap(slice(32, 1), slice(64, 1), 66));
}

}  // namespace clconv::core
