// What the matrix units of AMD and Intel share; see matrix/wave_tile.cl. A vendor only says which instruction to use.
#pragma once

#include <string>

#include "algorithms/igemm/unit.hpp"

namespace clconv::core::igemm {

struct WaveInstruction {
  Path path;
  std::string_view fragments_file;
  int rows, columns, terms;                // of its fragments
  std::string_view row_bits, column_bits;  // the OpenCL types in which a lane holds its operands
  int row_bytes, column_bytes;             // their sizes
  double row_loads;                        // from local memory, for one fragment
  std::string call;                        // on the operands `a` and `b` and the sums `c`
  std::string attribute;                   // of the kernel
  double rate = 1;                         // of multiply-adds, relative to f16
  std::vector<Tiling> tilings{};           // with their terms in bytes
  std::vector<Define> defines{};
};

std::vector<Tiling> wave_tilings(const WaveInstruction& instruction, Type type);
Mapping wave_mapping(const WaveInstruction& instruction, Type type, const DeviceInfo& device, const Tiling& tiling);
void include_wave(const WaveInstruction& instruction, Type type, const DeviceInfo& device, KernelBuilder& kernel);

/// `kChoose` refuses the types and devices that the unit does not serve.
template <WaveInstruction (*kChoose)(const Conv&, const DeviceInfo&)>
constexpr Unit wave_unit(std::string_view name) {
  return {name,
          [](const Conv& conv, const DeviceInfo& device) {
            return wave_tilings(kChoose(conv, device), conv.operand_type());
          },
          [](const Conv& conv, const DeviceInfo& device, const Tiling& tiling) {
            return wave_mapping(kChoose(conv, device), conv.operand_type(), device, tiling);
          },
          [](const Conv& conv, const DeviceInfo& device, const Tiling& /*tiling*/, KernelBuilder& kernel) {
            include_wave(kChoose(conv, device), conv.operand_type(), device, kernel);
          }};
}

}  // namespace clconv::core::igemm
