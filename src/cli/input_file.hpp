// Opening the files that options name.
#pragma once

#include <cstddef>
#include <fstream>
#include <string>
#include <string_view>

namespace clconv::cli {

/// Throws Status::file_error with the option, the path and the reason.
std::ifstream open_input_file(std::string_view option, const std::string& path);
std::string read_text_file(std::string_view option, const std::string& path);

/// Fewer bytes if the stream ends first. Memory grows with what has arrived, whatever `count` is.
std::string read_up_to(std::istream& stream, size_t count);

}  // namespace clconv::cli
