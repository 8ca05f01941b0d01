#include "device/architectures.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace clconv::core {
namespace {

using enum AmdFamily;
using enum Vendor;

// The rates of sm_90 were measured. All others are the vendors' nominal ones or estimates, and only rank kernels.
// A work-item has 256 registers on AMD's GPUs and 128 on Intel's, but their compilers take a quarter or more of them
// beyond what a kernel's footprint counts. scripts/compile_offline.py checks these budgets.
// clang-format off
constexpr auto kArchitectures = std::to_array<Architecture>({
//                           a group           a compute unit                         a card
//                            items local KiB  wave items  regs  item local FMA matrix                    units  MHz  memory, cache TB/s, MiB
  {"sm_61",   nvidia, none,  {1024,  48},      {32, 2048,  64, 255,  96, 128,    0}, {"GeForce GTX 1080 Ti",  28, 1582, 0.48, 1.0,   3}},
  {"sm_70",   nvidia, none,  {1024,  48},      {32, 2048,  64, 255,  96,  64,  512}, {"Tesla V100",           80, 1530, 0.90, 2.2,   6}},
  {"sm_75",   nvidia, none,  {1024,  48},      {32, 1024,  64, 255,  64,  64,  512}, {"Tesla T4",             40, 1590, 0.32, 1.3,   4}},
  {"sm_80",   nvidia, none,  {1024,  48, 163}, {32, 2048,  64, 255, 164,  64, 1024}, {"A100",                108, 1410, 1.55, 4.0,  40}},
  {"sm_86",   nvidia, none,  {1024,  48,  99}, {32, 1536,  64, 255, 100, 128,  256}, {"GeForce RTX 3090",     82, 1695, 0.94, 2.3,   6}},
  {"sm_89",   nvidia, none,  {1024,  48,  99}, {32, 1536,  64, 255, 100, 128,  256}, {"GeForce RTX 4090",    128, 2520, 1.01, 5.0,  72}},
  {"sm_90",   nvidia, none,  {1024,  48, 227}, {32, 2048,  64, 255, 228, 128, 2048}, {"H100 SXM",            132, 1980, 3.00, 5.5,  50}},
  {"sm_100",  nvidia, none,  {1024,  48, 227}, {32, 2048,  64, 255, 228, 128, 2048}, {"B200",                148, 1965, 7.70, 9.0, 126}},
  {"sm_120",  nvidia, none,  {1024,  48,  99}, {32, 1536,  64, 255, 100, 128,  256}, {"GeForce RTX 5090",    170, 2407, 1.79, 7.0,  96}},
  {"gfx906",  amd,    gcn,   { 256,  64},      {64, 2560,  64, 192,  64,  64,    0}, {"Instinct MI50",        60, 1725, 1.02, 1.8,   4}},
  {"gfx90a",  amd,    cdna2, { 256,  64},      {64, 2048, 128, 192,  64,  64,  512}, {"Instinct MI210",      104, 1700, 1.64, 3.5,   8}},
  {"gfx942",  amd,    cdna3, { 256,  64},      {64, 2048, 128, 192,  64, 128, 1024}, {"Instinct MI300X",     304, 2100, 5.30, 17., 256}},
  {"gfx1030", amd,    rdna2, { 256,  64},      {32, 2048, 128, 192, 128, 128,    0}, {"Radeon RX 6900 XT",    40, 2250, 0.51, 1.9, 128}},
  {"gfx1100", amd,    rdna3, { 256,  64},      {32, 2048, 192, 192, 128, 256,  512}, {"Radeon RX 7900 XTX",   48, 2500, 0.96, 2.9,  96}},
  {"gfx1102", amd,    rdna3, { 256,  64},      {32, 2048, 128, 192, 128, 256,  512}, {"Radeon RX 7600",       16, 2655, 0.29, 1.0,  32}},
  {"gfx1201", amd,    rdna4, { 256,  64},      {32, 2048, 192, 192, 128, 256, 1024}, {"Radeon RX 9070 XT",    32, 2970, 0.64, 2.4,  64}},
  {"tgllp",   intel,  none,  { 512,  64},      { 8, 1792, 112,  88, 128, 128,    0}, {"Iris Xe",               6, 1300, 0.06, 0.3,   4}},
  {"acm-g10", intel,  none,  {1024,  64},      { 8, 2048, 128,  88, 128, 128, 1024}, {"Arc A770",             32, 2100, 0.56, 2.0,  16}},
  {"pvc",     intel,  none,  {1024, 128},      {16, 2048, 128,  88, 128, 128, 2048}, {"Data Center Max 1100", 56, 1550, 1.23, 3.2, 108}},
  {"bmg",     intel,  none,  {1024, 128},      {16, 2048, 128,  88, 128, 128, 1024}, {"Arc B580",             20, 2670, 0.46, 1.7,  18}},
  {"lnl-m",   intel,  none,  {1024, 128},      {16, 2048, 128,  88, 128, 128, 1024}, {"Arc 140V",              8, 2050, 0.14, 0.5,   8}},
});
// clang-format on

/// Whether its card is built for data centres, with no output for a display.
bool is_headless(std::string_view name) {
  return std::ranges::count(split("sm_70 sm_75 sm_80 sm_90 sm_100 pvc", ' '), name) > 0;
}

void add_paths(DeviceInfo& device) {
  const auto add_if = [&](bool present, Path path) {
    if (present) device.state(path) = {.present = true, .obstacle = ""};
  };
  const int capability = compute_capability(device.architecture);
  add_if(capability >= 61, Path::nvidia_ptx);
  add_if(capability >= 70, Path::nvidia_chain);
  add_if(capability >= 70, Path::nvidia_join);
  add_if(capability >= 75, Path::nvidia_mma);
  add_if(capability >= 75, Path::nvidia_u8);
  add_if(device.large_local_bytes > 0, Path::nvidia_large_local);
  add_if(capability == 90, Path::nvidia_wgmma);
  add_if(capability == 90, Path::nvidia_subpixels);
  add_if(capability == 90, Path::nvidia_amend);
  add_if(capability == 90, Path::nvidia_planes);
  add_if(device.vendor == amd, Path::amd_dot);
  add_if(device.amd_family == cdna2 || device.amd_family == cdna3, Path::amd_mfma);
  add_if(device.amd_family == rdna3 || device.amd_family == rdna4, Path::amd_wmma);
  add_if(device.vendor == intel && device.unit_matrix_fmas > 0, Path::intel_dpas);
}

}  // namespace

