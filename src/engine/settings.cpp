#include "engine/settings.hpp"

#include <algorithm>
#include <cstdio>
#include <vector>

#include "base/error.hpp"
#include "device/stand_in.hpp"
#include "device/targets.hpp"
#include "runtime/clblast.hpp"
#include "runtime/files.hpp"

namespace clconv::core {
namespace {

std::string option_or_variable(const char* option, const char* variable, const std::string& otherwise = "") {
  return option != nullptr ? option : environment(variable).value_or(otherwise);
}

Log log_from(const clconv_engine_options& options) {
  if (options.log != nullptr) {
    return {[callback = options.log, user_data = options.log_user_data](LogLevel level, const std::string& line) {
      callback(static_cast<clconv_log_level>(level), line.c_str(), user_data);
    }};
  }
  const std::string wanted = environment("CLCONV_LOG").value_or("");
  if (wanted.empty() || wanted == "0") return {};
  return {[](LogLevel level, const std::string& line) {
    // A plan's line is a command as it stands.
    std::fputs(concat(level == LogLevel::warning ? "clconv warning: " : "", line, '\n').c_str(), stderr);
  }};
}

std::vector<Path> parse_paths(std::string_view list, std::string_view origin) {
  const std::string names = replace_all(lowercase(list), " ", ",");
  std::vector<Path> paths;
  for (const std::string_view name : split(names, ',')) {
    const size_t before = paths.size();
    for (size_t path = 0; path < kPathNames.size(); ++path) {
      if (name == kPathNames[path] || name == "all") paths.push_back(static_cast<Path>(path));
    }
    if (paths.size() == before && !name.empty()) {
      fail(Status::invalid_argument, origin, " names the unknown path \"", name, "\": use all, or some of ",
           join(kPathNames, ", "));
    }
  }
  return paths;
}

DeviceInfo with_chosen_paths(DeviceInfo device, const clconv_engine_options& options) {
  for (const Path path : parse_paths(options.enabled_paths != nullptr ? options.enabled_paths : "", "enabled_paths")) {
    if (device.state(path).present) device.state(path).obstacle.clear();
  }
  const std::string_view origin = options.disabled_paths != nullptr ? "disabled_paths" : "CLCONV_DISABLE";
  for (const Path path : parse_paths(option_or_variable(options.disabled_paths, "CLCONV_DISABLE"), origin)) {
    if (device.can_use(path)) device.state(path).obstacle = concat("it is switched off by ", origin);
  }
  if (device.can_use(Path::clblast) && !Clblast::is_installed()) {
    device.state(Path::clblast) = {.present = false, .obstacle = "the library is not installed"};
  }
  return device;
}

DeviceInfo with_chosen_launch_time(DeviceInfo device) {
  const std::string text = environment("CLCONV_LAUNCH_LIMIT_US").value_or("");
  if (text.empty()) return device;
  const int64_t us = parse_integer(text).value_or(-1);
  if (us < 0) {
    refuse_argument("CLCONV_LAUNCH_LIMIT_US is \"", text, "\": give a whole number of microseconds, or 0 for no limit");
  }
  device.launch_limits.seconds = us == 0 ? LaunchLimits::kAnySeconds : static_cast<double>(us) * 1e-6;
  return device;
}

}  // namespace

std::string cache_folder(const char* option) {
  const std::string user_folder = user_cache_folder();
  return option_or_variable(option, "CLCONV_CACHE_DIR", user_folder.empty() ? "" : user_folder + "/clconv");
}

EngineSettings settings_from(const clconv_engine_options& options) {
  EngineSettings settings;
  settings.cache_dir = cache_folder(options.cache_dir);
  if (options.cache_limit_bytes != 0) settings.cache_limit_bytes = options.cache_limit_bytes;
  settings.dump_dir = option_or_variable(options.dump_dir, "CLCONV_DUMP_DIR");
  settings.log = log_from(options);
  if (options.start != CLCONV_START_FULL && options.start != CLCONV_START_QUICK) {
    refuse_argument("start is ", options.start, ", which is neither CLCONV_START_FULL nor CLCONV_START_QUICK");
  }
  settings.starts_quickly = options.start == CLCONV_START_QUICK;
  return settings;
}

DeviceInfo device_from(const DeviceInfo& device, const clconv_engine_options& options) {
  const std::string_view target = options.choose_as != nullptr ? options.choose_as : "";
  if (target.empty()) return with_chosen_launch_time(with_chosen_paths(device, options));
  return with_chosen_launch_time(stand_in_for(target, with_chosen_paths(named_target(target), options), device));
}

}  // namespace clconv::core
