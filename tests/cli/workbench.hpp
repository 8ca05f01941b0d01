// A scratch folder, and the tool run on it inside the test's own process.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "cli/commands.hpp"
#include "cli/npy.hpp"

namespace clconv::cli::testing {

struct Outcome {
  Exit exit;
  std::string out, err;

  std::vector<std::string> lines() const;
};

class Workbench {
 public:
  Workbench();
  ~Workbench();
  Workbench(const Workbench&) = delete;
  Workbench& operator=(const Workbench&) = delete;

  /// Adds the test device, and a cache in the folder. `~/` in the command stands for the folder.
  std::vector<std::string> arguments_of(std::string_view command) const;
  Outcome tool(std::string_view command) const;

  std::string path(std::string_view name) const;
  std::vector<std::string> names() const;
  void write(std::string_view name, std::string_view contents) const;
  std::string read(std::string_view name) const;

  void save(std::string_view name, std::vector<int64_t> shape, const std::vector<double>& values,
            core::Type type = core::Type::f32) const;
  NpyArray load(std::string_view name) const;

 private:
  std::filesystem::path folder_;
};

/// In the order of the file.
std::vector<double> values_of(const NpyArray& array);

inline bool has(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

}  // namespace clconv::cli::testing