std::span<const Architecture> architectures() { return kArchitectures; }

const Architecture* find_architecture(std::string_view name) {
  const auto found = std::ranges::find(kArchitectures, name, &Architecture::name);
  return found == kArchitectures.end() ? nullptr : &*found;
}

int compute_capability(std::string_view architecture) {
  constexpr std::string_view kPrefix = "sm_";
  if (!architecture.starts_with(kPrefix)) return 0;
  return static_cast<int>(parse_integer(architecture.substr(kPrefix.size())).value_or(0));
}

DeviceInfo portable_device() {
  DeviceInfo device;
  for (const Path path : {Path::emulation, Path::clblast}) {
    device.state(path) = {.present = true, .obstacle = "it is off unless asked for"};
  }
  return device;
}

DeviceInfo typical_device(const Architecture& architecture) {
  const auto& [name, vendor, amd_family, group, unit, card] = architecture;
  DeviceInfo device = portable_device();
  device.name = card.name;
  device.vendor = vendor;
  device.architecture = name;
  device.amd_family = amd_family;

  device.max_group_size = group.items;
  device.local_bytes = int64_t{group.local_kib} << 10;
  device.large_local_bytes = int64_t{group.large_local_kib} << 10;

  device.compute_units = card.units;
  device.wave_size = unit.wave_size;
  device.unit_items = unit.items;
  device.unit_registers = unit.kilo_registers << 10;
  device.item_registers = unit.item_registers;
  device.unit_local_bytes = int64_t{unit.local_kib} << 10;

  device.clock_hz = card.megahertz * 1e6;
  device.unit_fmas = unit.fmas;
  device.unit_matrix_fmas = unit.matrix_fmas;
  device.memory_bytes_per_second = card.memory_terabytes_per_second * 1e12;
  device.cache_bytes_per_second = card.cache_terabytes_per_second * 1e12;
  device.cache_bytes = int64_t{card.cache_mib} << 20;
  if (vendor == nvidia) device.launch_seconds = 3e-6;
  if (vendor == nvidia) device.launch_limits.items = LaunchLimits::kAnyItems;
  if (is_headless(name) || amd_family == cdna2 || amd_family == cdna3)
    device.launch_limits.seconds = LaunchLimits::kAnySeconds;
  add_paths(device);
  return device;
}

}  // namespace clconv::core
