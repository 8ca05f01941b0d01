#include "base/opencl_functions.hpp"

#include <array>
#include <vector>

#include "base/error.hpp"

namespace clconv::core {
namespace {

#define NAME(function) #function,
constexpr std::array kNames = {CLCONV_OPENCL_FUNCTIONS(NAME)};
#undef NAME

using Functions = std::array<AnyFunction, kNames.size()>;

SharedLibrary open_loader() {
#if defined(_WIN32)
  return SharedLibrary({"OpenCL.dll"});
#elif defined(__APPLE__)
  return SharedLibrary({"/System/Library/Frameworks/OpenCL.framework/OpenCL"});
#else
  return SharedLibrary({"libOpenCL.so.1", "libOpenCL.so"});
#endif
}

Functions find_functions() {
  const SharedLibrary loader = open_loader();
  Functions functions{};
  std::vector<std::string> missing;
  for (size_t index = 0; index < kNames.size(); ++index) {
    // What the application links or preloads comes first, as its handles are the ones that we are given.
    const AnyFunction linked = find_in_process(kNames[index]);
    functions[index] = linked != nullptr ? linked : loader.find(kNames[index]);
    if (functions[index] == nullptr) missing.emplace_back(kNames[index]);
  }
  if (missing.empty()) return functions;
  if (!loader) {
    fail(Status::device_error, "no OpenCL loader could be opened (", loader.failure(),
         "); install your GPU vendor's OpenCL driver, and on Linux the ICD loader (ocl-icd-libopencl1 on Debian)");
  }
  fail(Status::device_error, "the OpenCL loader lacks ", join(missing, ", "), "; install one for OpenCL 1.2 or later");
}

}  // namespace

AnyFunction load_cl(ClFunction function) {
  static const Functions functions = find_functions();
  return functions[static_cast<size_t>(function)];
}

}  // namespace clconv::core
