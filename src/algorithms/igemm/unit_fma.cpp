#include "algorithms/common/quantised.hpp"
#include "algorithms/igemm/units.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core::igemm {
namespace {

class FmaUnit : public Unit {
 public:
  FmaUnit(Type type, const DeviceInfo& device) : type_(type), device_(device) {}

  std::vector<Tiling> tilings() const override {
    if (device_.max_group_size < 64) return {{32, 16, 16, 4, 4}, {16, 16, 16, 4, 4}};
    return {{128, 128, 16, 8, 8}, {128, 128, 8, 8, 8}, {128, 128, 8, 16, 8}, {128, 128, 16, 16, 8},
            {96, 128, 16, 12, 8}, {128, 64, 16, 8, 8}, {64, 128, 16, 8, 8},  {256, 64, 8, 8, 8},
            {256, 32, 8, 8, 8},   {128, 32, 16, 8, 4}, {64, 64, 16, 8, 4},   {64, 64, 16, 4, 4},
            {64, 32, 16, 4, 4},   {32, 32, 32, 4, 4},  {128, 8, 16, 4, 4},   {64, 16, 16, 4, 4}};
  }

  std::vector<Tiling> tilings_in_ways() const override {
    return {{16, 16, 128, 4, 4, 2, 16},
            {32, 16, 64, 4, 4, 2, 8},
            {32, 16, 64, 8, 4, 2, 16},
            {32, 32, 64, 8, 4, 2, 8},
            {64, 32, 32, 8, 4, 2, 4}};
  }

  Obstacle obstacle(const Tiling& tiling) const override {
    if (tiling.part_m % 4 == 0 && tiling.part_n % 4 == 0 && tiling.tile_n / tiling.part_n % 2 == 0) return {};
    return "fma needs parts that are multiples of 4, and an even number of them along the columns";
  }

  Mapping map(const Tiling& tiling) const override {
    const int part_mn = tiling.part_m + tiling.part_n;
    const double item_fmas = product(tiling.part_m, tiling.part_n, tiling.part_k());
    const double rate = device_.unit_fmas / device_.vector_floats / (is_integer(type_) ? 2 : 1);
    return {.group_size = tiling.parts(),
            .staged = sum_type(type_),
            .mn_padding = 4,
            .m_period = tiling.tile_m / tiling.part_m * 4,
            .fragment_registers = part_mn * 3 / 2,
            .pipe_clocks = item_fmas * tiling.parts() / rate,
            .item_instructions = item_fmas + product(part_mn, tiling.part_k()) / 4,
            .fragment_bytes = product(part_mn, tiling.part_k(), tiling.parts(), 2)};
  }

  void describe(const Tiling& tiling, KernelBuilder& kernel, Recipe& /*recipe*/) const override {
    kernel.define("UNIT", "matrix/unit_fma.cl");
    kernel.define("STEP_UNROLL", device_.is_cpu ? 1 : tiling.part_k());
    describe_wave(device_, kernel);
  }

 private:
  Type type_;
  const DeviceInfo& device_;
};

}  // namespace

std::unique_ptr<Unit> fma_unit(const Conv& conv, const DeviceInfo& device) {
  return std::make_unique<FmaUnit>(carried_type(conv), device);
}

}  // namespace clconv::core::igemm
