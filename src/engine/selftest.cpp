#include "engine/selftest.hpp"

#include <array>

#include "base/error.hpp"
#include "clconv/clconv.h"
#include "engine/gauge.hpp"
#include "problem/problem_text.hpp"
#include "select/grouping.hpp"

namespace clconv::core {
namespace {

constexpr std::array<std::string_view, 5> kPortableWords = {
    "layout=nchw bias=1 act=relu", "layout=nchw pass=bwd-data stride=2", "layout=nchw pass=bwd-weights",
    "type=f16 groups=64", "type=i8"};

std::string heading(const DeviceInfo& device) {
  return concat("clconv ", CLCONV_VERSION_MAJOR, '.', CLCONV_VERSION_MINOR, '.', CLCONV_VERSION_PATCH,
                " selftest\ndevice: ", device.name, "\nplatform: ", device.platform, "\ndriver: ", device.driver,
                "\narchitecture: ", device.architecture.empty() ? "not recognised" : device.architecture,
                "\nlimits: ", device.compute_units, " compute units, waves of ", device.wave_size, ", groups of ",
                device.max_group_size, ", ", device.local_bytes, " bytes of local memory\n",
                device.has_flawed_driver() ? concat("flaws: the driver ", flaws_of(device), '\n') : "", '\n');
}

void add_result(SelftestReport& report, std::string_view name, const ProbeSet& set, const std::string& failure) {
  report.passed = report.passed && failure.empty();
  report.text += concat(name, ": ", failure.empty() ? "passed" : "FAILED: ", failure, '\n');
  for (const ProbeCase& one : set.cases) {
    report.text += concat("  clconv check ", text_of(one.problem), names_link(one.kernel) ? " --network" : "",
                          " --kernel ", one.kernel, '\n');
  }
}

void test_portable_kernels(Engine& engine, SelftestReport& report) {
  ProbeSet set{.device = engine.device(), .may_rank_again = true};
  for (PathState& path : set.device.paths) path.obstacle = "the portable kernels are on trial";
  for (const std::string_view words : kPortableWords) set.add(words, "");
  add_result(report, "portable", set, run_probes(engine.site().device, set, engine.settings().probe_patience).failure);
}

void test_path(Engine& engine, Path path, SelftestReport& report) {
  const DeviceInfo& device = engine.prover().claimed();
  std::string skipped = device.state(path).obstacle;
  try {
    const ProbeSet set = skipped.empty() ? probe_set_for(path, device, engine.settings().probes) : ProbeSet{};
    if (!set.cases.empty()) return add_result(report, name_of(path), set, engine.prover().prove_again(path, set));
  } catch (const Error& error) {
    if (error.status() != Status::unsupported) throw;
    skipped = error.what();
  }
  report.text += concat(name_of(path), ": not run, since ", skipped.empty() ? "it needs no probe" : skipped, '\n');
}

}  // namespace

SelftestReport selftest(Engine& engine) {
  engine.require_device("tested");
  engine.gauge();
  SelftestReport report{true, heading(engine.device())};
  test_portable_kernels(engine, report);
  for (size_t path = 0; path < kPathNames.size(); ++path) test_path(engine, static_cast<Path>(path), report);
  if (!report.passed) engine.forget_plans();
  report.text += report.passed ? "\nAll that ran passed.\n" : "\nSomething FAILED.\n";
  return report;
}

}  // namespace clconv::core
