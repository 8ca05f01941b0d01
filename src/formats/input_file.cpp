#include "formats/input_file.hpp"

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "base/error.hpp"

namespace clconv::core {
namespace {

constexpr size_t kChunkBytes = size_t{1} << 16U;

}  // namespace

std::ifstream open_input_file(const std::filesystem::path& path, std::string_view label) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) fail(Status::file_error, label, " is a folder: name a file");
  std::ifstream stream(path, std::ios::binary);
  if (!stream) fail(Status::file_error, "cannot read ", label, ": ", std::generic_category().message(errno));
  return stream;
}

std::string read_up_to(std::istream& stream, size_t count) {
  std::string bytes;
  while (bytes.size() < count && stream) {
    const size_t arrived = bytes.size();
    const size_t wanted = std::min(kChunkBytes, count - arrived);
    bytes.resize(arrived + wanted);
    stream.read(&bytes[arrived], static_cast<std::streamsize>(wanted));
    bytes.resize(arrived + static_cast<size_t>(stream.gcount()));
  }
  return bytes;
}

std::string read_text_file(const std::filesystem::path& path, std::string_view label, size_t max_bytes) {
  std::ifstream stream = open_input_file(path, label);
  std::string text;
  while (stream) {
    const std::string part = read_up_to(stream, kChunkBytes);
    if (part.find('\0') != std::string::npos) {
      fail(Status::file_error, label, " is binary or UTF-16: save it as UTF-8 text");
    }
    if (text.size() + part.size() > max_bytes) {
      fail(Status::file_error, label, " is longer than the ", max_bytes, " bytes that are allowed for it: split it");
    }
    text += part;
  }
  if (stream.bad()) fail(Status::file_error, "cannot read ", label, " to its end");
  return text;
}

}  // namespace clconv::core
