#include "engine/tuning_store.hpp"

#include <utility>

#include "base/error.hpp"
#include "problem/problem_text.hpp"
#include "runtime/files.hpp"
#include "runtime/program_cache.hpp"

namespace clconv::core {
namespace {

// The file's first line. It shows the damage that leaves each line well formed, such as a changed digit or a lost end.
constexpr std::string_view kDigestLine = "# Remove this line if you edit the rest, whose digest is ";

std::string with_digest(std::string_view text) { return concat(kDigestLine, digest_of(text), '\n', text); }

bool belies_digest(std::string_view text) {
  return text.starts_with(kDigestLine) && text != with_digest(text.substr(text.find('\n') + 1));
}

}  // namespace

TuningStore::TuningStore(std::string folder, const DeviceInfo& device, Log log)
    : device_(tuning_label(device.name)),
      driver_(tuning_label(device.driver)),
      folder_(std::move(folder)),
      name_(concat(file_name_for(device_), '-', digest_of(identity_of(device)), ".txt")),
      log_(std::move(log)),
      table_(blank_table()),
      file_{blank_table()},
      unsaved_(blank_table()) {
  if (!folder_.empty()) remove_drafts(false);
  refresh();
}

Measurements TuningStore::find(const std::string& problem_key) const {
  const std::scoped_lock lock(mutex_);
  refresh();
  const auto found = table_.problems.find(problem_key);
  return found == table_.problems.end() ? Measurements{} : found->second;
}

std::string TuningStore::text() const {
  const std::scoped_lock lock(mutex_);
  refresh();
  return text_of(table_);
}

void TuningStore::record(const std::string& problem_key, const Measurements& measurements) {
  if (measurements.empty()) return;
  add({device_, driver_, {{problem_key, measurements}}});
  try {
    save(std::chrono::seconds(0));
  } catch (const Error& error) {
    log_.info(error.what());
  }
}

size_t TuningStore::import(std::string_view text) {
  const TuningText parsed = parse_tuning(text);
  if (parsed.tables.empty() && !parsed.newer) {
    fail(Status::invalid_argument, "this is not a tuning export, which begins with \"clconv-tuning\"");
  }
  if (parsed.newer) log_.warn("not importing a tuning table from a newer clconv");
  if (parsed.damaged_lines > 0) log_.warn("not importing ", parsed.damaged_lines, " damaged tuning lines");
  if (belies_digest(text)) log_.warn("the tuning text was damaged or edited, and is imported as it is");
  if (!text.ends_with('\n')) log_.warn("the tuning text ends within a line, which may have been cut");

  TuningTable additions = blank_table();
  bool is_sound = !parsed.newer && parsed.damaged_lines == 0;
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
        is_sound = false;
      }
    }
  }
  if (additions.problems.empty()) {
    if (is_sound) return 0;
    fail(Status::invalid_argument, "nothing is imported: the tuning text is ",
         parsed.newer ? "from a newer clconv" : "damaged");
  }
  add(additions);
  save();
  return additions.problems.size();
}

void TuningStore::adopt(TuningTable table) {
  const std::scoped_lock lock(mutex_);
  table.merge(table_);
  table_.problems = std::move(table.problems);
}

void TuningStore::keep(const std::string& problem_key) {
  const Measurements known = find(problem_key);
  const std::scoped_lock lock(mutex_);
  const auto stored = file_.table.problems.find(problem_key);
  if (folder_.empty() || known.empty() || (stored != file_.table.problems.end() && stored->second == known)) return;
  unsaved_.merge({device_, driver_, {{problem_key, known}}});
}

void TuningStore::save(std::chrono::seconds patience) {
  if (const std::scoped_lock lock(mutex_); unsaved_.problems.empty()) return;
  try {
    const FileLock others_wait(path() + ".lock", patience);
    remove_drafts(true);
    const std::scoped_lock lock(mutex_);
    reread();
    if (!file_.obstacle.empty()) fail(Status::file_error, file_.obstacle);
    TuningTable merged = file_.table;
    merged.merge(unsaved_);
    const std::string text = with_digest(text_of(merged));
    write_file(path(), text, Access::owner_only, Outlasts::power_cut);
    file_ = {std::move(merged), std::nullopt, digest_of(text)};
    unsaved_.problems.clear();
  } catch (const Error& error) {
    fail(error.status(), "the tuning results are not stored, and last only as long as the engine: ", error.what());
  }
}

std::string TuningStore::path() const { return concat(folder_, '/', name_); }

void TuningStore::add(const TuningTable& additions) {
  const std::scoped_lock lock(mutex_);
  table_.merge(additions);
  if (!folder_.empty()) unsaved_.merge(additions);
}

void TuningStore::remove_drafts(bool locked) const {
  for (const Draft& draft : drafts_in(folder_)) {
    if (draft.stale || (locked && draft.target == name_)) remove_file(draft.path);
  }
}

void TuningStore::refresh() const {
  if (!folder_.empty() && (!file_.stamp || file_.stamp != stamp_of(path()))) reread();
}

void TuningStore::reread() const {
  try {
    std::optional<std::string> stamp = stamp_of(path());  // first, so that a write after it is seen next time
    const std::optional<std::string> text = read_file(path());
    if (!text) {
      file_ = {blank_table()};
    } else if (digest_of(*text) != file_.digest) {
      file_ = interpret(*text);
      table_.merge(file_.table);
      table_.merge(unsaved_);
    }
    file_.stamp = std::move(stamp);
  } catch (const Error& error) {
    if (file_.obstacle != error.what()) log_.warn("ignoring the tuning file: ", error.what());
    file_ = {.table = blank_table(), .obstacle = error.what()};
  }
}

TuningStore::Reading TuningStore::interpret(std::string_view text) const {
  Reading reading{.table = blank_table(), .digest = digest_of(text)};
  // A line without its end may have lost digits of its time.
  const std::string_view whole_lines = text.substr(0, text.rfind('\n') + 1);
  const TuningText parsed = parse_tuning(whole_lines);
  const size_t damaged_lines = parsed.damaged_lines + (whole_lines.size() < text.size() ? 1 : 0);
  if (parsed.newer) {
    reading.obstacle = path() + " is from a newer clconv, and is left as it is";
    log_.warn(reading.obstacle);
  } else if (damaged_lines > 0) {
    log_.warn("ignoring ", damaged_lines, " damaged lines of ", path());
  } else if (parsed.tables.empty()) {
    log_.warn(path(), " is damaged: it holds no table");
  } else if (belies_digest(text)) {
    log_.warn(path(), " was damaged or edited, and is used as it is");
  }
  for (const TuningTable& table : parsed.tables) {
    if (table.device == device_ && table.driver == driver_) {
      reading.table.merge(table);
    } else {
      log_.warn("ignoring a table in ", path(), " for ", table.device, " with driver ", table.driver);
    }
  }
  return reading;
}

}  // namespace clconv::core
