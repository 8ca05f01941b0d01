#include <algorithm>

#include "algorithms/igemm/units.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core::igemm {
namespace {

constexpr int kRunBytes = 16;  // that a lane reads at once

/// With tile_k in bytes.
std::vector<Tiling> tilings_for(const MatrixInstruction& instruction) {
  if (instruction.path == Path::amd_mfma) {
    return {{128, 128, 64, 64, 64}, {128, 64, 64, 64, 32}, {64, 128, 64, 32, 64},
            {256, 32, 64, 64, 32},  {128, 32, 64, 32, 32}, {64, 64, 64, 32, 32},
            {64, 64, 128, 32, 32},  {32, 32, 128, 16, 16}, {128, 16, 64, 32, 16}};
  }
  if (instruction.path == Path::amd_wmma) {
    return {{128, 128, 64, 32, 64}, {128, 128, 32, 32, 64}, {128, 64, 64, 32, 32},
            {64, 128, 64, 32, 32},  {256, 32, 32, 32, 32},  {128, 32, 64, 32, 32},
            {64, 64, 64, 32, 32},   {32, 32, 128, 16, 16},  {128, 16, 64, 32, 16}};
  }
  const int two = 2 * instruction.n, four = 4 * instruction.n;
  return {{256, 128, 64, 32, four}, {128, 128, 64, 32, four}, {128, 128, 64, 32, two}, {128, 64, 64, 32, two},
          {64, 128, 64, 32, two},   {128, 32, 64, 32, 16},    {64, 64, 64, 16, two},   {128, 32, 32, 16, 16},
          {32, 32, 64, 8, 16},      {128, 16, 32, 8, 16}};
}

class WaveUnit : public Unit {
 public:
  WaveUnit(const MatrixUnit& matrix, const DeviceInfo& card)
      : matrix_(matrix),
        instruction_(matrix.instruction),
        fmas_(matrix_fmas(instruction_, card)),
        max_group_size_(card.max_group_size) {}

  std::vector<Tiling> tilings() const override {
    std::vector<Tiling> tilings = tilings_for(instruction_);
    for (Tiling& tiling : tilings) tiling.tile_k /= bytes_of(instruction_.type);
    return tilings;
  }

  std::vector<Tiling> tilings_in_ways() const override {
    constexpr int kGroupSize = 256, kMostWays = 8;
    const int ways = std::min(kGroupSize / instruction_.wave_size, kMostWays);
    const int shallow = 16 * kRunBytes / bytes_of(instruction_.type), deep = 2 * shallow;
    return {{16, 16, deep, 16, 16, 2, ways},
            {32, 16, deep, 32, 16, 2, ways},
            {32, 16, shallow, 16, 16, 2, ways / 2},
            {32, 32, shallow, 32, 16, 2, ways / 2},
            {64, 32, shallow, 32, 32, 2, ways / 2}};
  }

  Obstacle obstacle(const Tiling& tiling) const override {
    // Every 16 lanes read a run along k, and no instruction takes more than two runs.
    const int k_multiple = std::max(2, instruction_.wave_size / 16) * kRunBytes / bytes_of(instruction_.type);
    if (tiling.part_m % instruction_.m != 0 || tiling.part_n % instruction_.n != 0 ||
        tiling.part_k() % k_multiple != 0) {
      return concat("needs parts that are multiples of ", instruction_.m, 'x', instruction_.n,
                    ", and terms that are a multiple of ", k_multiple);
    }
    if (doubles_registers(tiling) && group_size(tiling) > max_group_size_ / 2) return "needs fewer or smaller parts";
    return {};
  }

  Mapping map(const Tiling& tiling) const override {
    const int a_fragments = tiling.part_m / instruction_.m, b_fragments = tiling.part_n / instruction_.n;
    const int b_bytes = b_fragments * instruction_.b_bytes;
    const double steps = ratio(tiling.part_k(), instruction_.k);
    const double a_loads = is_intel() ? 1 : ratio(instruction_.a_bytes, kRunBytes);
    const double loads = a_fragments * a_loads + ratio(b_bytes, kRunBytes);
    const int a_words = a_fragments * std::max(instruction_.a_bytes, kRunBytes) / 4;
    const int b_words = b_fragments * std::max(instruction_.b_bytes, kRunBytes) / 4;
    const int unpacked_words = 2 * kRunBytes / bytes_of(instruction_.type);  // of two vectors that are being turned
    return {.group_size = group_size(tiling),
            .staged = instruction_.type,
            .order = TileOrder::k,
            .swizzles_bands = true,
            .reads_blocks = is_intel(),
            .runs_ahead = runs_ahead(),
            .m_period = tiling.tile_m / tiling.part_m * instruction_.m,
            .truncates = !is_integer(instruction_.type),
            .doubles_registers = doubles_registers(tiling),
            .fragment_registers = a_words + 2 * instruction_.b_bytes / 4,
            .ahead_registers = a_words + b_words + unpacked_words,
            .pipe_clocks = product(tiling.tile_m, tiling.tile_n, tiling.tile_k) / fmas_,
            .item_instructions = steps * (a_fragments * b_fragments + loads),
            .fragment_bytes = steps * group_size(tiling) * (a_fragments * instruction_.a_bytes + b_bytes)};
  }

  void describe(const Tiling& /*tiling*/, KernelBuilder& kernel, Recipe& recipe) const override {
    kernel.define("UNIT", "matrix/unit_wave.cl");
    kernel.define("ROWS_ALTERNATE", instruction_.amd_family == AmdFamily::rdna3);
    if (is_intel() && !matrix_.emulated) {
      kernel.define("BLOCK_READ", instruction_.wave_size == 8 ? "read8" : "read_us8");
      kernel.define("BLOCK_SHARE", instruction_.wave_size == 8 ? "uint" : "ushort");
    }
    core::describe(matrix_, kernel, recipe);
  }

 private:
  bool is_intel() const { return instruction_.path == Path::intel_dpas; }
  int group_size(const Tiling& tiling) const { return tiling.parts() * instruction_.wave_size; }
  int item_sums(const Tiling& tiling) const { return tiling.part_m * tiling.part_n / instruction_.wave_size; }
  bool doubles_registers(const Tiling& tiling) const { return is_intel() && item_sums(tiling) > 32; }

  /// For CDNA and RDNA3 the compiler copies one set of fragments onto the other, and waits for their loads to do so.
  bool runs_ahead() const { return is_intel() || instruction_.amd_family == AmdFamily::rdna4; }

  MatrixUnit matrix_;
  const MatrixInstruction& instruction_;
  double fmas_;
  int max_group_size_;
};

}  // namespace

std::unique_ptr<Unit> wave_unit(const MatrixUnit& matrix, const Conv& /*conv*/, const DeviceInfo& card) {
  return std::make_unique<WaveUnit>(matrix, card);
}

}  // namespace clconv::core::igemm
