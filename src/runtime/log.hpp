#pragma once

#include <functional>
#include <string>

#include "base/text.hpp"

namespace clconv::core {

/// The values are those of clconv_log_level.
enum class LogLevel { warning, info };

/// Where an engine's remarks go: nowhere, unless the user asks.
struct Log {
  std::function<void(LogLevel, const std::string&)> sink;

  template <typename... Parts>
  void warn(const Parts&... parts) const {
    if (sink) sink(LogLevel::warning, concat(parts...));
  }

  template <typename... Parts>
  void info(const Parts&... parts) const {
    if (sink) sink(LogLevel::info, concat(parts...));
  }
};

}  // namespace clconv::core
