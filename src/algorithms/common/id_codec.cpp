#include "algorithms/common/id_codec.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "algorithms/common/refusal.hpp"

namespace clconv::core {

void IdCodec::numbers(std::string_view pattern, Numbers values) {
  const bool is_there = optional(pattern, true, values);
  require(is_there, "cannot read '", text_, "': expected '", pattern, "' at '", unread(), "'");
}

bool IdCodec::optional(std::string_view pattern, bool present, Numbers values) {
  if (reading_) return read(pattern, values);
  if (present) print(pattern, values);
  return present;
}

void IdCodec::one_of(std::span<const std::string_view> words, std::string_view& value) {
  const auto found = std::ranges::find_if(words, [&](std::string_view word) { return optional(word, word == value); });
  if (found == words.end()) {
    fail(Status::unsupported, "cannot read '", text_, "': expected one of ", join(words, ", "), " at '", unread(), "'");
  }
  value = *found;
}

void IdCodec::rest(std::string& value) {
  if (reading_) value = unread();
  if (!reading_) text_ += value;
  read_ = text_.size();
}

std::string IdCodec::finish() {
  require(!reading_ || unread().empty(), "cannot read '", text_, "': '", unread(), "' is left over");
  return std::move(text_);
}

void IdCodec::print(std::string_view pattern, Numbers values) {
  const auto* value = values.begin();
  for (const char letter : pattern) {
    if (letter == '#') append(text_, **value++);
    if (letter != '#') text_ += letter;
  }
}

bool IdCodec::read(std::string_view pattern, Numbers values) {
  constexpr int64_t kLargest = 1 << 14;  // so that the product of two fits an int
  std::string_view rest = unread();
  std::vector<int> found;
  for (const char wanted : pattern) {
    if (wanted != '#') {
      if (!rest.starts_with(wanted)) return false;
      rest.remove_prefix(1);
      continue;
    }
    const std::string_view digits = rest.substr(0, rest.find_first_not_of("0123456789"));
    const int64_t number = parse_integer(digits).value_or(0);
    if (number < 1 || number > kLargest) return false;
    found.push_back(static_cast<int>(number));
    rest.remove_prefix(digits.size());
  }
  auto number = found.begin();
  for (int* value : values) *value = *number++;
  read_ = text_.size() - rest.size();
  return true;
}

}  // namespace clconv::core
