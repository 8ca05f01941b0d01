#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/session.hpp"
#include "cli/table.hpp"
#include "device/device_info.hpp"

namespace clconv::cli {
namespace {

void describe(const Session& session, Console& console) {
  const EngineInfo info = session.engine.info();
  const auto memory_mib = core::cl_info<cl_ulong>(session.device, CL_DEVICE_GLOBAL_MEM_SIZE) >> 20U;
  const auto print = [&](const std::string& label, const std::string& text) {
    console.print("   " + aligned_line({{"", 16}, {""}}, {label, text}));
  };
  print("platform", info.platform);
  print("driver", info.driver);
  if (!info.architecture.empty()) print("architecture", info.architecture);
  print("size", core::concat(info.compute_units, " compute units, ", memory_mib, " MiB"));

  std::vector<std::string> usable = {"portable"};
  for (const PathInfo& path : session.engine.paths()) {
    if (path.usable) usable.push_back(path.name);
    if (!path.usable && path.reason != core::PathState{}.obstacle) print(path.name, "not used: " + path.reason);
  }
  print("paths", core::join(usable, ", "));
}

}  // namespace

Exit devices_command(const Options& options, Console& console) {
  cl_device_id chosen = find_device(options.device);
  Exit exit = Exit::success;
  size_t index = 0;
  for (cl_device_id device : list_devices()) {
    const char* mark = options.device.empty() ? " (default)" : " (selected)";
    console.print(
        core::concat(index++, ": ", core::cl_info<std::string>(device, CL_DEVICE_NAME), device == chosen ? mark : ""));
    try {
      describe(Session(device, options, console), console);
    } catch (const std::runtime_error& error) {  // one broken driver must not hide the other devices
      console.print(core::concat("   cannot be used: ", error.what()));
      if (device == chosen) exit = Exit::failure;
    }
  }
  console.print("\nAbsent cards for --target: " + core::join(target_names(), ", "));
  return exit;
}

}  // namespace clconv::cli
