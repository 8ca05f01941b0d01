#include "device/recognition.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <tuple>
#include <utility>

#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "device/architectures.hpp"

namespace clconv::core {
namespace {

/// The nearest architecture, with its totals scaled to a card of `units` compute units.
DeviceInfo scaled_device(const Architecture& nearest, std::string_view architecture, int units) {
  Architecture own = nearest;
  own.name = architecture;
  DeviceInfo device = typical_device(own);
  device.compute_units = std::max(units, 1);
  const double scale = ratio(device.compute_units, nearest.card.units);
  device.memory_bytes_per_second *= scale;
  device.cache_bytes_per_second *= scale;
  device.cache_bytes = static_cast<int64_t>(product(device.cache_bytes, scale));
  return device;
}

/// TU116 and TU117 accept the instructions, but run them on their plain f16 units. Only the name tells.
bool lacks_tensor_cores(std::string_view turing_name) {
  const std::vector<std::string_view> models = split("GTX MX450 MX550 T400 T500 T550 T600 T1000 T1200 T2000 30HX", ' ');
  const std::vector<std::string_view> words = split(turing_name, ' ');
  return std::ranges::find_first_of(words, models) != words.end();
}

/// What a path needs of NVIDIA's driver, where that is more than the first driver of its oldest card has.
struct DriverNeed {
  Path path;
  int release;
  std::string_view reason;
};
constexpr std::string_view kNoLdmatrix = "older ones lack ldmatrix";  // of PTX 6.5
// Releases 545 and 550 accept tensormap.replace, but take its strides in units of 16 bytes. No probe may try that: the
// copy engine would read far beyond the tensors.
constexpr std::string_view kNoTensorMaps = "older ones build tensor maps differently or not at all";
constexpr std::array kDriverNeeds = {
    DriverNeed{Path::nvidia_mma, 440, kNoLdmatrix},     DriverNeed{Path::nvidia_u8, 440, kNoLdmatrix},
    DriverNeed{Path::nvidia_wgmma, 555, kNoTensorMaps}, DriverNeed{Path::nvidia_subpixels, 555, kNoTensorMaps},
    DriverNeed{Path::nvidia_amend, 555, kNoTensorMaps}, DriverNeed{Path::nvidia_planes, 555, kNoTensorMaps},
};

/// `driver` is such as "580.95.05". One of another form is left to the probes.
void keep_to_nvidia_driver(DeviceInfo& device, std::string_view driver) {
  const std::optional<int64_t> own = parse_integer(driver.substr(0, driver.find('.')));
  for (const auto& [path, release, reason] : kDriverNeeds) {
    if (!own || *own >= release || !device.state(path).present) continue;
    device.state(path) = {
        .obstacle = concat("it needs driver ", release, " or later, and this is ", driver, " (", reason, ')')};
  }
}

std::optional<DeviceInfo> recognise_nvidia(const DriverReport& report) {
  if (report.compute_capability == 0) return std::nullopt;
  const Architecture* nearest = &architectures().front();
  for (const Architecture& known : architectures()) {
    if (known.vendor == Vendor::nvidia && compute_capability(known.name) <= report.compute_capability) nearest = &known;
  }
  DeviceInfo device = scaled_device(*nearest, concat("sm_", report.compute_capability), report.compute_units);
  device.launch_limits.seconds = report.has_watchdog ? LaunchLimits::kDisplaySeconds : LaunchLimits::kAnySeconds;
  if (contains(report.name, "H200")) device.memory_bytes_per_second = 4.2e12;
  if (report.compute_capability == 75 && lacks_tensor_cores(report.name)) {
    device.state(Path::nvidia_mma) =
        device.state(Path::nvidia_u8) = {.obstacle = "this Turing chip has no tensor cores"};
    device.unit_matrix_fmas = 0;
  }
  keep_to_nvidia_driver(device, report.driver);
  return device;
}

/// A builtin that a chip lacks can end the process inside AMD's compiler, so chips are listed and never guessed.
const Architecture* nearest_amd(std::string_view chip) {
  static constexpr auto kRelatives = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"gfx906", "gfx908"},
      {"gfx942", "gfx940 gfx941 gfx950"},
      {"gfx1030", "gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036"},
      {"gfx1100", "gfx1101 gfx1151"},
      {"gfx1102", "gfx1103 gfx1150 gfx1152 gfx1153"},
      {"gfx1201", "gfx1200"},
  });
  for (const auto& [known, relatives] : kRelatives) {
    if (std::ranges::count(split(relatives, ' '), chip) > 0) return find_architecture(known);
  }
  return chip.starts_with("gfx") ? find_architecture(chip) : nullptr;
}

