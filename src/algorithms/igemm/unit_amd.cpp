#include "algorithms/common/refusal.hpp"
#include "algorithms/igemm/wave_unit.hpp"

namespace clconv::core::igemm {
namespace {

/// All of them multiply 16 rows by 16 columns.
struct Builtin {
  int terms;
  std::string_view call;
  double rate = 1;
};

Builtin mfma_builtin(AmdFamily family, Type type) {
  const bool is_cdna2 = family == AmdFamily::cdna2;
  switch (type) {
    case Type::f16: return {16, "mfma_f32_16x16x16f16(as_half4(a), as_half4(b), c, 0, 0, 0)"};
    case Type::bf16: return {16, "mfma_f32_16x16x16bf16_1k(as_short4(a), as_short4(b), c, 0, 0, 0)"};
    case Type::i8:
      return is_cdna2 ? Builtin{16, "mfma_i32_16x16x16i8(a, b, c, 0, 0, 0)"}
                      : Builtin{32, "mfma_i32_16x16x32_i8(as_long(a), as_long(b), c, 0, 0, 0)", 2};
    default: return {4, "mfma_f32_16x16x4f32(as_float(a), as_float(b), c, 0, 0, 0)", is_cdna2 ? 0.25 : 0.125};
  }
}

Builtin rdna3_builtin(Type type) {
  switch (type) {
    case Type::f16: return {16, "wmma_f32_16x16x16_f16_w32(as_half16(a), as_half16(b), c)"};
    case Type::bf16: return {16, "wmma_f32_16x16x16_bf16_w32(as_short16(a), as_short16(b), c)"};
    default: return {16, "wmma_i32_16x16x16_iu8_w32(true, a, true, b, c, false)"};
  }
}

Builtin rdna4_builtin(Type type) {
  switch (type) {
    case Type::f16: return {16, "wmma_f32_16x16x16_f16_w32_gfx12(as_half8(a), as_half8(b), c)"};
    case Type::bf16: return {16, "wmma_f32_16x16x16_bf16_w32_gfx12(as_short8(a), as_short8(b), c)"};
    default: return {16, "wmma_i32_16x16x16_iu8_w32_gfx12(true, a, true, b, c, false)", 2};
  }
}

std::string_view bits_type(int bytes) {
  switch (bytes) {
    case 4: return "int";
    case 8: return "int2";
    case 16: return "int4";
    default: return "int8";
  }
}

WaveInstruction describe(const Builtin& builtin, Path path, Type type, const DeviceInfo& device) {
  const bool is_rdna3 = device.amd_family == AmdFamily::rdna3;
  const int lane_bytes = builtin.terms * bytes_of(type) / (is_rdna3 ? 1 : device.wave_size / 16);
  return {.path = path,
          .fragments_file = is_rdna3 ? "matrix/amd_matrix_rdna3.cl" : "matrix/amd_matrix.cl",
          .rows = 16,
          .columns = 16,
          .terms = builtin.terms,
          .row_bits = bits_type(lane_bytes),
          .column_bits = bits_type(lane_bytes),
          .row_bytes = lane_bytes,
          .column_bytes = lane_bytes,
          .row_loads = lane_bytes / 16.0,
          .call = concat("__builtin_amdgcn_", builtin.call),
          // With room for only one wave, the compiler would keep CDNA's sums in a second set of registers.
          .attribute = "amdgpu_waves_per_eu(2)",
          .rate = builtin.rate};
}

WaveInstruction choose_mfma(const Conv& conv, const DeviceInfo& device) {
  require_path(device, Path::amd_mfma);
  const Type type = conv.operand_type();
  require(device.amd_family != AmdFamily::cdna2 || type != Type::f16 || conv.math != Math::strict,
          "mfma on gfx90a reads subnormal f16 values as zero, which math=strict does not allow");
  WaveInstruction instruction = describe(mfma_builtin(device.amd_family, type), Path::amd_mfma, type, device);
  instruction.tilings = {{128, 128, 64, 64, 64}, {128, 64, 64, 64, 32}, {64, 128, 64, 32, 64},
                         {256, 32, 64, 64, 32},  {128, 32, 64, 32, 32}, {64, 64, 64, 32, 32},
                         {64, 64, 128, 32, 32},  {32, 32, 128, 16, 16}, {128, 16, 64, 32, 16}};
  return instruction;
}

WaveInstruction choose_wmma(const Conv& conv, const DeviceInfo& device) {
  require_path(device, Path::amd_wmma);
  const Type type = conv.operand_type();
  require(type != Type::f32, "wmma takes no f32");
  const Builtin builtin = device.amd_family == AmdFamily::rdna3 ? rdna3_builtin(type) : rdna4_builtin(type);
  WaveInstruction instruction = describe(builtin, Path::amd_wmma, type, device);
  instruction.tilings = {{128, 128, 64, 32, 64}, {128, 128, 32, 32, 64}, {128, 64, 64, 32, 32},
                         {64, 128, 64, 32, 32},  {256, 32, 32, 32, 32},  {128, 32, 64, 32, 32},
                         {64, 64, 64, 32, 32},   {32, 32, 128, 16, 16},  {128, 16, 64, 32, 16}};
  return instruction;
}

}  // namespace

constexpr Unit kAmdMfmaUnit = wave_unit<choose_mfma>("mfma");
constexpr Unit kAmdWmmaUnit = wave_unit<choose_wmma>("wmma");

}  // namespace clconv::core::igemm
