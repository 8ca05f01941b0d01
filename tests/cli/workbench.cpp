#include "cli/workbench.hpp"

#include <doctest/doctest.h>

#include <random>
#include <sstream>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "reference/convert.hpp"
#include "runtime/files.hpp"

namespace clconv::cli::testing {

std::vector<std::string> Outcome::lines() const {
  const std::vector<std::string_view> pieces = core::split(out, '\n');
  return {pieces.begin(), pieces.end() - 1};
}

Workbench::Workbench()
    : folder_(std::filesystem::temp_directory_path() / core::concat("clconv-tool-", std::random_device()())) {
  REQUIRE(std::filesystem::create_directory(folder_));
}

Workbench::~Workbench() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::string Workbench::path(std::string_view name) const {
  const std::u8string text = (folder_ / core::native(name)).generic_u8string();
  return {text.begin(), text.end()};
}

std::vector<std::string> Workbench::arguments_of(std::string_view command) const {
  std::vector<std::string> arguments;
  for (const std::string_view word : core::split(command, ' ')) {
    arguments.push_back(core::replace_all(word, "~/", path("")));
  }
  if (!command.starts_with('-')) {
    if (!has(command, "--cache-dir")) arguments.insert(arguments.end(), {"--cache-dir", path("cache")});
    const std::optional<std::string> device = core::environment("CLCONV_TEST_DEVICE");
    const bool may_name_target = has(command, "--target") || (has(command, "explain") && has(command, "--from-dump"));
    if (device && !has(command, "--device") && !may_name_target) {
      arguments.insert(arguments.end(), {"--device", *device});
    }
  }
  return arguments;
}

Outcome Workbench::tool(std::string_view command) const {
  std::ostringstream out;
  std::ostringstream err;
  Console console(out, err, false);
  const Exit exit = run_tool(arguments_of(command), console);
  return {exit, out.str(), err.str()};
}

std::vector<std::string> Workbench::names() const {
  std::vector<std::string> all;
  for (const core::FolderEntry& entry : core::list_folder(core::utf8(folder_))) all.push_back(entry.name);
  std::erase(all, "cache");
  return all;
}

void Workbench::write(std::string_view name, std::string_view contents) const {
  core::write_file(path(name), contents);
}

std::string Workbench::read(std::string_view name) const { return core::read_file(path(name)).value_or(""); }

void Workbench::save(std::string_view name, std::vector<int64_t> shape, const std::vector<double>& values,
                     core::Type type) const {
  NpyArray array = NpyArray::zeros(type, std::move(shape));
  REQUIRE(values.size() * array.item_bytes <= array.data.size());
  int64_t offset = 0;
  for (const double value : values) core::store_element(type, array.data.data(), offset++, value);
  write(name, npy_bytes(array));
}

NpyArray Workbench::load(std::string_view name) const {
  std::istringstream stream(read(name));
  return read_npy(stream);
}

std::vector<double> values_of(const NpyArray& array) {
  std::vector<double> values(array.data.size() / array.item_bytes);
  int64_t offset = 0;
  for (double& value : values) value = array.at(offset++);
  return values;
}

}  // namespace clconv::cli::testing
