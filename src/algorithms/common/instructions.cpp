#include "algorithms/common/instructions.hpp"

#include <array>

#include "algorithms/common/refusal.hpp"
#include "base/text.hpp"
#include "device/architectures.hpp"
#include "device/targets.hpp"

namespace clconv::core {
namespace {

using enum AmdFamily;
using enum Path;
using enum Type;

constexpr std::string_view kMma = "arch/nvidia_mma.cl", kMfma = "arch/amd_mfma.cl", kWmma = "arch/amd_wmma.cl",
                           kDpas = "arch/intel_dpas.cl";
constexpr std::string_view kNvidia = "arch/lane_maps/nvidia.cl", kCdna = "arch/lane_maps/cdna.cl",
                           kRdna3 = "arch/lane_maps/rdna3.cl", kRdna4 = "arch/lane_maps/rdna4.cl",
                           kXmx = "arch/lane_maps/xmx.cl";

constexpr int kTuring = 75, kAmpere = 80;

// For each card and type, the deepest comes first.
// clang-format off
constexpr auto kInstructions = std::to_array<MatrixInstruction>({
// path       family wave type  m   n   k  rate   wrapper, name                                a_bits, b_bits     bytes   lane map generation
  {nvidia_mma, none,  32, f16,  16,  8, 16, 1,     kMma,  "m16n8k16.row.col.f32.f16.f16.f32",   "uint4",  "uint2", 16,  8, kNvidia, kAmpere},
  {nvidia_mma, none,  32, f16,  16,  8,  8, 1,     kMma,  "m16n8k8.row.col.f32.f16.f16.f32",    "uint2",  "uint",   8,  4, kNvidia, kAmpere},
  {nvidia_mma, none,  32, bf16, 16,  8, 16, 1,     kMma,  "m16n8k16.row.col.f32.bf16.bf16.f32", "uint4",  "uint2", 16,  8, kNvidia, kAmpere},
  {nvidia_mma, none,  32, bf16, 16,  8,  8, 1,     kMma,  "m16n8k8.row.col.f32.bf16.bf16.f32",  "uint2",  "uint",   8,  4, kNvidia, kAmpere},
  {nvidia_mma, none,  32, i8,   16,  8, 32, 2,     kMma,  "m16n8k32.row.col.s32.s8.s8.s32",     "uint4",  "uint2", 16,  8, kNvidia, kAmpere},
  {nvidia_mma, none,  32, f32,  16,  8,  8, 0.5,   kMma,  "m16n8k8.row.col.f32.tf32.tf32.f32",  "uint4",  "uint2", 16,  8, kNvidia, kAmpere},
  {nvidia_mma, none,  32, f16,  16,  8,  8, 1,     kMma,  "m16n8k8.row.col.f32.f16.f16.f32",    "uint2",  "uint",   8,  4, kNvidia, kTuring},
  {nvidia_mma, none,  32, i8,    8,  8, 16, 2,     kMma,  "m8n8k16.row.col.s32.s8.s8.s32",      "uint",   "uint",   4,  4, kNvidia, kTuring},
  {amd_mfma,   cdna2, 64, f16,  16, 16, 16, 1,     kMfma, "f32_16x16x16f16",                    "int2",   "int2",   8,  8, kCdna},
  {amd_mfma,   cdna2, 64, bf16, 16, 16, 16, 1,     kMfma, "f32_16x16x16bf16_1k",                "int2",   "int2",   8,  8, kCdna},
  {amd_mfma,   cdna2, 64, i8,   16, 16, 16, 1,     kMfma, "i32_16x16x16i8",                     "int",    "int",    4,  4, kCdna},
  {amd_mfma,   cdna2, 64, f32,  16, 16,  4, 0.25,  kMfma, "f32_16x16x4f32",                     "int",    "int",    4,  4, kCdna},
  {amd_mfma,   cdna3, 64, f16,  16, 16, 16, 1,     kMfma, "f32_16x16x16f16",                    "int2",   "int2",   8,  8, kCdna},
  {amd_mfma,   cdna3, 64, bf16, 16, 16, 16, 1,     kMfma, "f32_16x16x16bf16_1k",                "int2",   "int2",   8,  8, kCdna},
  {amd_mfma,   cdna3, 64, i8,   16, 16, 32, 2,     kMfma, "i32_16x16x32_i8",                    "int2",   "int2",   8,  8, kCdna},
  {amd_mfma,   cdna3, 64, f32,  16, 16,  4, 0.125, kMfma, "f32_16x16x4f32",                     "int",    "int",    4,  4, kCdna},
  {amd_wmma,   rdna3, 32, f16,  16, 16, 16, 1,     kWmma, "f32_16x16x16_f16_w32",               "int8",   "int8",  32, 32, kRdna3},
  {amd_wmma,   rdna3, 32, bf16, 16, 16, 16, 1,     kWmma, "f32_16x16x16_bf16_w32",              "int8",   "int8",  32, 32, kRdna3},
  {amd_wmma,   rdna3, 32, i8,   16, 16, 16, 1,     kWmma, "i32_16x16x16_iu8_w32",               "int4",   "int4",  16, 16, kRdna3},
  {amd_wmma,   rdna4, 32, f16,  16, 16, 16, 1,     kWmma, "f32_16x16x16_f16_w32_gfx12",         "int4",   "int4",  16, 16, kRdna4},
  {amd_wmma,   rdna4, 32, bf16, 16, 16, 16, 1,     kWmma, "f32_16x16x16_bf16_w32_gfx12",        "int4",   "int4",  16, 16, kRdna4},
  {amd_wmma,   rdna4, 32, i8,   16, 16, 16, 2,     kWmma, "i32_16x16x16_iu8_w32_gfx12",         "int2",   "int2",   8,  8, kRdna4},
  {intel_dpas, none,   8, f16,   8,  8, 16, 1,     kDpas, "f16_f16_matrix_mad_k16",             "int8",   "int8",  32, 32, kXmx},
  {intel_dpas, none,   8, bf16,  8,  8, 16, 1,     kDpas, "bf16_bf16_matrix_mad_k16",           "int8",   "int8",  32, 32, kXmx},
  {intel_dpas, none,   8, i8,    8,  8, 32, 2,     kDpas, "i8_i8_matrix_mad_k32",               "int8",   "int8",  32, 32, kXmx},
  {intel_dpas, none,  16, f16,   8, 16, 16, 1,     kDpas, "f16_f16_matrix_mad_k16",             "short8", "int8",  16, 32, kXmx},
  {intel_dpas, none,  16, bf16,  8, 16, 16, 1,     kDpas, "bf16_bf16_matrix_mad_k16",           "short8", "int8",  16, 32, kXmx},
  {intel_dpas, none,  16, i8,    8, 16, 32, 2,     kDpas, "i8_i8_matrix_mad_k32",               "short8", "int8",  16, 32, kXmx},
});
// clang-format on

/// The type in which AMD's built-in functions take a lane's bits.
std::string amd_operand(const MatrixInstruction& instruction) {
  switch (instruction.type) {
    case f16: return concat("half", instruction.a_bytes / 2);
    case bf16: return concat("short", instruction.a_bytes / 2);
    case f32: return "float";
    default: return std::string(instruction.path == amd_mfma && instruction.a_bytes == 8 ? "long" : instruction.a_bits);
  }
}

std::string nvidia_name(const MatrixUnit& unit) {
  const std::string bytes = concat(unit.a_is_unsigned ? ".u8" : ".s8", unit.b_is_unsigned ? ".u8" : ".s8");
  return concat('"', replace_all(unit.instruction.name, ".s8.s8", bytes), '"');
}

void describe_wrapper(const MatrixUnit& unit, KernelBuilder& kernel) {
  const MatrixInstruction& instruction = unit.instruction;
  kernel.define("MMA_WRAPPER", instruction.wrapper);
  kernel.define("MMA_NAME", instruction.path == nvidia_mma ? nvidia_name(unit) : concat(instruction.name));
  kernel.define("MMA_IS_INTEGER", is_integer(instruction.type));
  if (instruction.path == nvidia_mma) {
    kernel.define("MMA_IS_DEEP", instruction.a_bytes == 16);
  } else if (instruction.path == intel_dpas) {
    kernel.attribute(concat("intel_reqd_sub_group_size(", instruction.wave_size, ')'));
  } else {
    kernel.define("MMA_OPERAND", amd_operand(instruction));
    // With room for only one wave, the compiler would keep CDNA's sums in a second set of registers.
    kernel.attribute("amdgpu_waves_per_eu(2)");
  }
}

int generation_of(const DeviceInfo& device) { return std::min(compute_capability(device.architecture), kAmpere); }

bool is_barred(const DeviceInfo& device, Type type) {
  return bytes_of(type) == 2 && !device.half_matrix_obstacle.empty();
}

const MatrixInstruction* find_instruction(const DeviceInfo& device, Path path, Type type, int most_k) {
  const int generation = generation_of(device);
  const auto found = std::ranges::find_if(kInstructions, [&](const MatrixInstruction& row) {
    return row.path == path && row.amd_family == device.amd_family && row.generation == generation &&
           row.wave_size == device.wave_size && row.type == type && row.k <= most_k;
  });
  return found == kInstructions.end() ? nullptr : &*found;
}

}  // namespace

bool has_matrix_instruction(const DeviceInfo& device, Path path, Type type) {
  return device.can_use(path) && !is_barred(device, type) &&
         find_instruction(device, path, type, std::numeric_limits<int>::max()) != nullptr;
}

const MatrixInstruction& matrix_instruction(const DeviceInfo& device, Path path, Type type, int most_k) {
  require_path(device, path);
  require(!is_barred(device, type), "needs ", name_of(path), ", but ", device.half_matrix_obstacle);
  const MatrixInstruction* found = find_instruction(device, path, type, most_k);
  require(found != nullptr, name_of(path), " takes no ", name_of(type), " on ", device.architecture);
  return *found;
}

MatrixUnit nvidia_matrix_unit(const DeviceInfo& device, Type type, int most_k) {
  if (device.can_use(nvidia_mma) || !device.can_use(emulation)) {
    return {matrix_instruction(device, nvidia_mma, type, most_k)};
  }
  return {matrix_instruction(named_target("sm_80"), nvidia_mma, type, most_k), true};
}

double peak_matrix_fmas(const DeviceInfo& device, Type type) {
  for (const Path path : {nvidia_mma, amd_mfma, amd_wmma, intel_dpas}) {
    const MatrixInstruction* found = find_instruction(device, path, type, std::numeric_limits<int>::max());
    if (found != nullptr) return device.unit_matrix_fmas * found->rate;
  }
  return 0;
}

double matrix_fmas(const MatrixInstruction& instruction, const DeviceInfo& device) {
  constexpr double kNvidiaShare = 0.95, kHopperShare = 0.62;  // whose full rate only wgmma reaches
  const double share = instruction.path != nvidia_mma   ? 1
                       : device.architecture == "sm_90" ? kHopperShare
                                                        : kNvidiaShare;
  return device.unit_matrix_fmas * share * instruction.rate;
}

void describe(const MatrixUnit& unit, KernelBuilder& kernel, Recipe& recipe) {
  const MatrixInstruction& instruction = unit.instruction;
  recipe.paths.insert(unit.path());
  kernel.define("WAVE_SIZE", instruction.wave_size);
  kernel.define("IS_EMULATED", unit.emulated);
  kernel.define("MMA_M", instruction.m);
  kernel.define("MMA_N", instruction.n);
  kernel.define("MMA_K", instruction.k);
  kernel.define("MMA_A_BITS", instruction.a_bits);
  kernel.define("MMA_B_BITS", instruction.b_bits);
  kernel.define("LANE_SUMS", instruction.m * instruction.n / instruction.wave_size);
  if (!unit.emulated) return describe_wrapper(unit, kernel);
  kernel.define("LANE_MAP", instruction.lane_map);
  kernel.define("MMA_A_IS_UNSIGNED", unit.a_is_unsigned);
  kernel.define("MMA_B_IS_UNSIGNED", unit.b_is_unsigned);
  kernel.define("MAILBOX_WORDS", unit.mailbox_bytes() / 4);
}

void describe_wave(const DeviceInfo& device, KernelBuilder& kernel) {
  kernel.define("WAVE_SIZE", device.wave_size);
  kernel.define("IS_EMULATED", false);
}

DotProduct dot_product_of(const DeviceInfo& device) {
  constexpr double kNvidiaDotsPerClock = 64;  // of a compute unit
  constexpr double kHalfRateSlots = 2, kPortableSlots = 10;
  if (device.can_use(Path::nvidia_ptx))
    return {"arch/dot_nvidia.cl", Path::nvidia_ptx, device.unit_fmas / kNvidiaDotsPerClock};
  // Intel's compiler finds its own instruction in the plain arithmetic.
  if (!device.can_use(Path::amd_dot))
    return {"arch/dot_portable.cl", {}, device.vendor == Vendor::intel ? kHalfRateSlots : kPortableSlots};
  const bool has_signs = device.amd_family == AmdFamily::rdna3 || device.amd_family == AmdFamily::rdna4;
  return {has_signs ? "arch/dot_amd_rdna3.cl" : "arch/dot_amd.cl", Path::amd_dot, has_signs ? kHalfRateSlots : 1};
}

AsyncCopy async_copy(const DeviceInfo& device) {
  return device.can_use(nvidia_mma) && generation_of(device) == kAmpere ? AsyncCopy::native : AsyncCopy::none;
}

AsyncCopy async_copy(const MatrixUnit& unit, const DeviceInfo& device) {
  if (!unit.emulated) return async_copy(device);
  return unit.instruction.generation == kAmpere ? AsyncCopy::emulated : AsyncCopy::none;
}

void describe(AsyncCopy copy, KernelBuilder& kernel, Recipe& recipe) {
  constexpr std::array kFiles = {"arch/copies_none.cl", "arch/copies_nvidia.cl", "arch/copies_emulated.cl"};
  kernel.define("ASYNC_COPIES", kFiles.at(static_cast<size_t>(copy)));
  if (copy != AsyncCopy::none) recipe.paths.insert(copy == AsyncCopy::native ? nvidia_mma : emulation);
}

bool emulates_counters(const DeviceInfo& device) { return device.is_cpu && device.can_use(emulation); }

void describe_counters(Path path, const DeviceInfo& device, KernelBuilder& kernel, Recipe& recipe) {
  kernel.define("COUNTERS", emulates_counters(device) ? "arch/counters_emulated.cl" : "arch/counters_nvidia.cl");
  recipe.paths.insert(emulates_counters(device) ? emulation : path);
}

}  // namespace clconv::core
