// What later engines and processes know of a probe that has faulted the device.
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "api/rig.hpp"
#include "base/text.hpp"
#include "device/discovery.hpp"
#include "engine/engine.hpp"
#include "process/driver.hpp"
#include "runtime/files.hpp"
#include "support/scratch_folder.hpp"

namespace clconv::app {
namespace {

// The emulation is the one path that any device can run.
constexpr core::Path kPath = core::Path::emulation;
constexpr std::array kProbes = {core::Probe{kPath, "type=f16 c=16 k=16 in=4x4", "igemm/twin-sm_80-32x32x32-w16x16-s2"}};

// Tells the program that it was started to be killed, and with which cache folder.
constexpr const char* kVictimFolder = "CLCONV_TEST_VICTIM_FOLDER";

struct Probed : Rig, Honesty {
  /// Has a new engine prove the path, and returns the obstacle that it then has.
  std::string obstacle(bool is_selftest = false) const {
    core::DeviceInfo info = core::read_device(device);
    info.state(kPath).obstacle = "";
    core::Engine fresh({context.get(), device}, info, {.cache_dir = cache_dir, .probes = kProbes});
    if (is_selftest) return fresh.prover().prove_again(kPath, core::probe_set_for(kPath, info, kProbes));
    fresh.prover().prove({kPath});
    return fresh.device().state(kPath).obstacle;
  }

  /// From the next launch on, every wait for the device fails.
  void fault_with(cl_int code) {
    launches = 0;
    driver().verdict = [this, code](std::string_view call) {
      if (call == "clEnqueueNDRangeKernel") ++launches;
      return launches > 0 && call == "clFinish" ? code : CL_SUCCESS;
    };
  }

  /// Runs the current test case in a process of its own, and returns whether that was killed.
  bool victim_is_killed() const {
    const std::string command = core::concat(kVictimFolder, '=', core::shell_word(cache_dir), " exec /proc/", getpid(),
                                             "/exe -tc='verdicts: a probe that ends*' >/dev/null");
    const int status = std::system(command.c_str());  // NOLINT(bugprone-command-processor)
    return WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
  }

  test::ScratchFolder folder;
  std::string cache_dir = folder.path();
  std::atomic<int> launches = 0;
};

}  // namespace

TEST_CASE_FIXTURE(Probed, "verdicts: a probe that faults the device is not launched again, until a selftest") {
  fault_with(CL_OUT_OF_RESOURCES);
  CHECK(has(obstacle(), "faulted the device: clFinish failed with CL_OUT_OF_RESOURCES"));
  CHECK(launches > 0);

  fault_with(CL_OUT_OF_RESOURCES);
  const std::string remembered = obstacle();
  CHECK(has(remembered, "earlier"));
  CHECK(has(remembered, "faulted the device"));
  CHECK(launches == 0);

  driver().verdict = nullptr;
  CHECK(obstacle(true) == "");
  CHECK(obstacle() == "");
}

TEST_CASE_FIXTURE(Probed, "verdicts: neither a lack of memory nor an earlier fault is held against a path") {
  fault_with(CL_MEM_OBJECT_ALLOCATION_FAILURE);
  CHECK(has(obstacle(), "CL_MEM_OBJECT_ALLOCATION_FAILURE"));

  driver().verdict = [](std::string_view call) {
    return call == "clFinish" || call == "clBuildProgram" ? CL_OUT_OF_RESOURCES : CL_SUCCESS;
  };
  CHECK(has(obstacle(), "CL_OUT_OF_RESOURCES"));

  driver().verdict = nullptr;
  CHECK(obstacle() == "");
}

TEST_CASE_FIXTURE(Probed, "verdicts: a probe that ends two processes in a row is not launched by a third") {
  if (const std::optional<std::string> given = core::environment(kVictimFolder)) {
    cache_dir = *given;
    std::filesystem::remove(folder.path());
    driver().verdict = [](std::string_view call) { return call == "clEnqueueNDRangeKernel" ? raise(SIGKILL) : 0; };
    CHECK(obstacle(true) == "the launch should have ended this process");
    return;
  }
  REQUIRE(victim_is_killed());
  CHECK(obstacle() == "");  // once may be chance, and is forgotten after this success

  REQUIRE(victim_is_killed());
  CHECK(obstacle(true) == "");

  cache_dir += "/second";
  REQUIRE(victim_is_killed());
  REQUIRE(victim_is_killed());
  fault_with(CL_SUCCESS);
  CHECK(has(obstacle(), "2 processes in a row ended while it ran"));
  CHECK(has(obstacle(), "earlier"));
  CHECK(launches == 0);
  CHECK(obstacle(true) == "");
}

TEST_CASE_FIXTURE(Probed, "verdicts: engines that probe side by side do not take each other for ended") {
  CHECK(on_threads(4, [&](size_t) { return obstacle(true); }) == "");
}

}  // namespace clconv::app
