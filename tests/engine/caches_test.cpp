#include <doctest/doctest.h>

#include <atomic>
#include <chrono>
#include <filesystem>
#include <latch>

#include "api/rig.hpp"
#include "base/error.hpp"
#include "base/once_cache.hpp"
#include "base/paths.hpp"
#include "runtime/compiler.hpp"
#include "runtime/disk_cache.hpp"
#include "runtime/files.hpp"
#include "select/ranking.hpp"
#include "select/tuning_table.hpp"
#include "support/scratch_folder.hpp"

namespace clconv::core {
namespace {

namespace fs = std::filesystem;

struct Disk {
  std::string path_of(std::string_view key) const { return concat(root, '/', digest_of(key), ".clconv"); }

  test::ScratchFolder folder;
  std::string root = folder.path() + "/made/here";
  std::string warnings;
  DiskCache cache{root, 3500, {[this](LogLevel, const std::string& line) { warnings += line; }}};
};

}  // namespace

TEST_CASE("once cache: it keeps the most recently used, and no failure") {
  OnceCache<int> cache(2);
  int made = 0;
  const auto get = [&](const std::string& key) {
    return *cache.get(key, [&] { return std::make_shared<int>(++made); });
  };
  CHECK(std::vector{get("a"), get("b"), get("a"), get("c"), get("a"), get("b")} == std::vector{1, 2, 1, 3, 1, 4});
  CHECK_THROWS_AS(cache.get("d", []() -> std::shared_ptr<int> { fail(Status::build_failed, "no"); }), Error);
  CHECK(get("d") == 5);
}

TEST_CASE("once cache: different values are made side by side, and each once") {
  OnceCache<size_t> cache(8);
  std::latch both_begun(2);
  std::atomic<int> made = 0;
  const std::string values = app::on_threads(6, [&](size_t index) {
    return concat(*cache.get(concat(index % 2), [&] {
      if (++made <= 2) both_begun.arrive_and_wait();
      return std::make_shared<size_t>(index % 2);
    }));
  });
  CHECK(values == "010101");
  CHECK(made == 2);
}

TEST_CASE("disk cache: every truncation and every changed byte of an entry is noticed") {
  const CacheEntry entry{"key\n12", std::string("val\0ue", 6), ""};
  const std::string bytes = encode_cache_entry(entry);
  CHECK(decode_cache_entry(bytes) == entry);
  for (size_t at = 0; at < bytes.size(); ++at) {
    std::string changed = bytes;
    changed[at] ^= 4;
    CHECK(!decode_cache_entry(changed));
    CHECK(!decode_cache_entry(bytes.substr(0, at)));
  }
}

TEST_CASE_FIXTURE(Disk, "disk cache: an entry under another key's name is not taken") {
  cache.store({"mine", "value", ""});
  fs::copy_file(native(path_of("mine")), native(path_of("yours")));
  CHECK(!cache.load("yours"));
  CHECK(app::has(warnings, "holds something else"));
}

TEST_CASE_FIXTURE(Disk, "disk cache: the cap removes what was used longest ago, and no stranger's file") {
  write_file(root + "/notes.txt", std::string(5000, 'x'));
  auto time = fs::file_time_type::clock::now() - std::chrono::hours(10);
  for (const char* key : {"a", "b", "c"}) {
    cache.store({key, std::string(1000, 'x'), ""});
    fs::last_write_time(native(path_of(key)), time += std::chrono::hours(1));
  }
  CHECK(cache.load("a"));
  cache.store({"d", std::string(1000, 'x'), ""});
  CHECK(!cache.load("b"));
  for (const char* key : {"a", "c", "d"}) CHECK(cache.load(key));
  CHECK(fs::exists(native(root + "/notes.txt")));
  CHECK(warnings == "");
}

TEST_CASE_FIXTURE(Disk, "disk cache: an entry above the cap is reported, and pushes out no other") {
  cache.store({"small", "value", ""});
  cache.store({"large", std::string(4000, 'x'), ""});
  CHECK(cache.load("small"));
  CHECK(app::has(warnings, "is not cached, since the limit is 3500"));
}

#ifndef _WIN32
TEST_CASE_FIXTURE(Disk, "disk cache: it is private, and distrusts a file that others could write") {
  cache.store({"key", "value", ""});
  CHECK(fs::status(root).permissions() == fs::perms::owner_all);
  CHECK(fs::status(path_of("key")).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  fs::permissions(path_of("key"), fs::perms::group_write, fs::perm_options::add);
  CHECK(!cache.load("key"));
  CHECK(app::has(warnings, "another user"));
}
#endif

TEST_CASE("tuning text: it parses back, whatever an editor did to its white space") {
  const TuningTable table{"Some GPU",
                          "1.2 (x)",
                          {{"c=1 k=2",
                            {{"a/slowest", {Outcome::verified, 20}},
                             {"a/unchecked", {Outcome::slow, 1}},
                             {"b/broken", {Outcome::failed, 0}},
                             {"b/fastest", {Outcome::verified, 12.25}}}}}};
  const TuningText parsed =
      parse_tuning("\xEF\xBB\xBF# mine\n" + replace_all(replace_all(text_of(table), " ", " \t"), "\n", "\r\n"));
  CHECK(parsed.tables == std::vector{table});
  CHECK(parsed.damaged_lines == 0);
  CHECK(verified_kernels(table.problems.at("c=1 k=2")) == std::vector<std::string>{"b/fastest", "a/slowest"});
}

TEST_CASE("tuning text: measurements after a damaged line go to no problem") {
  const TuningText parsed = parse_tuning(
      "clconv-tuning 1\nproblem c=1\nverified a/b 2\nprblem c=2\nverified a/c 1\nproblem c=3\nverified a/d nan\n"
      "clconv-tuning 9\nanything at all\n");
  REQUIRE(parsed.tables.size() == 1);
  CHECK(parsed.tables[0].problems == std::map<std::string, Measurements>{{"c=1", {{"a/b", {Outcome::verified, 2}}}}});
  CHECK(parsed.damaged_lines == 3);
  CHECK(parsed.newer);
}

TEST_CASE("selection: a prefix must end at a boundary") {
  for (const char* prefix : {"", "igemm", "igemm/", "igemm/mma", "igemm/mma-64", "igemm/mma-64+pack"}) {
    CHECK(names_kernel(prefix, "igemm/mma-64+pack"));
  }
  for (const char* prefix : {"ig", "igemm/m", "igemm/mma-6", "igemm/mma-64+packs"}) {
    CHECK(!names_kernel(prefix, "igemm/mma-64+pack"));
  }
}

TEST_CASE("NVIDIA's log gets the files and lines of #line") {
  const std::string source = "head\n#line 1 \"a dump/0.cl\"\none\ntwo\n#line 40 \"b.cl\"\nforty\n";
  CHECK(with_named_places("<kernel>:4:1: error: no\ntwo\n<kernel>:6:9: note", source) ==
        "a dump/0.cl:2:1: error: no\ntwo\nb.cl:40:9: note");
  for (const char* log : {"<kernel>:1:2: error", "<kernel>:x:", "<kernel>:", "other.cl:4:1: error", ""}) {
    CHECK(with_named_places(log, source) == log);
  }
}

TEST_CASE("retargeting: comments become instructions, and the target gains its letter") {
  const std::string wanted = "//\n.target sm_90a, texmode_independent\n  wgmma.fence;\n";
  CHECK(retarget_to_sm90a("//\n.target sm_90, texmode_independent\n  //sm90a wgmma.fence;\n") == wanted);
  CHECK(retarget_to_sm90a(wanted) == wanted);
  CHECK_THROWS_AS(retarget_to_sm90a("//\n.target sm_80\n"), Error);
}

}  // namespace clconv::core
