#include "algorithms/common/refusal.hpp"
#include "algorithms/igemm/wave_unit.hpp"

namespace clconv::core::igemm {
namespace {

constexpr int kLineBytes = 32;

WaveInstruction choose_dpas(const Conv& conv, const DeviceInfo& device) {
  require_path(device, Path::intel_dpas);
  const Type type = conv.operand_type();
  require(type != Type::f32, "dpas takes no f32");
  const int lanes = device.wave_size, terms = kLineBytes / bytes_of(type);
  return {.path = Path::intel_dpas,
          .fragments_file = "matrix/intel_dpas.cl",
          .rows = 8,
          .columns = lanes,
          .terms = terms,
          .row_bits = lanes == 8 ? "int8" : "short8",
          .column_bits = "int8",
          .row_bytes = 8 * kLineBytes / lanes,
          .column_bytes = kLineBytes,
          .row_loads = 8,
          .call = concat("intel_sub_group_", name_of(type), '_', name_of(type), "_matrix_mad_k", terms, "(a, b, c)"),
          .attribute = concat("intel_reqd_sub_group_size(", lanes, ')'),
          .rate = is_integer(type) ? 2.0 : 1.0,
          .tilings = {{128, 128, 64, 32, 4 * lanes},
                      {128, 64, 64, 32, 2 * lanes},
                      {64, 128, 64, 32, 2 * lanes},
                      {128, 32, 64, 32, 16},
                      {64, 64, 64, 16, 2 * lanes},
                      {128, 32, 32, 16, 16},
                      {32, 32, 64, 8, 16},
                      {128, 16, 32, 8, 16}},
          .defines = {{"ROW_SHARE", lanes == 8 ? "int" : "short"}}};
}

}  // namespace

constexpr Unit kIntelDpasUnit = wave_unit<choose_dpas>("dpas");

}  // namespace clconv::core::igemm
