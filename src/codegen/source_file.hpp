// A file of cl_kernels/, taken apart into what it declares, includes and defines. docs/kernels.md has the format.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace clconv::core {

/// A directive of one line, or some lines of code with the comment above them.
struct Passage {
  enum class Kind { code, parameter, include, include_parameter, if_parameter, otherwise, end_if };

  Kind kind = Kind::code;
  int line = 0;              // its first
  std::string_view name{};   // of the parameter, the included file, or the function or macro that the code is part of
  std::string_view text{};   // the code, the parameter's meaning, or the name of the included instance
  bool after_blank = false;  // a blank line stands before it
  std::vector<std::string_view> uses{};  // the names in the code, each once
};

/// Its views point into itself, so it stays where it is made.
struct SourceFile {
  /// With an `instance` such as "a_", that takes the place of `side_`, and its capitals of `SIDE_`, where a name starts
  /// with them. Throws Status::internal_error at a directive that it cannot read.
  SourceFile(std::string_view file_path, std::string_view file_text, std::string_view instance = {});
  SourceFile(const SourceFile&) = delete;
  SourceFile& operator=(const SourceFile&) = delete;

  std::string path;
  std::string title;  // the path, and the instance
  std::string text;
  std::string description;  // the comment that opens it, without the parameters
  std::string summary;      // the first sentence of that
  std::vector<Passage> passages;
};

/// An embedded file, which is parsed once in a process.
const SourceFile& embedded_file(std::string_view path, std::string_view instance);

/// The identifiers in some code, outside its comments and strings.
std::vector<std::string_view> names_in(std::string_view code);

/// `name` as it is called in an instance.
std::string name_in_instance(std::string_view name, std::string_view instance);

}  // namespace clconv::core
