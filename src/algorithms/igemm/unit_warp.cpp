#include <algorithm>

#include "algorithms/common/quantised.hpp"
#include "algorithms/igemm/units.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core::igemm {
namespace {

constexpr int kFragmentBytes = 32;   // along k
constexpr int kFullPart = 64 * 64;   // sums, which leave no room for both a second set of fragments and a stage's reads
constexpr double kTf32LoadCost = 7;  // instructions of a fragment, which is also rounded

class WarpUnit : public Unit {
 public:
  WarpUnit(const MatrixUnit& matrix, bool is_quantised, const DeviceInfo& card)
      : matrix_(matrix),
        is_quantised_(is_quantised),
        type_(matrix.instruction.type),
        copy_(async_copy(matrix, card)),
        fmas_(matrix_fmas(matrix.instruction, card)),
        rounds_to_even_(card.architecture == "sm_90") {}

  std::vector<Tiling> tilings() const override {
    const int shallow = 2 * step_k(), deep = 2 * shallow;
    // Two groups of the first, and one of each of the next four, fit the 99 KiB of a GeForce.
    std::vector<Tiling> tilings = {
        {128, 128, shallow, 64, 64, 3}, {128, 128, deep, 64, 64, 3},    {256, 128, shallow, 64, 64, 4},
        {128, 256, shallow, 64, 64, 4}, {192, 128, shallow, 48, 64, 4}, {128, 128, shallow, 64, 64, 4},
        {128, 128, shallow, 64, 32, 4}, {128, 128, shallow, 64, 32, 2}, {256, 128, deep, 64, 64, 3},
        {128, 256, deep, 64, 64, 3},    {96, 128, deep, 48, 64, 3},     {192, 128, deep, 48, 64, 4},
        {128, 160, shallow, 64, 80, 4}, {128, 96, shallow, 64, 48, 4},  {256, 64, shallow, 64, 64, 4},
        {192, 64, deep, 48, 64, 3},     {128, 64, shallow, 64, 32, 4},  {64, 128, shallow, 32, 64, 4},
        {64, 128, deep, 32, 64, 3},     {128, 64, deep, 64, 32, 3},     {64, 64, shallow, 32, 32, 4},
        {64, 64, deep, 32, 32, 4},      {256, 32, shallow, 64, 32, 3},  {128, 32, shallow, 32, 32, 4},
        {96, 64, deep, 48, 16, 4},      {64, 32, deep, 32, 16, 4},      {32, 32, deep, 16, 16, 4},
        {128, 16, shallow, 32, 16, 3}};
    if (copy_ != AsyncCopy::none) return tilings;

    // A read into registers runs one stage ahead, however many there are.
    std::vector<Tiling> in_two_stages;
    for (Tiling& tiling : tilings) {
      tiling.stages = 2;
      if (std::ranges::count(in_two_stages, tiling) == 0) in_two_stages.push_back(tiling);
    }
    return in_two_stages;
  }

  std::vector<Tiling> tilings_in_ways() const override {
    const int shallow = 8 * step_k(), deep = 2 * shallow;
    if (copy_ == AsyncCopy::none) {
      return {{16, 16, deep, 16, 16, 2, 8}, {32, 16, shallow, 32, 16, 2, 8}, {32, 32, shallow, 32, 32, 2, 8}};
    }
    return {{16, 16, deep, 16, 16, 4, 8},    {32, 16, deep, 32, 16, 4, 8},    {32, 32, deep, 32, 32, 3, 8},
            {32, 16, shallow, 32, 16, 4, 8}, {32, 32, shallow, 32, 32, 4, 8}, {64, 32, shallow, 32, 32, 4, 4},
            {64, 64, shallow, 32, 32, 3, 2}};
  }

  Obstacle obstacle(const Tiling& tiling) const override {
    if (tiling.part_m % 16 == 0 && tiling.part_n % 16 == 0 && tiling.part_k() % step_k() == 0) return {};
    return concat("mma needs parts that are multiples of 16, and terms that are a multiple of ", kFragmentBytes,
                  " bytes");
  }

  Mapping map(const Tiling& tiling) const override {
    const int part_mn = tiling.part_m + tiling.part_n;
    const double steps = ratio(tiling.part_k(), step_k());
    const double loads = part_mn / 16.0 * (type_ == Type::f32 ? kTf32LoadCost : 1);
    return {.group_size = tiling.parts() * matrix_.instruction.wave_size,
            .staged = type_,
            .order = TileOrder::as_read,
            .mn_padding = type_ == Type::f32 ? 8 : 0,  // for words, which are then read one by one
            .runs_ahead = copy_ != AsyncCopy::none || tiling.part_m * tiling.part_n < kFullPart,
            .holds_pairs = true,
            .sums_lines = is_quantised_,
            .copy = copy_,
            .m_period = tiling.tile_m / tiling.part_m * 16,
            .truncates = !is_integer(type_),
            .fragment_registers = part_mn / 2,
            .pipe_clocks = product(tiling.tile_m, tiling.tile_n, tiling.tile_k) / fmas_,
            .item_instructions = steps * (product(tiling.part_m, tiling.part_n) / 64 + loads),
            .fragment_bytes = product(part_mn, tiling.part_k(), bytes_of(type_), tiling.parts())};
  }

  void describe(const Tiling& /*tiling*/, KernelBuilder& kernel, Recipe& recipe) const override {
    kernel.define("UNIT", "matrix/unit_warp.cl");
    kernel.define("IS_TF32", type_ == Type::f32);
    if (type_ == Type::f32) kernel.define("TF32_TIES_TO_EVEN", rounds_to_even_);
    if (is_quantised_ && !matrix_.emulated) recipe.paths.insert(Path::nvidia_u8);
    core::describe(matrix_, kernel, recipe);
  }

 private:
  int step_k() const { return kFragmentBytes / bytes_of(type_); }

  MatrixUnit matrix_;
  bool is_quantised_;
  Type type_;
  AsyncCopy copy_;
  double fmas_;
  bool rounds_to_even_;
};

}  // namespace

std::unique_ptr<Unit> warp_unit(const MatrixUnit& matrix, const Conv& conv, const DeviceInfo& card) {
  require(conv.operand_type() != Type::f32 || conv.math == Math::tf32, "takes f32 only with math=tf32");
  if (is_quantised(conv)) require_path(card, Path::nvidia_u8);
  const MatrixUnit with_signs{matrix.instruction, matrix.emulated, has_unsigned_source(conv),
                              has_unsigned_factor(conv)};
  return std::make_unique<WarpUnit>(with_signs, is_quantised(conv), card);
}

}  // namespace clconv::core::igemm
