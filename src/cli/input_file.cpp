#include "cli/input_file.hpp"

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "base/error.hpp"

namespace clconv::cli {

std::ifstream open_input_file(std::string_view option, const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  file.peek();  // a folder opens, and fails only here
  if (file.fail()) {
    core::fail(core::Status::file_error, option, ' ', path,
               " cannot be read: ", std::generic_category().message(errno));
  }
  return file;
}

std::string read_text_file(std::string_view option, const std::string& path) {
  constexpr size_t kLimitMib = 64;
  std::ifstream file = open_input_file(option, path);
  std::string text = read_up_to(file, kLimitMib << 20U);
  if (!read_up_to(file, 1).empty() || text.find('\0') != std::string::npos) {
    core::fail(core::Status::file_error, option, ' ', path, " is not UTF-8 text of at most ", kLimitMib, " MiB");
  }
  return text;
}

std::string read_up_to(std::istream& stream, size_t count) {
  constexpr size_t kChunk = size_t{1} << 20U;
  std::string bytes;
  while (bytes.size() < count && stream) {
    const size_t arrived = bytes.size();
    const size_t wanted = std::min(kChunk, count - arrived);
    bytes.resize(arrived + wanted);
    stream.read(&bytes[arrived], static_cast<std::streamsize>(wanted));
    bytes.resize(arrived + static_cast<size_t>(stream.gcount()));
  }
  return bytes;
}

}  // namespace clconv::cli
