// Drivers that are older than clconv needs, or that allow a built kernel less than they claim for the device.
#include "api/rig.hpp"
#include "base/text.hpp"
#include "device/device_info.hpp"
#include "process/driver.hpp"

namespace clconv::app {
namespace {

struct Stingy : Rig, Honesty {
  static void allow_groups_of(size_t items) {
    driver().amend = [=](cl_uint key, void* answer) {
      if (key == CL_KERNEL_WORK_GROUP_SIZE) *static_cast<size_t*>(answer) = items;
    };
    driver().largest_group = 0;
  }

  template <typename T>
  static std::string bytes_of(T value) {
    return {reinterpret_cast<const char*>(&value), sizeof value};
  }

  static void claim_h100(const std::string& version) {
    constexpr cl_uint kCapabilityMajor = 0x4000, kCapabilityMinor = 0x4001;
    driver().answers = {{CL_PLATFORM_NAME, "NVIDIA CUDA"},
                        {CL_DRIVER_VERSION, version},
                        {CL_DEVICE_EXTENSIONS, "cl_nv_device_attribute_query"},
                        {CL_DEVICE_TYPE, bytes_of<cl_device_type>(CL_DEVICE_TYPE_GPU)},
                        {kCapabilityMajor, bytes_of<cl_uint>(9)},
                        {kCapabilityMinor, bytes_of<cl_uint>(0)}};
  }

  /// Skips the test where it does not.
  bool believes_the_driver() const {
    const bool is_nvidia = has(engine().info().platform, "NVIDIA");
    if (is_nvidia) test::skip("NVIDIA's answers about a kernel are ignored");
    return !is_nvidia;
  }

  Journal journal;
};

}  // namespace

TEST_CASE_FIXTURE(Stingy, "limits: with groups of one, a plan and its appended launches are right at any size") {
  if (!believes_the_driver()) return;
  allow_groups_of(1);
  const Engine shared = engine(options_with("", &journal));
  const Plan plan = plain_plan(shared, "pass=bwd-weights bias=1 dynamic=1");
  CHECK(fault_of(*this, plan) == "");

  const auto compiled = shared.info().programs_compiled;
  CHECK(fault_of(*this, plan.resized(3, {7, 9})) == "");
  CHECK(shared.info().programs_compiled == compiled);
  CHECK(driver().largest_group == 1);
  CHECK(journal.warnings() == "");
}

TEST_CASE_FIXTURE(Stingy, "limits: the quick start and the tuner keep to groups of three") {
  if (!believes_the_driver()) return;
  allow_groups_of(3);
  EngineOptions options = options_with();
  options.start = Start::quick;
  const Engine shared = engine(options);
  CHECK(fault_of(*this, Plan(shared, layer())) == "");

  std::string best;
  shared.tune(layer(), {.seconds = 1000, .progress = [&](const TuneProgress& now) {
                          best = now.best_kernel;
                          return best.empty();
                        }});
  CHECK(best != "");
  CHECK(driver().largest_group <= 3);
}

TEST_CASE_FIXTURE(Stingy, "limits: a family whose first choice does not fit is ranked again") {
  if (!believes_the_driver()) return;
  allow_groups_of(32);
  const Plan plan(engine(options_with("", &journal)), layer(), {.kernel = "igemm/fma"});
  CHECK(has(journal.infos(), "ranked again"));
  CHECK(fault_of(*this, plan) == "");
  CHECK(driver().largest_group <= 32);
}

TEST_CASE_FIXTURE(Stingy, "limits: a kernel that is counted half as much again as local memory holds is sized anew") {
  if (test::on_gpu()) return test::skip("it takes a CPU's kernel");
  const auto whole = core::cl_info<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE);
  std::atomic<cl_ulong> first = 0;
  driver().amend = [&](cl_uint key, void* answer) {
    if (key != CL_KERNEL_LOCAL_MEM_SIZE) return;
    auto& bytes = *static_cast<cl_ulong*>(answer);
    if (first == 0) first = bytes;
    bytes = bytes * 3 * whole / first / 2;
  };
  const Plan plan(engine(options_with("", &journal)), layer("c=32 k=32 in=40x40"), {.kernel = "cpu/columns"});
  CHECK(has(journal.infos(), "bytes of local memory"));
  CHECK(fault_of(*this, plan) == "");
}

