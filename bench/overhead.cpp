// Measures what clconv costs on the host: an enqueue beside the driver's own share of it, and making a plan from a
// cold cache, the disk cache and memory.
//
// The linker's --wrap option sends the library's calls of two OpenCL functions through this file. So one enqueue can
// be recorded, and the very same calls made again with no library around them.
#include <cstdlib>
#include <filesystem>
#include <random>

#include "base/text.hpp"
#include "cli/session.hpp"
#include "cli/table.hpp"
#include "harness.hpp"

namespace {

struct SetArgument {
  cl_kernel kernel;
  cl_uint index;
  size_t size;
  std::vector<char> value;  // empty for a null pointer
};

struct Launch {
  std::vector<SetArgument> arguments;
  cl_kernel kernel = nullptr;
  std::vector<size_t> global, local;
};

/// While it is set, calls are added to it. Its last launch is the one that is being prepared.
thread_local std::vector<Launch>* recording = nullptr;

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker dictates these names
extern "C" {

decltype(clSetKernelArg) __real_clSetKernelArg;
decltype(clEnqueueNDRangeKernel) __real_clEnqueueNDRangeKernel;

cl_int __wrap_clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  if (recording != nullptr) {
    const auto* bytes = static_cast<const char*>(value);
    recording->back().arguments.push_back({kernel, index, size, {bytes, bytes + (bytes != nullptr ? size : 0)}});
  }
  return __real_clSetKernelArg(kernel, index, size, value);
}

cl_int __wrap_clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint axes, const size_t* offset,
                                     const size_t* global, const size_t* local, cl_uint wait_count,
                                     const cl_event* wait_list, cl_event* event) {
  if (recording != nullptr) {
    recording->back().kernel = kernel;
    recording->back().global.assign(global, global + axes);
    if (local != nullptr) recording->back().local.assign(local, local + axes);
    recording->emplace_back();
  }
  return __real_clEnqueueNDRangeKernel(queue, kernel, axes, offset, global, local, wait_count, wait_list, event);
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace clconv::bench {
namespace {

constexpr int kCallsInBatch = 20;  // few enough that no driver's queue fills up
constexpr int kBatches = 15;

void replay(const std::vector<Launch>& launches, cl_command_queue queue) {
  for (const Launch& launch : launches) {
    for (const auto& [kernel, index, size, value] : launch.arguments) {
      core::check_cl(__real_clSetKernelArg(kernel, index, size, value.empty() ? nullptr : value.data()),
                     "clSetKernelArg");
    }
    const size_t* local = launch.local.empty() ? nullptr : launch.local.data();
    core::check_cl(__real_clEnqueueNDRangeKernel(queue, launch.kernel, static_cast<cl_uint>(launch.global.size()),
                                                 nullptr, launch.global.data(), local, 0, nullptr, nullptr),
                   "clEnqueueNDRangeKernel");
  }
}

struct EnqueueCost {
  double library_us = 0, driver_us = 0;
};

EnqueueCost measure_enqueue(const cli::Session& session, Plan plan) {
  std::vector<core::ClBuffer> buffers;
  const auto zeros = [&](size_t bytes) -> cl_mem {
    if (bytes == 0) return nullptr;
    return buffers.emplace_back(core::create_buffer(session.context.get(), bytes, std::vector<char>(bytes).data()))
        .get();
  };
  Tensors tensors;
  for (const Role role : {Role::x, Role::w, Role::y, Role::bias, Role::scales, Role::slopes, Role::residual}) {
    tensors[role] = zeros(plan.problem().tensor(role).bytes);
  }
  cl_mem workspace = zeros(plan.workspace_bytes());
  cl_command_queue queue = session.queue.get();
  if (plan.prepared_w_bytes() > 0)
    plan = plan.prepared(queue, std::exchange(tensors.w, {}), zeros(plan.prepared_w_bytes()));
  const auto through_library = [&] { plan.submit(queue, tensors, workspace); };
  const auto time_batch = [&](const auto& call) {
    const double us = elapsed_us([&] {
      for (int i = 0; i < kCallsInBatch; ++i) call();
    });
    core::check_cl(clFinish(queue), "clFinish");
    return us / kCallsInBatch;
  };

  time_batch(through_library);
  std::vector<Launch> launches(1);
  recording = &launches;
  through_library();
  recording = nullptr;
  launches.pop_back();

  std::vector<double> library;
  std::vector<double> driver;
  for (int batch = 0; batch < kBatches; ++batch) {
    driver.push_back(time_batch([&] { replay(launches, queue); }));
    library.push_back(time_batch(through_library));
  }
  return {median(library), median(driver)};
}

/// An empty folder for clconv's cache, and for those of the drivers that keep one of their own.
class ColdCaches {
 public:
  ColdCaches() : path_(std::filesystem::temp_directory_path() / core::concat("clconv-", std::random_device()())) {
    std::filesystem::create_directory(path_);
    for (const char* variable : {"CLCONV_CACHE_DIR", "CUDA_CACHE_PATH", "POCL_CACHE_DIR", "NEO_CACHE_DIR"}) {
      setenv(variable, (path_ / variable).c_str(), 1);
    }
  }
  ~ColdCaches() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  ColdCaches(const ColdCaches&) = delete;
  ColdCaches& operator=(const ColdCaches&) = delete;

 private:
  std::filesystem::path path_;
};

/// The times of the plans that made `counter` rise. The others share their programs with an earlier case.
std::vector<double> first_plan_times(const Engine& engine, const std::vector<cli::Case>& cases,
                                     uint64_t EngineInfo::* counter) {
  std::vector<double> times;
  for (const cli::Case& on : cases) {
    const uint64_t before = engine.info().*counter;
    const double us = elapsed_us([&] { const Plan plan(engine, on.problem); });
    if (engine.info().*counter > before) times.push_back(us);
  }
  return times;
}

void measure(const cli::Options& options, cli::Console& console) {
  const std::vector<cli::Case> cases = cli::read_cases(options);
  const ColdCaches caches;
  const auto cold = first_plan_times(cli::Session(options, console).engine, cases, &EngineInfo::programs_compiled);
  const cli::Session session(options, console);
  const auto disk = first_plan_times(session.engine, cases, &EngineInfo::programs_loaded);

  const std::vector<cli::Column> columns = {
      {"name", cli::label_width(cases)}, {"pass", 11},      {"launches", 0, true}, {"enqueue, us", 0, true},
      {"driver alone", 0, true},         {"added", 7, true}};
  console.print(cli::aligned_line(columns, cli::headings(columns)));
  std::vector<double> memory;
  std::vector<double> added;
  for (const cli::Case& on : cases) {
    std::vector<double> again(kBatches);
    for (double& us : again) us = elapsed_us([&] { const Plan plan(session.engine, on.problem); });
    memory.push_back(median(again));
    const Plan plan(session.engine, on.problem);
    const auto [library_us, driver_us] = measure_enqueue(session, plan);
    added.push_back(library_us - driver_us);
    console.print(
        cli::aligned_line(columns, {on.label(), on.pass(), std::to_string(plan.launches()), cli::fixed(library_us, 2),
                                    cli::fixed(driver_us, 2), cli::fixed(added.back(), 2)}));
  }

  console.print("\nMedians on " + session.engine.info().device);
  const auto summarise = [&](const char* what, const std::vector<double>& times) {
    const std::string figure = times.empty() ? "-" : cli::fixed(median(times), 2);
    console.print(cli::aligned_line({{"", 28}, {"", 12, true}, {""}},
                                    {what, figure, "us, of " + cli::counted(times.size(), "case")}));
  };
  summarise("added to an enqueue", added);
  summarise("a plan from a cold cache", cold);
  summarise("a plan from the disk cache", disk);
  summarise("a plan from memory", memory);
}

}  // namespace
}  // namespace clconv::bench

int main(int argc, char** argv) { return clconv::bench::run_program(argc, argv, clconv::bench::measure); }
