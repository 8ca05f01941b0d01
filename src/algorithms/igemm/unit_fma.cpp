#include "algorithms/common/refusal.hpp"
#include "algorithms/igemm/unit.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core::igemm {
namespace {

std::vector<Tiling> tilings(const Conv& /*conv*/, const DeviceInfo& /*device*/) {
  return {{128, 128, 16, 8, 8}, {128, 128, 8, 8, 8}, {128, 128, 8, 16, 8}, {128, 128, 16, 16, 8},
          {96, 128, 16, 12, 8}, {128, 64, 16, 8, 8}, {64, 128, 16, 8, 8},  {256, 64, 8, 8, 8},
          {256, 32, 8, 8, 8},   {128, 32, 16, 8, 4}, {64, 64, 16, 8, 4},   {64, 64, 16, 4, 4},
          {64, 32, 16, 4, 4},   {32, 32, 32, 4, 4},  {128, 8, 16, 4, 4},   {64, 16, 16, 4, 4}};
}

Mapping map(const Conv& conv, const DeviceInfo& device, const Tiling& tiling) {
  require(tiling.part_rows % 4 == 0 && tiling.part_columns % 4 == 0 && tiling.columns / tiling.part_columns % 2 == 0,
          "fma needs parts that are multiples of 4, and an even number of them along the columns");
  const int part_lines = tiling.part_rows + tiling.part_columns;
  const double item_fmas = product(tiling.part_rows, tiling.part_columns, tiling.terms);
  const double rate = device.unit_fmas / device.vector_floats / (is_integer(conv.operand_type()) ? 2 : 1);
  return {.group_size = tiling.parts(),
          .staged = sum_type(conv.operand_type()),
          .lines_padding = 4,
          .row_period = tiling.rows / tiling.part_rows * 4,
          .fragment_registers = part_lines * 3 / 2,
          .pipe_clocks = item_fmas * tiling.parts() / rate,
          .item_instructions = item_fmas + product(part_lines, tiling.terms) / 4,
          .fragment_bytes = product(part_lines, tiling.terms, tiling.parts(), 2)};
}

void include(const Conv& /*conv*/, const DeviceInfo& device, const Tiling& tiling, KernelBuilder& kernel) {
  kernel.define("UNROLLED_TERMS", device.is_cpu ? 1 : tiling.terms);
  kernel.include("matrix/fma.cl");
}

}  // namespace

const Unit kFmaUnit = {"fma", tilings, map, include};

}  // namespace clconv::core::igemm
