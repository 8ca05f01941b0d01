#include <sys/wait.h>
#include <unistd.h>

#include <clocale>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <locale>
#include <thread>

#include "api/rig.hpp"
#include "base/text.hpp"
#include "device/targets.hpp"
#include "engine/tuning_store.hpp"
#include "runtime/disk_cache.hpp"
#include "runtime/files.hpp"
#include "support/scratch_folder.hpp"

namespace clconv::app {
namespace {

/// Sets an environment variable for its lifetime.
class Variable {
 public:
  Variable(const char* name, const std::string& value) : name_(name), earlier_(core::environment(name)) {
    setenv(name, value.c_str(), 1);
  }
  Variable(const Variable&) = delete;
  Variable& operator=(const Variable&) = delete;
  ~Variable() { earlier_ ? setenv(name_, earlier_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> earlier_;
};

/// What `action` writes to standard output and standard error.
std::string output_of(const std::function<void()>& action) {
  const test::ScratchFolder folder;
  const std::string path = folder.path() + "/output";
  std::fflush(nullptr);
  std::FILE* file = std::fopen(path.c_str(), "w");
  const int out = dup(STDOUT_FILENO), err = dup(STDERR_FILENO);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(fileno(file), stream);
  const std::string thrown = on_threads(1, [&](size_t) { return action(), std::string(); });
  std::fflush(nullptr);
  dup2(out, STDOUT_FILENO);
  dup2(err, STDERR_FILENO);
  for (const int copy : {out, err}) close(copy);
  std::fclose(file);
  return core::read_file(path).value_or("") + thrown;
}

/// A dump, a log and a tuning export, all with fractions and large numbers in them.
std::string all_text() {
  const test::ScratchFolder folder;
  Journal journal;
  const Engine engine = Engine::for_target("sm_90", options_with("", &journal));
  const Problem problem = layer("n=12345 act=leaky_relu act_param=0.125");
  engine.import_tuning(
      core::concat(engine.export_tuning(), "problem ", problem.text(), "\nverified direct/general 1234.5"));
  const std::string dump = Plan(engine, problem).dump(folder.path());
  std::string text = journal.infos() + engine.export_tuning();
  for (const core::FolderEntry& file : core::list_folder(dump)) {
    text += core::read_file(dump + '/' + file.name).value_or("");
  }
  return text;
}

/// `work` must not call OpenCL, whose threads a child does not have.
pid_t in_child(const std::function<void()>& work) {
  const pid_t child = fork();
  REQUIRE(child >= 0);
  if (child != 0) return child;
  work();
  _exit(0);
}

void write_both_stores(const std::string& folder, const std::string& key, const core::Log& log) {
  core::DiskCache(folder, 1 << 30, log).store({"shared", core::concat(key, std::string(100000, 'x')), ""});
  core::TuningStore store(folder, core::named_target("sm_90"), log);
  store.record(key, {{"a/b", {core::Outcome::verified, 1}}});
  store.save();
}

TEST_CASE("CLCONV_LAUNCH_LIMIT_US sets the time above which a launch is made in parts") {
  const auto launches = [](const char* target, const char* microseconds) {
    const Variable limit("CLCONV_LAUNCH_LIMIT_US", microseconds);
    const Problem problem("n=8 c=256 k=256 in=256x256 filter=7 pad=3");
    return Plan(Engine::for_target(target, {.cache_dir = ""}), problem, {.kernel = "igemm"}).launches();
  };
  CHECK(launches("tgllp", "") > 1);
  CHECK(launches("tgllp", "0") == 1);
  CHECK(launches("sm_90", "") == 1);
  CHECK(launches("sm_90", "10000") > 1);
  CHECK_THROWS_WITH(launches("sm_90", "0.5s"), doctest::Contains("CLCONV_LAUNCH_LIMIT_US"));
}

}  // namespace

TEST_CASE_FIXTURE(Rig, "environment: the library prints nothing unasked, and obeys its variables") {
  const test::ScratchFolder folder;
  const Variable cache("CLCONV_CACHE_DIR", folder.path() + "/cache"), dump("CLCONV_DUMP_DIR", folder.path() + "/dump");
  const Variable quiet("CLCONV_LOG", "0"), disable("CLCONV_DISABLE", "nvidia-mma");
  CHECK(output_of([&] { fault_of(*this, Plan(engine({}), layer())); }) == "");
  CHECK(!core::list_folder(folder.path() + "/cache/programs").empty());
  CHECK(core::list_folder(folder.path() + "/dump").size() == 1);
  CHECK(Engine::for_target("sm_90").paths().at(1).reason == "it is switched off by CLCONV_DISABLE");

  const Variable loud("CLCONV_LOG", "1");
  CHECK(output_of([&] { Plan(engine({}), layer()); }).starts_with(core::concat("clconv check ", kLayer, " pass=fwd")));
}

TEST_CASE("environment: under a decimal-comma locale, dumps, logs and stores are the same bytes") {
  const std::string plain = all_text();
  CHECK(has(plain, "act_param=0.125"));
  CHECK(has(plain, "direct/general 1234.5"));

  const test::ScratchFolder folder;
  const std::string command = core::concat("localedef -i de_DE -f ISO-8859-1 '", folder.path(), "/comma' 2>/dev/null");
  // NOLINTNEXTLINE(bugprone-command-processor): the command is our own
  if (std::system(command.c_str()) != 0) return test::skip("localedef cannot build a German locale");
  const Variable locales("LOCPATH", folder.path());
  const std::locale earlier = std::locale::global(std::locale("comma"));
  const std::string german = all_text(), decimal_point = std::localeconv()->decimal_point;
  std::locale::global(earlier);
  CHECK(decimal_point == ",");
  CHECK(german == plain);
}

TEST_CASE("stores: several processes may write at once, and one may be killed at any moment") {
  const test::ScratchFolder folder;
  std::vector<pid_t> writers(4);
  for (size_t writer = 0; writer < writers.size(); ++writer) {
    writers[writer] = in_child([&] {
      for (int entry = 0; entry < 10; ++entry) write_both_stores(folder.path(), core::concat(writer, ' ', entry), {});
    });
  }
  for (int round = 0; round < 20; ++round) {
    const pid_t victim = in_child([&] {
      for (;;) write_both_stores(folder.path(), "victim", {});
    });
    std::this_thread::sleep_for(std::chrono::microseconds(1000 + 137 * round));
    kill(victim, SIGKILL);
    waitpid(victim, nullptr, 0);
  }
  for (const pid_t writer : writers) waitpid(writer, nullptr, 0);

  const core::Log strict{[](core::LogLevel, const std::string& line) { FAIL_CHECK(line); }};
  CHECK(core::DiskCache(folder.path(), 1 << 30, strict).load("shared"));
  const core::TuningStore store(folder.path(), core::named_target("sm_90"), strict);
  for (int entry = 0; entry < 40; ++entry) CHECK(store.find(core::concat(entry / 10, ' ', entry % 10)).size() == 1);
}

}  // namespace clconv::app
