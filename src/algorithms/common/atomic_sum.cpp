#include "algorithms/common/atomic_sum.hpp"

#include <algorithm>
#include <limits>

#include "algorithms/common/long_sum.hpp"
#include "algorithms/common/refusal.hpp"
#include "algorithms/common/split_sum.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core {
namespace {

// The time of an atomic, over that of a store.
constexpr double kNativeCost = 2;
constexpr double kSwapCost = 12;

bool has_float_atomics(const DeviceInfo& device) { return device.can_use(Path::nvidia_ptx); }

}  // namespace

bool sums_atomically(const Conv& conv) {
  return !conv.deterministic && conv.pass == Pass::bwd_weights && conv.w.type == Type::f32 &&
         !is_integer(conv.operand_type());
}

void begin_atomic_sum(const Conv& conv, int64_t splits, const DeviceInfo& device, Recipe& recipe) {
  require(sums_atomically(conv), "adds atomically only in bwd-weights, with deterministic=0, floating-point operands ",
          "and out_type=f32");
  require(!conv.has_f32_bound || splits <= kMostAccurateSplits, "adds at most ", kMostAccurateSplits,
          " splits atomically within the error bound");
  append_empty_sum(conv, device, recipe);
}

void describe_atomics(const DeviceInfo& device, KernelBuilder& kernel, Recipe& recipe) {
  kernel.define("ATOMIC_ADD", has_float_atomics(device) ? "arch/nvidia_atomic_add.cl" : "arch/portable_atomic_add.cl");
  if (has_float_atomics(device)) recipe.paths.insert(Path::nvidia_ptx);
}

std::vector<int64_t> atomic_split_choices(const Conv& conv, int64_t tiles, int64_t steps, int64_t slots,
                                          const DeviceInfo& device) {
  Conv unlimited = conv;
  unlimited.workspace_limit = std::numeric_limits<int64_t>::max();
  std::vector<int64_t> choices = split_choices(unlimited, tiles, steps, slots, device);
  if (!conv.has_f32_bound) return choices;
  for (int64_t& splits : choices) splits = std::min(splits, kMostAccurateSplits);
  return choices;
}

double atomics_seconds(const Conv& conv, int64_t splits, const DeviceInfo& device) {
  const double cost = has_float_atomics(device) ? kNativeCost : kSwapCost;
  return product(conv.w.elements(), splits, sizeof(float), cost - 1) / device.cache_bytes_per_second;
}

double atomic_sum_seconds(const Conv& conv, int64_t splits, const DeviceInfo& device) {
  return splits == 1 ? 0 : device.launch_seconds + atomics_seconds(conv, splits, device);
}

}  // namespace clconv::core
