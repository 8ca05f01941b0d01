#include "formats/included_files.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/paths.hpp"
#include "formats/input_file.hpp"
#include "formats/log_filter.hpp"

namespace clconv::core {
namespace {

namespace fs = std::filesystem;

// For a list together with all that it includes.
constexpr size_t kMaxBytes = 256 << 20;
constexpr size_t kMaxFiles = 10'000;
constexpr size_t kMaxNesting = 32;

bool is_deconv_path(const fs::path& path) {
  std::error_code ignored;
  const bool in_name = path.filename().u8string().find(u8"_deconv_") != std::u8string::npos;
  return in_name || fs::absolute(path, ignored).lexically_normal().parent_path().filename() == "deconv";
}

}  // namespace

std::string IncludedFiles::place() const {
  return open_.empty() ? "" : concat(open_.back().name, ':', open_.back().lines->number(), ": ");
}

/// Beside the files that include it, from the innermost on, or else as it is written.
fs::path IncludedFiles::locate(const std::string& name) const {
  fs::path path = native(name);
  std::error_code ignored;
  for (size_t depth = open_.size(); depth-- > 0;) {
    if (fs::path near = open_[depth].path.parent_path() / path; fs::exists(near, ignored)) return near;
  }
  return path;
}

void IncludedFiles::read(const std::string& name, const std::function<void(const Words&)>& read_line) {
  const fs::path path = locate(name);
  std::error_code ignored;
  if (std::ranges::any_of(open_, [&](const OpenFile& open) { return fs::equivalent(open.path, path, ignored); })) {
    fail(Status::file_error, name, " includes itself: remove this line");
  }
  if (open_.size() == kMaxNesting || ++count_ > kMaxFiles) {
    fail(Status::file_error, name, " is one file too many: a list may include ", kMaxFiles, ", nested ", kMaxNesting,
         " deep");
  }
  const std::string text = read_text_file(path, name.empty() ? "a file with no name" : name, kMaxBytes - bytes_);
  bytes_ += text.size();

  const LogFilter filter(text);
  Lines lines(text);
  open_.push_back({name, path, &lines, filter.is_log(), is_deconv_path(path)});
  try {
    while (!lines.done()) read_line(filter.take_words(lines));
  } catch (const Error& error) {
    fail(error.status(), name, ':', lines.number(), ": ", error.what());
  }
  open_.pop_back();
}

}  // namespace clconv::core
