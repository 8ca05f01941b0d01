// The one exception that the library throws. The C API turns it into a status and a message.
#pragma once

#include <stdexcept>
#include <string>

#include "base/text.hpp"

namespace clconv::core {

/// The values are those of clconv_status.
enum class Status {
  invalid_argument = 1,
  invalid_problem,
  unsupported,
  build_failed,
  device_error,
  out_of_memory,
  file_error,
  internal_error,
};

class Error : public std::runtime_error {
 public:
  Error(Status status, const std::string& message) : std::runtime_error(message), status_(status) {}
  Status status() const { return status_; }

 private:
  Status status_;
};

template <typename... Parts>
[[noreturn]] void fail(Status status, const Parts&... message) {
  throw Error(status, concat(message...));
}

template <typename... Parts>
[[noreturn]] void refuse_argument(const Parts&... message) {
  fail(Status::invalid_argument, message...);
}

}  // namespace clconv::core
