#include "device/stand_in.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "device/architectures.hpp"

namespace clconv::core {
namespace {

template <typename... Parts>
[[noreturn]] void refuse(const DeviceInfo& stand_in, const Parts&... reason) {
  fail(Status::invalid_argument, stand_in.real().name, " cannot stand in for ", stand_in.chosen_as, ": ", reason...);
}

/// Even without its paths, a vendor's card gets that vendor's compiler options and attributes.
void check_instruction_set(const DeviceInfo& stand_in) {
  const DeviceInfo& device = stand_in.real();
  if (stand_in.vendor == Vendor::unknown) return;
  if (stand_in.vendor != device.vendor) {
    refuse(stand_in, "that needs a card of the same vendor, under the vendor's own driver",
           stand_in.can_use(Path::emulation)
               ? "; emulation replaces only the matrix instruction, in the kernels igemm/twin-*, which need no stand-in"
               : "");
  }
  if (compute_capability(stand_in.architecture) > compute_capability(device.architecture)) {
    refuse(stand_in, "that is newer than its own ", device.architecture);
  }
  if (stand_in.amd_family != device.amd_family || stand_in.wave_size != device.wave_size) {
    refuse(stand_in, "that is of another family, whose waves or instructions differ");
  }
}

/// The path without which no kernel takes this one.
Path basis_of(Path path) {
  if (path == Path::nvidia_subpixels || path == Path::nvidia_amend || path == Path::nvidia_planes) {
    return Path::nvidia_wgmma;
  }
  return path == Path::nvidia_u8 ? Path::nvidia_mma : path;
}

void check_paths(const DeviceInfo& stand_in) {
  for (size_t index = 0; index < kPathNames.size(); ++index) {
    const auto path = static_cast<Path>(index);
    const PathState& own = stand_in.real().state(path);
    const bool is_used = stand_in.can_use(path) && stand_in.can_use(basis_of(path));
    if (is_used && !own.present) give_up_standing_in(stand_in, path, own.obstacle);
  }
}

void check_limits(const DeviceInfo& stand_in) {
  const DeviceInfo& device = stand_in.real();
  const auto check = [&](int64_t wanted, int64_t limit, std::string_view what) {
    if (wanted > limit) refuse(stand_in, "that allows ", wanted, what, ", and the device only ", limit);
  };
  check(stand_in.max_group_size, device.max_group_size, " work-items in a group");
  check(stand_in.local_bytes, device.local_bytes, " bytes of local memory");
  check(stand_in.most_local_bytes(), device.most_local_bytes(), " bytes of local memory with nvidia-large-local");
}

}  // namespace

DeviceInfo stand_in_for(std::string_view name, DeviceInfo target, const DeviceInfo& device) {
  DeviceInfo stand_in = std::move(target);
  stand_in.chosen_as = name;
  stand_in.hardware = std::make_shared<const DeviceInfo>(device);
  // Verdicts and tuning results are stored under these three, and so stay apart from the device's own.
  stand_in.name = concat(device.name, " standing in for ", name);
  stand_in.platform = device.platform;
  stand_in.driver = device.driver;
  stand_in.max_buffer_bytes = device.max_buffer_bytes;
  stand_in.launch_limits = {std::min(stand_in.launch_limits.items, device.launch_limits.items),
                            std::min(stand_in.launch_limits.seconds, device.launch_limits.seconds)};
  check_instruction_set(stand_in);
  check_paths(stand_in);
  check_limits(stand_in);
  return stand_in;
}

void give_up_standing_in(const DeviceInfo& stand_in, Path path, std::string_view obstacle) {
  refuse(stand_in, "that uses ", name_of(path), " unless it is disabled, but ", obstacle);
}

}  // namespace clconv::core
