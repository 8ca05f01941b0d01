// A dump's manifest.txt: all that it takes to run the files beside it. docs/tool.md gives the format.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "problem/problem.hpp"
#include "recipe/recipe.hpp"

namespace clconv::core {

struct ProgramFile {
  std::string name;
  std::string options{};
  std::string variant{};  // tells which program the file began as, however it has been edited
  bool retarget_to_sm90a = false;
};

struct Manifest {
  static constexpr int64_t kVersion = 2;

  int64_t version = kVersion;  // that it was read from; the latest is always written
  Problem problem;
  std::string kernel;
  std::string device, driver, architecture;
  std::set<Path> paths;  // version 1 lists none
  int64_t workspace_bytes = 0, prepared_bytes = 0;
  std::vector<ProgramFile> programs;
  std::vector<Launch> launches;
  bool launches_edited = false;  // or not known to be as the library made them
};

std::string text_of(const Manifest& manifest);

/// Throws Status::file_error with `path` and the line. The launches that it returns name only buffers that the problem
/// has, and CLBlast's stay inside them. What a kernel does with its arguments is beyond it.
Manifest parse_manifest(std::string_view text, std::string_view path);

}  // namespace clconv::core
