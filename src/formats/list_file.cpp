#include "formats/list_file.hpp"

#include <algorithm>

#include "formats/benchdnn.hpp"
#include "problem/words.hpp"

namespace clconv::core {
namespace {

constexpr size_t kMaxLineBytes = 1 << 20;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::string_view kNoBreakSpace = "\xC2\xA0";

void check_line_length(size_t bytes) {
  if (bytes > kMaxLineBytes) reject_problem("the line is longer than 1 MiB: give one problem a line");
}

/// A # in a name is part of it, and -# is a flag of MIOpenDriver.
size_t comment_start(std::string_view word) {
  const size_t hash = word.find('#');
  if (hash == std::string_view::npos) return hash;
  const std::string before = lowercase(word.substr(0, hash));
  const bool kept =
      before.starts_with("name=") || std::ranges::count(before, '"') % 2 != 0 || before == "-" || before == "'-";
  return kept ? std::string_view::npos : hash;
}

}  // namespace

Words words_of_line(std::string_view line) {
  check_line_length(line.size());
  // Files that were joined have their marks in the middle.
  const std::string plain = replace_all(replace_all(line, kByteOrderMark, ""), kNoBreakSpace, " ");
  Words words;
  for (const std::string_view word : split_words(plain)) {
    const size_t comment = comment_start(word);
    if (comment > 0) words.emplace_back(word.substr(0, comment));
    if (comment != std::string_view::npos) break;
  }
  return words;
}

std::string_view Lines::advance() {
  const auto is_ending = [](char letter) { return letter == '\n' || letter == '\r'; };
  const std::string_view line(rest_.begin(), std::ranges::find_if(rest_, is_ending));
  rest_.remove_prefix(line.size());
  if (rest_.starts_with('\r')) rest_.remove_prefix(1);
  if (rest_.starts_with('\n')) rest_.remove_prefix(1);
  ++taken_;
  return line;
}

std::string_view Lines::take_line() {
  number_ = taken_ + 1;
  return advance();
}

Words Lines::take_words() {
  const size_t bytes_before = rest_.size();
  Words words = words_of_line(take_line());
  while (!words.empty() && words.back().ends_with('\\')) {
    std::string cut = std::move(words.back());
    words.pop_back();
    cut.pop_back();
    Words more = words_of_line(advance());
    check_line_length(bytes_before - rest_.size());
    // benchdnn breaks lines inside a word, and indents the rest.
    if (!more.empty() && (cut.starts_with("--") || is_benchdnn_descriptor(cut))) {
      more.front() = std::move(cut) + more.front();
    } else if (!cut.empty()) {
      words.push_back(std::move(cut));
    }
    words.insert(words.end(), more.begin(), more.end());
    if (more.empty()) break;
  }
  return words;
}

}  // namespace clconv::core
