// What choosing a kernel needs to know about a device, as plain data: read from a driver, or a named target's.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <string_view>

namespace clconv::core {

/// Something beyond portable OpenCL C 1.2. The engine proves a path before its first use, and users can switch it off.
enum class Path {
  nvidia_ptx,          // inline PTX of sm_61 and later: dp4a and float atomics
  nvidia_mma,          // mma.sync and ldmatrix of sm_75 and later, and cp.async of sm_80 and later
  nvidia_large_local,  // static local arrays beyond the reported size
  nvidia_wgmma,        // retargeting to sm_90a, with wgmma and tensor maps built on the device
  amd_dot,
  amd_mfma,
  amd_wmma,
  intel_dpas,
  emulation,         // the matrix instructions in portable code, for tests; off unless asked for
  clblast,           // off unless asked for
  nvidia_chain,      // work-groups that wait for each other, on sm_70 and later
  nvidia_join,       // work-groups that read each other's sums, likewise
  nvidia_u8,         // mma.sync and dp4a on unsigned bytes, and for zero points
  nvidia_subpixels,  // tensor maps that shuffle pixels
  nvidia_amend,      // warps that change a stage between the copy engine and wgmma
  nvidia_planes,     // tensor maps of planar tensors, and warps that gather those for wgmma
};
inline constexpr std::array<std::string_view, 16> kPathNames = {
    "nvidia-ptx", "nvidia-mma",       "nvidia-large-local", "nvidia-wgmma", "amd-dot",      "amd-mfma",
    "amd-wmma",   "intel-dpas",       "emulation",          "clblast",      "nvidia-chain", "nvidia-join",
    "nvidia-u8",  "nvidia-subpixels", "nvidia-amend",       "nvidia-planes"};

constexpr std::string_view name_of(Path path) { return kPathNames.at(static_cast<size_t>(path)); }

struct PathState {
  bool present = false;
  std::string obstacle = "the device does not have it";  // empty if the path is usable
};

enum class Vendor { unknown, nvidia, amd, intel };  // of the card and its driver both

/// AMD's instruction sets differ in which dot-product and matrix instructions they have, and in their lane layouts.
enum class AmdFamily { none, gcn, cdna2, cdna3, rdna2, rdna3, rdna4 };

/// What one launch may take. One that would pass either is made in parts.
struct LaunchLimits {
  static constexpr int64_t kAnyItems = std::numeric_limits<int64_t>::max();
  static constexpr double kAnySeconds = std::numeric_limits<double>::infinity();

  /// Windows resets a GPU whose task has run for 2 s. This leaves room for the model's error and a throttled clock.
  static constexpr double kDisplaySeconds = 0.1;

  int64_t items = std::numeric_limits<uint32_t>::max();  // AMD's driver refuses more, and others count in 32 bits
  double seconds = kDisplaySeconds;                      // by the cost model

  /// For a part that cannot be made shorter. Above this the tuner stays away, and a plan warns.
  double risky_seconds() const { return 3 * seconds; }

  bool operator==(const LaunchLimits&) const = default;
};

struct DeviceInfo {
  std::string name, platform, driver;
  Vendor vendor = Vendor::unknown;
  std::string architecture;  // "sm_90", "gfx942", "pvc"; empty if not recognised
  AmdFamily amd_family = AmdFamily::none;
  bool is_cpu = false;

  // Limits that a kernel must keep.
  int max_group_size = 256;
  int64_t local_bytes = 32 << 10;
  int64_t large_local_bytes = 0;  // with Path::nvidia_large_local
  int64_t max_buffer_bytes = int64_t{1} << 30;
  LaunchLimits launch_limits;

  // What one compute unit holds at once: an SM, a CU, an RDNA work-group processor, an Xe core or a CPU's thread.
  int compute_units = 1;
  int wave_size = 32;     // on Intel's GPUs, the smallest sub-group
  int vector_floats = 1;  // the native vector width of a CPU
  int unit_items = 1024;
  int unit_registers = 64 << 10;  // of 32 bits
  int item_registers = 128;       // the most that one work-item has before it spills
  int64_t unit_local_bytes = 64 << 10;

  // Nominal rates, for the cost model.
  double clock_hz = 1e9;
  double unit_fmas = 64;        // f32 multiply-adds a clock
  double unit_matrix_fmas = 0;  // f16 multiply-adds a clock on the matrix units
  double memory_bytes_per_second = 1e11;
  double cache_bytes_per_second = 3e11;  // from the last-level cache to all units
  int64_t cache_bytes = 1 << 20;
  double launch_seconds = 5e-6;

  std::array<PathState, kPathNames.size()> paths;
  std::string half_matrix_obstacle;  // what keeps one problem's f16 or bf16 off the matrix unit, if anything does

  // What the engine has seen the driver get wrong.
  bool miscompares_longs = false;  // that were widened from an int, with a constant
  bool cuts_loops_short = false;

  // Of a stand-in, whose figures and paths above are those of a named target.
  std::string chosen_as;
  std::shared_ptr<const DeviceInfo> hardware;

  /// What compiles and runs the kernels.
  const DeviceInfo& real() const { return hardware ? *hardware : *this; }

  bool has_flawed_driver() const { return miscompares_longs || cuts_loops_short; }

  PathState& state(Path path) { return paths.at(static_cast<size_t>(path)); }
  const PathState& state(Path path) const { return paths.at(static_cast<size_t>(path)); }
  bool can_use(Path path) const { return state(path).obstacle.empty(); }

  /// For a kernel's arrays. NVIDIA's compiler puts a byte of its own before them, and aligns the first.
  int64_t most_local_bytes() const {
    constexpr int64_t kWidestAlignment = 128;
    const int64_t allowed = can_use(Path::nvidia_large_local) ? large_local_bytes : local_bytes;
    return vendor == Vendor::nvidia && allowed >= large_local_bytes ? allowed - kWidestAlignment : allowed;
  }
};

}  // namespace clconv::core
