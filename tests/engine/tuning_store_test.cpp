#include "engine/tuning_store.hpp"

#include <doctest/doctest.h>

#include <chrono>
#include <filesystem>
#include <future>

#include "api/rig.hpp"
#include "base/error.hpp"
#include "base/paths.hpp"
#include "cli/output_file.hpp"
#include "device/targets.hpp"
#include "engine/sealed_files.hpp"
#include "runtime/disk_cache.hpp"
#include "runtime/files.hpp"
#include "support/scratch_folder.hpp"

namespace clconv::core {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using app::has;

Measurements taking(double us) { return {{"a/b", {Outcome::verified, us}}}; }

void backdate(const std::string& path, std::chrono::hours age) {
  fs::last_write_time(native(path), fs::file_time_type::clock::now() - age);
}

/// What a writer of `path` leaves if it is killed.
std::string abandoned_draft(const std::string& path, std::chrono::hours age) {
  std::string draft = draft_for(path);
  write_file(draft, "half");
  backdate(draft, age);
  return draft;
}

/// A folder whose tuning file has one result.
struct Tuned {
  Tuned() {
    open().record("first", taking(12.5));
    path = concat(folder.path(), '/', list_folder(folder.path()).at(0).name);
    sound = read_file(path).value_or("");
  }

  TuningStore open() {
    const auto note = [this](LogLevel level, const std::string& line) {
      if (level == LogLevel::warning) warnings.push_back(line);
    };
    return {folder.path(), named_target("sm_90"), {note}};
  }

  std::string shipped() const { return sound.substr(0, sound.find("\nproblem")) + kShippedEntry; }

  static constexpr const char* kShippedEntry = "\nproblem c=1 k=1 in=8 filter=1 pass=fwd\nverified c/d 1\n";
  test::ScratchFolder folder;
  std::vector<std::string> warnings;
  std::string path, sound;
};

}  // namespace

TEST_CASE_FIXTURE(Tuned, "tuning store: a change is seen, in an old file and within one tick of the clock") {
  backdate(path, 5h);
  const TuningStore running = open();
  open().record("first", taking(13.5));
  CHECK(running.find("first") == taking(13.5));
  const fs::file_time_type time = fs::last_write_time(native(path));
  open().record("first", taking(14.5));
  fs::last_write_time(native(path), time);
  CHECK(running.find("first") == taking(14.5));
  CHECK(warnings.empty());
}

TEST_CASE_FIXTURE(Tuned, "tuning store: an import waits for a busy lock") {
  TuningStore store = open();
  std::future<size_t> imported;
  {
    const FileLock held(path + ".lock", 0s);
    imported = std::async(std::launch::async, [&] { return store.import(shipped()); });
    CHECK(imported.wait_for(100ms) == std::future_status::timeout);
  }
  CHECK(imported.get() == 1);
  CHECK(has(open().text(), "verified c/d 1"));
}

TEST_CASE_FIXTURE(Tuned, "tuning store: a lock that stays busy is an error, and the next write makes up for it") {
  TuningStore store = open();
  {
    const FileLock held(path + ".lock", 0s);
    store.record("first", taking(2));
    CHECK_THROWS_WITH_AS(store.save(0s), doctest::Contains("another writer still holds"), Error);
  }
  open().record("second", taking(3));
  CHECK(store.find("first") == taking(2));
  store.record("third", taking(4));
  const TuningStore later = open();
  CHECK(later.find("first") == taking(2));
  CHECK(later.find("second") == taking(3));
  CHECK(later.find("third") == taking(4));
}

TEST_CASE_FIXTURE(Tuned, "tuning store: an import of nothing but damage or a later format fails") {
  TuningStore store = open();
  CHECK_THROWS_WITH_AS(store.import(replace_all(shipped(), "verified", "verif")), doctest::Contains("damaged"), Error);
  CHECK_THROWS_WITH_AS(store.import(replace_all(shipped(), "c=1", "c=x")), doctest::Contains("damaged"), Error);
  CHECK_THROWS_WITH_AS(store.import("clconv-tuning 2\n"), doctest::Contains("newer"), Error);
  CHECK(read_file(path) == sound);
}

