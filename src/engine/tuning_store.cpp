#include "engine/tuning_store.hpp"

#include <utility>

#include "base/error.hpp"
#include "problem/problem_text.hpp"
#include "runtime/files.hpp"
#include "runtime/program_cache.hpp"

namespace clconv::core {

TuningStore::TuningStore(const std::string& folder, const DeviceInfo& device, Log log)
    : device_(tuning_label(device.name)),
      driver_(tuning_label(device.driver)),
      log_(std::move(log)),
      table_(blank_table()) {
  if (!folder.empty()) path_ = concat(folder, '/', file_name_for(device_), '-', digest_of(identity_of(device)), ".txt");
  refresh();
}

Measurements TuningStore::find(const std::string& problem_key) const {
  const std::scoped_lock lock(mutex_);
  const auto found = table_.problems.find(problem_key);
  return found == table_.problems.end() ? Measurements{} : found->second;
}

std::string TuningStore::text() const {
  const std::scoped_lock lock(mutex_);
  return text_of(table_);
}

void TuningStore::record(const std::string& problem_key, const Measurements& measurements) {
  if (!measurements.empty()) add({device_, driver_, {{problem_key, measurements}}});
}

size_t TuningStore::import(std::string_view text) {
  const TuningText parsed = parse_tuning(text);
  if (parsed.tables.empty() && !parsed.newer) {
    fail(Status::invalid_argument, "this is not a tuning export, which begins with \"clconv-tuning\"");
  }
  if (parsed.newer) log_.warn("not importing a tuning table from a newer clconv");
  if (parsed.damaged_lines > 0) log_.warn("not importing ", parsed.damaged_lines, " damaged tuning lines");

  TuningTable additions = blank_table();
  for (const TuningTable& table : parsed.tables) {
    if (table.device != device_) {
      log_.warn("not importing a tuning table for ", table.device, " on ", device_);
      continue;
    }
    for (const auto& [words, measurements] : table.problems) {
      try {
        additions.merge({device_, driver_, {{key_of(parse_problem(words)), measurements}}});
      } catch (const Error& error) {
        log_.warn("not importing a tuned problem: ", error.what());
      }
    }
  }
  if (!additions.problems.empty()) add(additions);
  return additions.problems.size();
}

void TuningStore::refresh() {
  const FileContents file = read();
  const std::scoped_lock lock(mutex_);
  table_.merge(file.table);
}

TuningStore::FileContents TuningStore::read() const {
  FileContents contents{blank_table()};
  if (path_.empty()) return contents;
  try {
    const TuningText parsed = parse_tuning(read_file(path_).value_or(""));
    contents.replaceable = !parsed.newer;
    if (parsed.newer) log_.warn(path_, " is from a newer clconv, and is left as it is");
    if (parsed.damaged_lines > 0) log_.warn("ignoring ", parsed.damaged_lines, " damaged lines of ", path_);
    for (const TuningTable& table : parsed.tables) {
      if (table.device == device_ && table.driver == driver_) {
        contents.table.merge(table);
      } else {
        log_.warn("ignoring a table in ", path_, " for ", table.device, " with driver ", table.driver);
      }
    }
  } catch (const Error& error) {
    contents.replaceable = false;
    log_.warn("ignoring the tuning file: ", error.what());
  }
  return contents;
}

void TuningStore::add(const TuningTable& additions) {
  {
    const std::scoped_lock lock(mutex_);
    table_.merge(additions);
  }
  if (path_.empty()) return;
  try {
    const FileLock others_wait(path_ + ".lock");
    FileContents file = read();
    file.table.merge(additions);
    if (file.replaceable) write_file(path_, text_of(file.table), Access::owner_only);
  } catch (const Error& error) {
    if (!warned_of_writing_.exchange(true)) log_.warn("tuning results last only as long as the engine: ", error.what());
  }
}

}  // namespace clconv::core
