// Reads decimal numbers without std::from_chars, which libc++ has for floating point only since version 20.
#pragma once

#include <cmath>
#include <concepts>
#include <locale>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>

namespace clconv::core {

/// Rounds once, whatever the locale. Nothing unless the whole text is a number such as -1.5e3, which neither overflows
/// nor vanishes.
template <std::floating_point Real>
std::optional<Real> parse_decimal(std::string_view text) {
  if (text.starts_with('+') || text.find_first_not_of("0123456789.eE+-") != std::string_view::npos) return std::nullopt;
  std::istringstream stream{std::string(text)};
  stream.imbue(std::locale::classic());
  Real value = 0;
  stream >> value;

  // Standard libraries differ in which small numbers they call a failure.
  const bool was_read = stream.eof() && (!stream.fail() || std::fpclassify(value) == FP_SUBNORMAL);
  const bool vanished = value == 0 && text.find_first_of("123456789") < text.find_first_of("eE");
  return was_read && !vanished ? std::optional(value) : std::nullopt;
}

}  // namespace clconv::core