TEST_CASE_FIXTURE(Tuned, "tuning store: an import warns of a cut line, and of a digest that does not fit") {
  const std::string text = shipped().substr(sound.find('\n') + 1);
  CHECK(open().import(text) == 1);
  CHECK(warnings.empty());
  CHECK(open().import(text.substr(0, text.size() - 1)) == 1);
  CHECK(open().import(shipped()) == 1);
  REQUIRE(warnings.size() == 2);
  CHECK(has(warnings[0], "may have been cut"));
  CHECK(has(warnings[1], "damaged or edited"));
}

TEST_CASE_FIXTURE(Tuned, "tuning store: a bundle's results reach the file once they are to be kept") {
  TuningStore store = open();
  store.adopt({"", "", {{"second", taking(3)}}});
  store.keep("first");
  store.save();
  CHECK(open().find("second").empty());
  store.keep("second");
  store.save();
  CHECK(open().find("second") == taking(3));
}

TEST_CASE_FIXTURE(Tuned, "tuning store: every cut, run of zeros and changed byte is reported, and only once") {
  const auto check_reported = [&](const std::string& damaged) {
    CAPTURE(damaged);
    write_file(path, damaged);
    warnings.clear();
    const TuningStore store = open();
    const size_t at_first = warnings.size();
    CHECK(at_first > 0);
    const Measurements found = store.find("first");
    CHECK(warnings.size() == at_first);
    return found;
  };
  for (size_t at = 0; at < sound.size(); ++at) {
    CHECK(check_reported(sound.substr(0, at)).empty());
    CHECK(check_reported(sound.substr(0, at) + std::string(sound.size() - at, '\0')).empty());
    if (at < sound.find('\n')) continue;  // a changed comment harms nothing
    std::string changed = sound;
    changed[at] ^= 1;
    check_reported(changed);
  }
}

TEST_CASE_FIXTURE(Tuned, "tuning store: a file without a digest is sound, unless it has zeros") {
  const std::string plain = sound.substr(sound.find('\n') + 1);
  write_file(path, plain);
  CHECK(open().find("first") == taking(12.5));
  CHECK(warnings.empty());
  write_file(path, plain + std::string(40, '\0') + "verified a/b 1\n");
  CHECK(open().find("first") == taking(12.5));
  CHECK(has(join(warnings, "\n"), "1 damaged lines"));
}

TEST_CASE_FIXTURE(Tuned, "drafts: tuning removes stale ones at once, and its own file's under the lock") {
  const std::string other = folder.path() + "/other.txt";
  const std::string stale = abandoned_draft(other, 2h), live = abandoned_draft(other, 0h);
  const std::string own = abandoned_draft(path, 0h);
  TuningStore store = open();
  CHECK(!fs::exists(native(stale)));
  CHECK(fs::exists(native(own)));
  store.record("second", taking(1));
  CHECK(!fs::exists(native(own)));
  CHECK(fs::exists(native(live)));
}

TEST_CASE("drafts: the program cache, a dump and an output file remove their stale ones, and nothing else") {
  const test::ScratchFolder folder;
  const auto check_sweeps = [&](const char* name, const auto& write) {
    CAPTURE(name);
    const std::string path = concat(folder.path(), '/', name);
    const std::string stale = abandoned_draft(path, 2h), live = abandoned_draft(path, 0h);
    const std::string foreign = abandoned_draft(folder.path() + "/notes", 2h);
    write();
    CHECK(!fs::exists(native(stale)));
    CHECK(fs::exists(native(live)));
    CHECK(fs::exists(native(foreign)));
  };
  check_sweeps("entry.clconv", [&] { DiskCache(folder.path(), 1000, {}).store({"key", "value", ""}); });
  check_sweeps(".clconv", [&] { const cli::OutputFile file("--out", folder.path() + "/y.npy"); });
  check_sweeps("0-cpu.cl", [&] {
    FileChanges changes;
    changes.write(folder.path() + "/0-cpu.cl", "text");
    changes.apply(Edits::overwrite);
  });
}

}  // namespace clconv::core
