// Uses clconv, and then ends in the way that its argument names. Any other status than 0 is a failure.
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <optional>
#include <string_view>

#include "clconv/clconv.hpp"

namespace {

// This is constructed before the driver's own statics, and so destroyed after them.
std::optional<clconv::Plan> plan_in_static;

clconv::Plan used_plan() {
  const char* selector = std::getenv("CLCONV_TEST_DEVICE");
  cl_device_id device = clconv::find_device(selector != nullptr ? selector : "");
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
  const auto buffer = [&] { return clCreateBuffer(context, CL_MEM_READ_WRITE, 4096, nullptr, nullptr); };
  const clconv::Tensors tensors{buffer(), buffer(), buffer()};
  clconv::Plan plan(clconv::Engine(context, device, {.cache_dir = ""}),
                    clconv::Problem("n=2 c=3 k=4 in=6x5 filter=3x3 pad=1"), {.kernel = "direct/general"});
  plan.enqueue(queue, tensors).wait();
  for (const clconv::Tensor& tensor : {tensors.x, tensors.w, tensors.y}) clReleaseMemObject(tensor.buffer);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  return plan;
}

}  // namespace

/// unloading.c calls this in a module that it then unloads.
extern "C" __attribute__((visibility("default"))) int use_clconv(const char* ending) {
  try {
    const clconv::Plan plan = used_plan();
    if (std::string_view(ending) == "static") plan_in_static = plan;
    if (std::string_view(ending) == "exit") std::exit(0);
    return clconv_problem_validate(nullptr) == CLCONV_INVALID_ARGUMENT ? 0 : 1;  // this leaves a last error behind
  } catch (const std::exception& error) {
    std::puts(error.what());
    return 1;
  }
}

int main(int argc, char** argv) { return argc == 2 ? use_clconv(argv[1]) : 2; }
