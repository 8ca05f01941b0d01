// Paths are UTF-8 on every platform. On Windows, std::filesystem takes a plain string to be in another encoding.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace clconv::core {

inline std::filesystem::path native(std::string_view path) { return std::u8string(path.begin(), path.end()); }

inline std::string utf8(const std::filesystem::path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

}  // namespace clconv::core