TEST_CASE_FIXTURE(Stingy, "limits: an unfamiliar driver is gauged once, and a sound one gets no warning") {
  driver().answers[CL_PLATFORM_NAME] = "Unheard of";
  allow_groups_of(16);
  const Engine shared = engine(options_with("", &journal));
  CHECK(fault_of(*this, Plan(shared, layer(), {.kernel = "direct"})) == "");
  CHECK(driver().largest_group <= 16);
  CHECK(!has(journal.infos(), "ranked again"));
  CHECK(journal.warnings() == "");
}

TEST_CASE_FIXTURE(Stingy, "limits: under a driver that gets known answers wrong, no wrong plan is given out") {
  driver().answers[CL_PLATFORM_NAME] = "Unheard of";
  EngineOptions options = options_with();
  options.start = Start::quick;
  std::string warnings;
  options.log = [&](LogLevel level, std::string_view line) {
    if (level == LogLevel::warning) warnings += line;
    if (has(line, "gives way")) driver().drops_launches = false;
  };
  const Engine shared = engine(options);
  driver().drops_launches = true;
  CHECK(has(refusal(Status::build_failed, [&] { plain_plan(shared); }), "this driver miscomputes it"));
  CHECK(has(warnings, "each plan is checked"));

  const Plan plan(shared, layer());
  CHECK(plan.kernel() == shared.explain(layer()).candidates.at(1).kernel);
  CHECK(fault_of(*this, plan) == "");

  const Plan plain = plain_plan(shared);
  driver().drops_launches = true;
  CHECK(has(refusal(Status::build_failed, [&] { plain.resized(3, {7, 9}); }), "this driver miscomputes it"));
}

TEST_CASE_FIXTURE(Stingy, "limits: a device below OpenCL 1.2 is named as such") {
  driver().answers[CL_DEVICE_VERSION] = "OpenCL 1.1 Mesa";
  const std::string message = refusal(Status::unsupported, [&] { engine(); });
  CHECK(has(message, "needs OpenCL 1.2"));
  CHECK(has(message, "\"OpenCL 1.1 Mesa\""));
}

TEST_CASE_FIXTURE(Stingy, "limits: under NVIDIA's drivers before 555, nothing takes Hopper's paths, and all say why") {
  claim_h100("550.54.15");
  EngineOptions options = options_with();
  options.enabled_paths = "all";
  const Engine old = engine(options);
  const Problem dense("n=8 c=64 k=64 in=28x28 filter=3 pad=1 type=f16 layout=nhwc");
  constexpr std::string_view kReason = "it needs driver 555 or later, and this is 550.54.15";

  driver().verdict = [](std::string_view call) {
    return call == "clBuildProgram" ? CL_BUILD_PROGRAM_FAILURE : CL_SUCCESS;  // the device is no H100
  };
  CHECK(has(refusal(Status::unsupported, [&] { Plan(old, dense, {.kernel = "hopper"}); }), kReason));
  CHECK(has(core::join(old.explain(dense).refusals, "\n"), kReason));
  CHECK(has(old.selftest().report, core::concat("nvidia-wgmma: not run, since ", kReason)));
  options.choose_as = "sm_90";
  CHECK(has(refusal(Status::invalid_argument, [&] { engine(options); }), kReason));

  claim_h100("555.42.02");
  CHECK(engine().paths().at(static_cast<size_t>(core::Path::nvidia_wgmma)).usable);
}

}  // namespace clconv::app
