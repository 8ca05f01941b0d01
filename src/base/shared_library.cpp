#include "base/shared_library.hpp"

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#endif

#include "base/text.hpp"

namespace clconv::core {
namespace {

#ifdef _WIN32

void* open_library(const char* name) { return LoadLibraryExA(name, nullptr, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS); }

std::string failure_to_open(const char* name) {
  const DWORD code = GetLastError();
  return code == ERROR_MOD_NOT_FOUND ? concat(name, " was not found") : concat(name, ": Windows error ", code);
}

AnyFunction function_in(void* library, const char* name) {
  return reinterpret_cast<AnyFunction>(GetProcAddress(static_cast<HMODULE>(library), name));
}

#else

void* open_library(const char* name) { return dlopen(name, RTLD_LAZY | RTLD_LOCAL); }

std::string failure_to_open(const char* name) {
  const char* reason = dlerror();
  return reason != nullptr ? reason : name;
}

AnyFunction function_in(void* library, const char* name) { return reinterpret_cast<AnyFunction>(dlsym(library, name)); }

#endif

}  // namespace

SharedLibrary::SharedLibrary(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    handle_ = open_library(name);
    if (handle_ != nullptr) return;
    if (failure_.empty()) failure_ = failure_to_open(name);
  }
}

AnyFunction SharedLibrary::find(const char* name) const {
  return handle_ != nullptr ? function_in(handle_, name) : nullptr;
}

#if defined(_WIN32) || defined(__APPLE__)
AnyFunction find_in_process(const char* /*name*/) { return nullptr; }
#else
AnyFunction find_in_process(const char* name) { return function_in(RTLD_DEFAULT, name); }
#endif

}  // namespace clconv::core
