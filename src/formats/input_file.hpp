// Reading the files and pipes that a user names. Errors are Status::file_error, and call the file `label`.
#pragma once

#include <cstddef>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

namespace clconv::core {

std::ifstream open_input_file(const std::filesystem::path& path, std::string_view label);

/// Fewer bytes if the stream ends first. Memory grows with what has arrived, whatever `count` is.
std::string read_up_to(std::istream& stream, size_t count);

/// Refuses more than `max_bytes`, and what is not text.
std::string read_text_file(const std::filesystem::path& path, std::string_view label, size_t max_bytes);

}  // namespace clconv::core
