#include <malloc.h>

#include <array>

#include "api/rig.hpp"
#include "base/text.hpp"
#include "process/driver.hpp"
#include "support/scratch_folder.hpp"

namespace clconv::app {
namespace {

int64_t heap_bytes() { return static_cast<int64_t>(mallinfo2().uordblks); }

bool heap_is_visible() {
#ifdef CLCONV_TEST_SANITIZED
  test::skip("the sanitizer has its own heap");
  return false;
#else
  return true;
#endif
}

/// Fewer if the platform has fewer.
std::vector<cl_device_id> two_devices() {
  std::array<cl_device_id, 2> devices{};
  cl_uint count = 0;
  auto* const platform = core::cl_info<cl_platform_id>(test::device(), CL_DEVICE_PLATFORM);
  core::check_cl(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, devices.data(), &count), "clGetDeviceIDs");
  return {devices.begin(), devices.begin() + std::min<cl_uint>(count, 2)};
}

}  // namespace

TEST_CASE_FIXTURE(Rig, "resources: an enqueue allocates nothing, and makes no event or argument that it can spare") {
  const Job job(context.get(), queue.get(), plain_plan(engine(), "pass=bwd-weights bias=1"), Packing::one_buffer);
  const int64_t cold_arguments = driver().scalar_arguments;
  job.submit(queue.get());
  const int64_t events = driver().events, arguments = driver().scalar_arguments, allocations = host_allocations();
  CHECK(arguments > cold_arguments);
  job.submit(queue.get());
  const Event event = job.enqueue(queue.get());
  const int64_t allocated = host_allocations() - allocations;
  CHECK(allocated == 0);
  CHECK(driver().events == events + 1);
  CHECK(driver().scalar_arguments == arguments);
  CHECK(job.fault(queue.get()) == "");
}

TEST_CASE_FIXTURE(Rig, "resources: 100,000 enqueues keep memory bounded" * test::slow()) {
  if (!heap_is_visible()) return;
  const Job job(context.get(), queue.get(), plain_plan(engine(), "n=1 in=2x2"));
  const auto enqueue_thousands = [&](int thousands) {
    for (int batch = 0; batch < thousands; ++batch) {
      for (int call = 1; call < 1000; ++call) job.submit(queue.get());
      job.enqueue(queue.get()).wait();
    }
  };
  enqueue_thousands(2);
  const int64_t before = heap_bytes(), references = driver().references;
  enqueue_thousands(100);
  CHECK(heap_bytes() - before < 1 << 20);
  CHECK(driver().references == references);
}

TEST_CASE_FIXTURE(Rig, "resources: 10,000 distinct plans keep memory bounded" * test::slow()) {
  if (!heap_is_visible()) return;
  // Batch sizes share a program, and channel counts do not.
  for (const auto& [made, word] : {std::pair(engine(), "n="), {Engine::for_target("sm_90", options_with()), "c="}}) {
    for (int size = 2; size < 1000; ++size) plain_plan(made, core::concat(word, size));
    const int64_t before = heap_bytes(), references = driver().references;
    for (int size = 1000; size < 10002; ++size) plain_plan(made, core::concat(word, size));
    CHECK(heap_bytes() - before < 1 << 20);
    CHECK(driver().references == references);
  }
}

TEST_CASE("lifetimes: a context is created, used and released 100 times" * test::slow()) {
  const test::ScratchFolder folder;
  const int64_t references = driver().references;
  for (int round = 0; round < 100; ++round) {
    const Rig rig;
    CHECK(fault_of(rig, plain_plan(rig.engine(options_with(folder.path())))) == "");
  }
  CHECK(driver().references == references);
}

TEST_CASE("lifetimes: two devices in one context each have their engine") {
  const std::vector<cl_device_id> devices = two_devices();
  if (devices.size() < 2) return test::skip("the platform has one device");
  const auto context = core::create_cl<core::ClContext>("clCreateContext", clCreateContext, nullptr, 2U, devices.data(),
                                                        nullptr, nullptr);
  const std::array queues = {core::create_queue(context.get(), devices[0]),
                             core::create_queue(context.get(), devices[1])};
  const test::ScratchFolder folder;
  for (const size_t mine : {1, 0, 1}) {
    const Plan plan = plain_plan({context.get(), devices[mine], options_with(folder.path())});
    const Job job(context.get(), queues.at(mine).get(), plan);
    CHECK(job.run(queues.at(mine).get()) == "");
    CHECK(has(refusal(Status::invalid_argument, [&] { job.submit(queues.at(1 - mine).get()); }), "another device"));
  }
  const core::ClContext single = core::create_context(devices[0]);
  CHECK(has(refusal(Status::invalid_argument, [&] { Engine(single.get(), devices[1]); }), "not one of the context's"));
}

}  // namespace clconv::app