std::optional<DeviceInfo> recognise_amd(const DriverReport& report) {
  const std::string_view chip = split(report.name, ':').front();  // of "gfx90a:sramecc+:xnack-"
  const Architecture* nearest = nearest_amd(chip);
  if (nearest == nullptr) return std::nullopt;
  DeviceInfo device = scaled_device(*nearest, chip, report.compute_units);
  if (report.wave_size != device.wave_size && device.state(Path::amd_wmma).present) {
    device.state(Path::amd_wmma) = {.obstacle = concat("it needs waves of 32, and the driver has ", report.wave_size)};
  }
  return device;
}

/// Drivers since 2023 pack the version as 10 bits of architecture, 8 of release and 14 more.
uint32_t intel_major(uint32_t ip_version) { return ip_version >> 22; }

std::string intel_architecture(uint32_t ip_version) {
  const uint32_t major = intel_major(ip_version);
  if (major == 0) return "";
  const std::string version = concat(major, ".", (ip_version >> 14) & 0xff);
  if (version == "12.0") return "tgllp";
  if (version == "12.55") return "acm-g10";
  if (version == "12.60") return "pvc";
  if (version == "20.1" || version == "20.2") return "bmg";
  if (version == "20.4") return "lnl-m";
  return concat("intel-", version);
}

std::string_view nearest_intel(const DriverReport& report, bool has_dpas) {
  constexpr uint32_t kXe2 = 20;
  if (report.wave_size == 8) return has_dpas ? "acm-g10" : "tgllp";
  if (intel_major(report.ip_version) < kXe2) return "pvc";
  return report.shares_host_memory ? "lnl-m" : "bmg";
}

/// Intel's matrix units are an extension with a specification, so what the driver offers decides, not the chip's name.
std::optional<DeviceInfo> recognise_intel(const DriverReport& report) {
  if (report.wave_size != 8 && report.wave_size != 16) return std::nullopt;
  const bool has_dpas = report.has_extension("cl_intel_subgroup_matrix_multiply_accumulate");
  Architecture nearest = *find_architecture(nearest_intel(report, has_dpas));
  if (!has_dpas) nearest.unit.matrix_fmas = 0;
  const int engines_per_core = nearest.unit.fmas / nearest.unit.wave_size;  // the driver counts vector engines
  return scaled_device(nearest, intel_architecture(report.ip_version), report.compute_units / engines_per_core);
}

std::optional<DeviceInfo> recognise_gpu(const DriverReport& report) {
  if (report.kind != DeviceKind::gpu) return std::nullopt;
  if (report.platform == "NVIDIA CUDA") return recognise_nvidia(report);
  if (report.platform == "AMD Accelerated Parallel Processing") return recognise_amd(report);
  if (report.platform.starts_with("Intel(R) OpenCL")) return recognise_intel(report);
  return std::nullopt;
}

DeviceInfo unknown_device(const DriverReport& report) {
  DeviceInfo device = portable_device();
  device.compute_units = std::max(report.compute_units, 1);
  device.cache_bytes = std::max(device.cache_bytes, report.cache_bytes);
  device.unit_local_bytes = std::max(device.unit_local_bytes, report.local_bytes);
  device.memory_bytes_per_second = report.shares_host_memory ? 5e10 : 1e10 * device.compute_units;
  device.cache_bytes_per_second = 3e10 * device.compute_units;
  return device;
}

