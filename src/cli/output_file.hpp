// Files that are written whole or not at all.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace clconv::cli {

class OutputFile {
 public:
  /// Throws Status::file_error now if the file could not be written later. `option` is for messages.
  OutputFile(std::string_view option, const std::string& path);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  /// Writes beside the file. Only a pipe or a device, which cannot be replaced, is written to at once.
  void stage(std::string_view contents);
  void commit();

  const std::filesystem::path& destination() const { return destination_; }

 private:
  [[noreturn]] void refuse(std::string_view reason) const;
  void discard() const;

  std::string label_;
  std::filesystem::path destination_;
  std::filesystem::path staged_;  // empty for a pipe or a device
};

}  // namespace clconv::cli
