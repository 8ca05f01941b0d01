#include "algorithms/igemm/wave_unit.hpp"

#include <algorithm>

#include "algorithms/common/refusal.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core::igemm {
namespace {

constexpr int kRunBytes = 16;  // that a lane reads at once

}  // namespace

std::vector<Tiling> wave_tilings(const WaveInstruction& instruction, Type type) {
  std::vector<Tiling> tilings = instruction.tilings;
  for (Tiling& tiling : tilings) tiling.terms /= bytes_of(type);
  return tilings;
}

Mapping wave_mapping(const WaveInstruction& instruction, Type type, const DeviceInfo& device, const Tiling& tiling) {
  // Every 16 lanes read a run of each line, and no instruction takes more than two runs.
  const int term_multiple = std::max(2, device.wave_size / 16) * kRunBytes / bytes_of(type);
  require(tiling.part_rows % instruction.rows == 0 && tiling.part_columns % instruction.columns == 0 &&
              tiling.terms % term_multiple == 0,
          "needs parts that are multiples of ", instruction.rows, 'x', instruction.columns,
          ", and terms that are a multiple of ", term_multiple);

  const int group_size = tiling.parts() * device.wave_size;
  const bool doubles_registers = instruction.path == Path::intel_dpas && tiling.rows * tiling.columns / group_size > 32;
  require(!doubles_registers || group_size <= device.max_group_size / 2, "needs fewer or smaller parts");

  const int row_fragments = tiling.part_rows / instruction.rows;
  const int column_fragments = tiling.part_columns / instruction.columns;
  const double steps = ratio(tiling.terms, instruction.terms);
  const int column_bytes = column_fragments * instruction.column_bytes;
  const double loads = row_fragments * instruction.row_loads + ratio(column_bytes, kRunBytes);
  const int held_bytes = row_fragments * std::max(instruction.row_bytes, kRunBytes) + 2 * instruction.column_bytes;
  return {
      .group_size = group_size,
      .staged = type,
      .order = TileOrder::terms,
      .terms_padding = kRunBytes / bytes_of(type),
      .row_period = tiling.rows / tiling.part_rows * instruction.rows,
      .truncates = !is_integer(type),
      .doubles_registers = doubles_registers,
      .paths = {instruction.path},
      .fragment_registers = held_bytes / 4,
      .pipe_clocks = product(tiling.rows, tiling.columns, tiling.terms) / (device.unit_matrix_fmas * instruction.rate),
      .item_instructions = steps * (row_fragments * column_fragments + loads),
      .fragment_bytes = steps * group_size * (row_fragments * instruction.row_bytes + column_bytes)};
}

void include_wave(const WaveInstruction& instruction, Type type, const DeviceInfo& device, KernelBuilder& kernel) {
  const int lane_sums = instruction.rows * instruction.columns / device.wave_size;
  kernel.define("WAVE_SIZE", device.wave_size);
  kernel.define("WAVE_ATTRIBUTE", instruction.attribute);
  kernel.define("FRAGMENT_ROWS", instruction.rows);
  kernel.define("FRAGMENT_COLUMNS", instruction.columns);
  kernel.define("FRAGMENT_TERMS", instruction.terms);
  kernel.define("ROW_BITS", instruction.row_bits);
  kernel.define("COLUMN_BITS", instruction.column_bits);
  kernel.define("LANE_SUMS", lane_sums);
  kernel.define("SUM_VECTOR", concat(is_integer(type) ? "int" : "float", lane_sums));
  kernel.define("MATRIX_INSTRUCTION(a, b, c)", instruction.call);
  for (const Define& define : instruction.defines) kernel.define(define.name, define.value);
  kernel.include("matrix/wave_instruction.cl");
  kernel.include(std::string(instruction.fragments_file));
  kernel.include("matrix/wave_tile.cl");
}

}  // namespace clconv::core::igemm
