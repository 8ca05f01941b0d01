#include "base/text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>

#include "base/decimal.hpp"

namespace clconv::core {
namespace {

template <typename Real>
std::string shortest_text(Real value) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr};
}

std::string with_alphabet(std::string_view text, char from, char to) {
  std::string result(text);
  for (char& letter : result) {
    if (letter >= from && letter < from + 26) letter = static_cast<char>(letter - from + to);
  }
  return result;
}

}  // namespace

std::string real_text(double value) { return shortest_text(value); }
std::string real_text(float value) { return shortest_text(value); }

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kWhiteSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kWhiteSpace) + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  pieces.push_back(text);
  return pieces;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (size_t at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

std::string lowercase(std::string_view text) { return with_alphabet(text, 'A', 'a'); }
std::string uppercase(std::string_view text) { return with_alphabet(text, 'a', 'A'); }

std::optional<int64_t> parse_integer(std::string_view text) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::optional<double> parse_real(std::string_view text) {
  using Limits = std::numeric_limits<double>;
  const bool negative = text.starts_with('-');
  const std::string word = lowercase(text.substr(negative ? 1 : 0));
  if (word == "inf" || word == "infinity") return negative ? -Limits::infinity() : Limits::infinity();
  if (word == "nan") return Limits::quiet_NaN();
  return parse_decimal<double>(text);
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](char byte) {
    return (byte >= '0' && byte <= '9') || (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') ||
           std::string_view("_.,:/+-=%@").find(byte) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  return concat('\'', replace_all(text, "'", "'\\''"), '\'');
}

}  // namespace clconv::core