DeviceInfo cpu_device(const DriverReport& report) {
  DeviceInfo device = unknown_device(report);
  device.is_cpu = true;
  device.wave_size = 1;
  device.vector_floats = std::clamp(report.vector_floats, 1, 16);
  device.clock_hz = 2.5e9;
  device.unit_fmas = 2.0 * device.vector_floats;  // two vector pipes
  device.memory_bytes_per_second = std::min(1e10 * device.compute_units, 1e11);
  device.launch_seconds = 2e-5;
  device.launch_limits.seconds = LaunchLimits::kAnySeconds;
  return device;
}

/// `text` is `prefix`, then major.minor, then anything. One of another form is given the benefit of the doubt.
bool is_below_1_2(std::string_view text, std::string_view prefix) {
  return text.starts_with(concat(prefix, "1.0")) || text.starts_with(concat(prefix, "1.1"));
}

/// A usable device comes first. Then a discrete card comes before an integrated one, and a card under its vendor's
/// driver before itself under another.
auto strength(const DriverReport& report) {
  const DeviceInfo device = recognise(report);
  return std::tuple(obstacle_of(report).empty(), report.kind, !report.shares_host_memory,
                    device.vendor != Vendor::unknown, product(device.compute_units, device.unit_fmas, device.clock_hz));
}

bool matches(const DriverReport& report, const std::string& lowercase_selector) {
  if (lowercase_selector == "gpu") return report.kind == DeviceKind::gpu;
  if (lowercase_selector == "cpu") return report.kind == DeviceKind::cpu;
  return contains(lowercase(concat(report.name, '\n', report.board_name, '\n', report.platform)), lowercase_selector);
}

}  // namespace

bool DriverReport::has_extension(std::string_view extension) const {
  return std::ranges::count(split(extensions, ' '), extension) > 0;
}

std::string obstacle_of(const DriverReport& report) {
  const bool is_old = is_below_1_2(report.version, "OpenCL ");
  if (!is_old && !is_below_1_2(report.language_version, "OpenCL C ")) return "";
  return concat("clconv needs OpenCL 1.2 or later, but ", report.name, " (", report.platform, ") has only \"",
                is_old ? report.version : report.language_version, '"');
}

DeviceInfo recognise(const DriverReport& report) {
  DeviceInfo device =
      report.kind == DeviceKind::cpu ? cpu_device(report) : recognise_gpu(report).value_or(unknown_device(report));
  device.name = report.board_name.empty() ? report.name : concat(report.board_name, " (", report.name, ")");
  device.platform = report.platform;
  device.driver = report.driver;
  device.max_group_size = report.max_group_size;
  device.local_bytes = report.local_bytes;
  device.max_buffer_bytes = report.max_buffer_bytes;
  constexpr int kLeastCredibleMegahertz = 100;  // some drivers report 0 or 1
  if (report.megahertz >= kLeastCredibleMegahertz) device.clock_hz = report.megahertz * 1e6;
  return device;
}

size_t select_device(std::span<const DriverReport> reports, std::string_view selector) {
  if (reports.empty()) {
    fail(Status::device_error,
         "no OpenCL platform with a device was found; install your GPU vendor's OpenCL driver, or PoCL for the CPU "
         "(pocl-opencl-icd on Debian and Ubuntu), and check with clinfo");
  }
  // A number beyond the list can still be part of a name, such as 4090; a small one would match by accident.
  const std::optional<int64_t> number = parse_integer(selector);
  if (number && *number >= 0 && std::cmp_less(*number, reports.size())) return static_cast<size_t>(*number);
  const bool is_index = number && *number < 100;

  std::optional<size_t> best;
  std::string listing;
  for (size_t index = 0; index < reports.size(); ++index) {
    const DriverReport& report = reports[index];
    listing += concat("\n  ", index, ": ", recognise(report).name, " (", report.platform, ")");
    if (is_index || !matches(report, lowercase(selector))) continue;
    if (!best || strength(reports[*best]) < strength(report)) best = index;
  }
  if (!best) {
    fail(Status::invalid_argument, "device=", selector,
         " matches no device; use gpu, cpu, or the index or part of the name of one of these:", listing);
  }
  return *best;
}

}  // namespace clconv::core
