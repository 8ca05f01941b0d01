// Reads a text of keywords and numbers, and refuses it with Status::file_error, its path and the line.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "problem/problem_text.hpp"
#include "problem/shapes.hpp"
#include "problem/words.hpp"

namespace clconv::core {

/// Goes through the lines that are neither blank nor a comment, word by word. It borrows both strings.
class LineScanner {
 public:
  static constexpr size_t kMostBytes = size_t{16} << 20U;

  LineScanner(std::string_view text, std::string_view path) : path_(path) {
    if (text.size() > kMostBytes) {
      fail(Status::file_error, path, " is longer than the ", kMostBytes, " bytes that are allowed for it");
    }
    lines_ = split(without_bom(text), '\n');
    next_line();
  }

  bool at_end() const { return rest_.empty() && line_ == lines_.size(); }

  /// Refuses what is left of this one.
  void next_line() {
    if (!rest_.empty()) refuse(excerpt(rest_), " is left over");
    while (rest_.empty() && line_ < lines_.size()) {
      rest_ = trimmed(lines_[line_++]);
      if (rest_.starts_with('#')) rest_ = {};
    }
  }

  bool has_words() const { return !rest_.empty(); }
  std::string rest_of_line() { return std::string(std::exchange(rest_, {})); }

  std::string_view word(std::string_view what) {
    const std::string_view found = next_word();
    if (found.empty()) expected(what);
    skip(found.size());
    return found;
  }

  bool accept(std::string_view wanted) {
    if (next_word() != wanted) return false;
    skip(wanted.size());
    return true;
  }

  /// Each of the words in turn.
  void expect(std::string_view words) {
    for (const std::string_view wanted : split(words, ' ')) {
      if (!accept(wanted)) expected(excerpt(wanted));
    }
  }

  template <typename Enum>
  Enum choice(std::span<const std::string_view> names) {
    for (size_t index = 0; index < names.size(); ++index) {
      if (accept(names[index])) return static_cast<Enum>(index);
    }
    expected(one_of(names));
  }

  int64_t number(std::string_view what, int64_t least, int64_t most) {
    const std::optional<int64_t> value = parse_integer(next_word());
    if (!value || *value < least || *value > most) expected(concat(what, " from ", least, " to ", most));
    skip(next_word().size());
    return *value;
  }

  /// The name in `name=value`, which leaves the value to be read.
  std::string_view key() {
    const size_t equals = next_word().find('=');
    if (equals == 0 || equals == std::string_view::npos) expected("name=number");
    const std::string_view name = rest_.substr(0, equals);
    skip(equals + 1);
    return name;
  }

  int64_t keyed_number(std::string_view name, int64_t least, int64_t most) {
    if (!has_key(name)) expected(concat(name, "=number"));
    return number(key(), least, most);
  }

  bool has_key(std::string_view name) const { return rest_.starts_with(concat(name, '=')); }

  /// The rest of the line, which must be a valid one.
  Problem problem() {
    try {
      Problem problem = parse_problem(rest_of_line());
      validate(problem);
      return problem;
    } catch (const Error& error) {
      refuse(error.what());
    }
  }

  [[noreturn]] void expected(std::string_view what) const {
    refuse("expected ", what, ", but found ", rest_.empty() ? "nothing more" : excerpt(next_word()));
  }

  template <typename... Parts>
  [[noreturn]] void refuse(const Parts&... reason) const {
    fail(Status::file_error, path_, ':', line_, ": ", reason...);
  }

 private:
  std::string_view next_word() const { return rest_.substr(0, rest_.find_first_of(kWhiteSpace)); }
  void skip(size_t letters) { rest_ = trimmed(rest_.substr(letters)); }

  std::string_view path_;
  std::vector<std::string_view> lines_;
  size_t line_ = 0;  // counted from 1
  std::string_view rest_;
};

}  // namespace clconv::core
