#include "problem/words.hpp"

#include <algorithm>
#include <charconv>
#include <numeric>
#include <utility>

namespace clconv::core {
namespace {

constexpr size_t kLongestExcerpt = 60;

bool is_alphanumeric(char letter) {
  return (letter >= '0' && letter <= '9') || (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z');
}

/// The fewest insertions, deletions, replacements and swaps of neighbours that turn one word into the other.
size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), size_t{0});
  std::vector<size_t> previous = row;
  for (size_t i = 1; i <= from.size(); ++i) {
    const std::vector<size_t> second_previous = std::exchange(previous, row);
    row[0] = i;
    for (size_t j = 1; j <= to.size(); ++j) {
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1)});
      const bool swapped = i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1];
      if (swapped) row[j] = std::min(row[j], second_previous[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::vector<std::string_view> split_words(std::string_view text) {
  std::vector<std::string_view> words;
  size_t start = text.find_first_not_of(kWhiteSpace);
  while (start != std::string_view::npos) {
    size_t end = start;
    for (bool in_quotes = false; end < text.size(); ++end) {
      if (text[end] == '"') in_quotes = !in_quotes;
      if (!in_quotes && kWhiteSpace.find(text[end]) != std::string_view::npos) break;
    }
    words.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(kWhiteSpace, end);
  }
  return words;
}

std::string percent_encoded(std::string_view text, std::string_view kept) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  std::string encoded;
  for (const char letter : text) {
    if (is_alphanumeric(letter) || kept.find(letter) != std::string_view::npos) {
      encoded += letter;
    } else {
      const auto byte = static_cast<unsigned char>(letter);
      encoded += {'%', kDigits[byte / 16], kDigits[byte % 16]};
    }
  }
  return encoded;
}

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  while (!text.empty()) {
    unsigned char byte = 0;
    const bool escape = text.size() >= 3 && text[0] == '%' &&
                        std::from_chars(text.data() + 1, text.data() + 3, byte, 16).ptr == text.data() + 3;
    decoded += escape ? static_cast<char>(byte) : text[0];
    text.remove_prefix(escape ? 3 : 1);
  }
  return decoded;
}

std::string excerpt(std::string_view text) {
  constexpr std::string_view kPunctuation = R"( !"#$%&'()*+,-./:;<=>?@[\]^_`{|}~)";
  return concat('\'', percent_encoded(text.substr(0, kLongestExcerpt), kPunctuation),
                text.size() > kLongestExcerpt ? "...'" : "'");
}

std::string_view closest(std::string_view word, std::span<const std::string_view> candidates) {
  if (word.size() > kLongestExcerpt) return {};
  std::string_view best;
  size_t best_distance = (word.size() + 1) / 3 + 1;  // one slip in every three letters
  for (const std::string_view candidate : candidates) {
    const size_t distance = edit_distance(word, candidate);
    if (distance < best_distance) {
      best = candidate;
      best_distance = distance;
    }
  }
  return best;
}

std::string one_of(std::span<const std::string_view> choices) {
  if (choices.size() < 2) return join(choices, "");
  return concat(join(choices.first(choices.size() - 1), ", "), " or ", choices.back());
}

}  // namespace clconv::core
