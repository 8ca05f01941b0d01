// A library that is opened at run time.
#pragma once

#include <initializer_list>
#include <string>

namespace clconv::core {

/// To be cast to the function's own type.
using AnyFunction = void (*)();

/// It is never unloaded, since its threads and caches may outlive any object of ours.
class SharedLibrary {
 public:
  /// Opens the first that it can. Windows looks beside the program and in System32, never in the current folder.
  explicit SharedLibrary(std::initializer_list<const char*> names);

  explicit operator bool() const { return handle_ != nullptr; }

  /// Why the first name could not be opened.
  const std::string& failure() const { return failure_; }

  /// Null if the library is not open, or lacks the function.
  AnyFunction find(const char* name) const;

 private:
  void* handle_ = nullptr;
  std::string failure_;
};

/// The function that the dynamic linker would bind this name to, or null. Always null on Windows and macOS, which bind
/// a name to one library.
AnyFunction find_in_process(const char* name);

}  // namespace clconv::core
