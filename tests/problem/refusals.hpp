#pragma once

#include <doctest/doctest.h>

#include <string>

#include "base/error.hpp"

namespace clconv::core {

/// Checks that the action throws this status, with a message that holds `part`.
template <typename Action>
void check_refusal(const Action& action, const std::string& part, Status status = Status::invalid_problem) {
  try {
    action();
    FAIL_CHECK("nothing was refused; expected: ", part);
  } catch (const Error& error) {
    const std::string message = error.what();
    CHECK_MESSAGE(message.find(part) != std::string::npos, message, " lacks ", part);
    CHECK_MESSAGE(error.status() == status, message);
  }
}

}  // namespace clconv::core
