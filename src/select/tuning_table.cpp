#include "select/tuning_table.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "base/text.hpp"
#include "problem/words.hpp"

namespace clconv::core {
namespace {

constexpr std::string_view kHeading = "clconv-tuning";
constexpr int64_t kVersion = 1;

using Words = std::span<const std::string_view>;

std::vector<std::string_view> words_of(std::string_view text) {
  const auto is_blank = [](char letter) { return static_cast<unsigned char>(letter) <= ' '; };
  std::vector<std::string_view> words;
  while (!text.empty()) {
    const auto length = static_cast<size_t>(std::find_if(text.begin(), text.end(), is_blank) - text.begin());
    if (length > 0) words.push_back(text.substr(0, length));
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return words;
}

bool is_binary(unsigned char letter) { return letter < ' ' && (letter < '\t' || letter > '\r'); }

class TuningReader {
 public:
  void read(std::string_view text) {
    if (std::ranges::none_of(text, is_binary) ? read_words(words_of(text)) : skipping_) return;
    // The line may have begun another problem, whose measurements must not go to the last one.
    problem_.clear();
    ++text_.damaged_lines;
  }

  TuningText finish() { return std::move(text_); }

 private:
  bool read_words(Words line) {
    if (line.empty() || line[0].starts_with('#')) return true;
    if (line[0] != kHeading) return skipping_ || (table_ != nullptr && read_in_table(line[0], line.subspan(1)));
    start_table(line.subspan(1));
    return true;
  }

  void start_table(Words rest) {
    const int64_t version = rest.empty() ? 0 : parse_integer(rest[0]).value_or(0);
    skipping_ = version > kVersion;
    text_.newer = text_.newer || skipping_;
    text_.damaged_lines += version < kVersion ? 1 : 0;
    table_ = version == kVersion ? &text_.tables.emplace_back() : nullptr;
    problem_.clear();
  }

  bool read_in_table(std::string_view keyword, Words rest) {
    std::string* const target = keyword == "device"    ? &table_->device
                                : keyword == "driver"  ? &table_->driver
                                : keyword == "problem" ? &problem_
                                                       : nullptr;
    if (target != nullptr) {
      *target = join(rest, " ");
      return true;
    }
    const auto outcome = std::find(kOutcomeNames.begin(), kOutcomeNames.end(), keyword) - kOutcomeNames.begin();
    if (outcome == std::ssize(kOutcomeNames) || rest.size() != 2 || problem_.empty()) return false;
    const Measurement measurement{static_cast<Outcome>(outcome), parse_real(rest[1]).value_or(-1)};
    if (!std::isfinite(measurement.us) || measurement.us < 0) return false;
    table_->problems[problem_][std::string(rest[0])] = measurement;
    return true;
  }

  TuningText text_;
  TuningTable* table_ = nullptr;
  std::string problem_;
  bool skipping_ = false;
};

/// Verified kernels first, and within an outcome the fastest.
std::vector<std::pair<std::string, Measurement>> best_first(const Measurements& measurements) {
  std::vector<std::pair<std::string, Measurement>> list(measurements.begin(), measurements.end());
  std::stable_sort(list.begin(), list.end(), [](const auto& a, const auto& b) {
    return std::pair(a.second.outcome, a.second.us) < std::pair(b.second.outcome, b.second.us);
  });
  return list;
}

}  // namespace

std::vector<std::string> verified_kernels(const Measurements& measurements) {
  std::vector<std::string> kernels;
  for (const auto& [kernel, measurement] : best_first(measurements)) {
    if (measurement.outcome == Outcome::verified) kernels.push_back(kernel);
  }
  return kernels;
}

void TuningTable::merge(const TuningTable& other) {
  for (const auto& [problem, measurements] : other.problems) {
    for (const auto& [kernel, measurement] : measurements) problems[problem][kernel] = measurement;
  }
}

TuningText parse_tuning(std::string_view text) {
  text = without_bom(text);
  TuningReader reader;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    reader.read(line);
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return reader.finish();
}

std::string text_of(const TuningTable& table) {
  std::string text = concat(kHeading, ' ', kVersion, "\ndevice ", table.device, "\ndriver ", table.driver, '\n');
  for (const auto& [problem, measurements] : table.problems) {
    text += concat("\nproblem ", problem, '\n');
    for (const auto& [kernel, measurement] : best_first(measurements)) {
      const std::string_view outcome = kOutcomeNames.at(static_cast<size_t>(measurement.outcome));
      text += concat("  ", outcome, ' ', kernel, ' ', measurement.us, '\n');
    }
  }
  return text;
}

std::string tuning_label(std::string_view name) { return join(words_of(name), " "); }

}  // namespace clconv::core
