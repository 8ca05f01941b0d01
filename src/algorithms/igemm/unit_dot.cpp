#include "algorithms/igemm/units.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core::igemm {
namespace {

constexpr int kRunTerms = 16;

class DotUnit : public Unit {
 public:
  explicit DotUnit(const DeviceInfo& device) : device_(device), dot_(dot_product_of(device)) {}

  std::vector<Tiling> tilings() const override {
    if (device_.max_group_size < 64) return {{16, 16, 32, 4, 2}, {16, 8, 32, 4, 2}};
    if (device_.is_cpu) return {{32, 16, 32, 4, 2}};  // larger parts take many seconds to compile there
    return {{128, 128, 32, 8, 8}, {128, 128, 64, 8, 8}, {128, 64, 32, 8, 4}, {64, 64, 64, 4, 4},
            {128, 32, 32, 8, 4},  {32, 32, 64, 4, 4},   {128, 8, 32, 4, 4}};
  }

  Obstacle obstacle(const Tiling& tiling) const override {
    if (tiling.tile_k % kRunTerms == 0) return {};
    return concat("dot needs terms that are a multiple of ", kRunTerms);
  }

  Mapping map(const Tiling& tiling) const override {
    const int part_mn = tiling.part_m + tiling.part_n;
    const double item_dots = product(tiling.part_m, tiling.part_n, tiling.tile_k) / 4;
    return {.group_size = tiling.parts(),
            .staged = Type::i8,
            .order = TileOrder::k,
            .k_padding = kRunTerms,
            .m_period = tiling.tile_m / tiling.part_m,
            .fragment_registers = 4 * (tiling.part_n + 2),
            .pipe_clocks = item_dots * dot_.issue_slots * tiling.parts() * device_.vector_floats / device_.unit_fmas,
            .item_instructions = item_dots + product(part_mn, tiling.tile_k) / kRunTerms,
            .fragment_bytes = product(part_mn, tiling.tile_k, tiling.parts()) / 2};
  }

  void describe(const Tiling& /*tiling*/, KernelBuilder& kernel, Recipe& recipe) const override {
    kernel.define("UNIT", "matrix/unit_dot.cl");
    kernel.define("DOT_PRODUCT", dot_.file);
    describe_wave(device_, kernel);
    if (dot_.path) recipe.paths.insert(*dot_.path);
  }

 private:
  const DeviceInfo& device_;
  DotProduct dot_;
};

}  // namespace

std::unique_ptr<Unit> dot_unit(const Conv& conv, const DeviceInfo& device) {
  require(is_byte(conv.operand_type()), "dot takes only i8 and u8");
  return std::make_unique<DotUnit>(device);
}

}  // namespace clconv::core::igemm
