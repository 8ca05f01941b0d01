#include "formats/regex.hpp"

#include <algorithm>
#include <locale>
#include <optional>
#include <utility>

#include "formats/foreign.hpp"

namespace clconv::core {
namespace {

using Step = Regex::Step;
using Kind = Step::Kind;
using Steps = std::vector<Step>;
using Letters = std::bitset<256>;

constexpr size_t kMaxPatternBytes = 512;  // which also bounds the depth of groups
constexpr int kMaxSteps = 1000;

size_t code_of(char letter) { return static_cast<unsigned char>(letter); }

int length(const Steps& steps) { return static_cast<int>(steps.size()); }

Letters letters_of_class(std::string_view name) {
  using Class = std::ctype_base;
  const auto mask = meaning_of<Class::mask>("the class", name,
                                            {{"digit", Class::digit},
                                             {"alpha", Class::alpha},
                                             {"alnum", Class::alnum},
                                             {"lower", Class::lower},
                                             {"upper", Class::upper},
                                             {"space", Class::space},
                                             {"punct", Class::punct}});
  const auto& classes = std::use_facet<std::ctype<char>>(std::locale::classic());
  Letters letters;
  for (size_t code = 0; code < letters.size(); ++code) letters[code] = classes.is(mask, static_cast<char>(code));
  return letters;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text), rest_(text) {}

  Steps whole() {
    if (text_.size() > kMaxPatternBytes) reject("is longer than ", kMaxPatternBytes, " bytes: shorten it");
    Steps steps = alternatives();
    if (!rest_.empty()) reject("closes a group that it never opened: add \\(");
    return steps;
  }

 private:
  template <typename... Parts>
  [[noreturn]] void reject(const Parts&... fault) const {
    reject_problem("the regular expression ", excerpt(text_), ' ', fault...);
  }

  bool take(std::string_view start) {
    if (!rest_.starts_with(start)) return false;
    rest_.remove_prefix(start.size());
    return true;
  }

  char take_letter(std::string_view missing) {
    if (rest_.empty()) reject("ends too soon: add ", missing);
    return std::exchange(rest_, rest_.substr(1)).front();
  }

  std::string_view take_until(std::string_view end) {
    const std::string_view taken = rest_.substr(0, rest_.find(end));
    rest_.remove_prefix(taken.size());
    if (!take(end)) reject("ends too soon: add ", end);
    return taken;
  }

  bool at_end_of_branch() const { return rest_.empty() || rest_.starts_with("\\|") || rest_.starts_with("\\)"); }

  void extend(Steps& steps, const Steps& more) const {
    if (length(steps) + length(more) > kMaxSteps) reject("has more than ", kMaxSteps, " steps: repeat less");
    steps.insert(steps.end(), more.begin(), more.end());
  }

  Steps alternatives() {
    Steps steps = branch();
    while (take("\\|")) {
      const Steps other = branch();
      steps.insert(steps.begin(), {Kind::fork, length(steps) + 2});
      steps.push_back({Kind::jump, length(other) + 1});
      extend(steps, other);
    }
    return steps;
  }

  Steps branch() {
    Steps steps;
    if (take("^")) steps.push_back({Kind::at_start});
    while (!at_end_of_branch()) extend(steps, with_repeats(atom()));
    return steps;
  }

  Steps atom() {
    if (take("\\(")) {
      Steps group = alternatives();
      if (!take("\\)")) reject("ends too soon: add \\)");
      return group;
    }
    if (take("$")) return {at_end_of_branch() ? Step{Kind::at_end} : Step{Kind::letter, 1, Letters().set('$')}};
    return {{Kind::letter, 1, letters()}};
  }

  Letters letters() {
    if (take(".")) return Letters().set();
    if (take("[")) return take("^") ? ~bracket() : bracket();
    // benchdnn takes these as letters on Linux, and as operators on Windows.
    if (take("|"))
      reject("has a | that could be a letter or a choice: write [|] for the one, and \\(a\\|b\\) for the other");
    const bool escaped = take("\\");
    const char letter = take_letter("a letter");
    if (escaped && (letters_of_class("alnum")[code_of(letter)] || contains("<>{", {&letter, 1}))) {
      reject("has \\", letter, ", which is not supported here: list letters in brackets, such as [0-9]");
    }
    return Letters().set(code_of(letter));
  }

  /// A ] at the start is a letter, and so is a - at either end.
  Letters bracket() {
    Letters letters;
    do {
      if (take("[:")) {
        letters |= letters_of_class(take_until(":]"));
        continue;
      }
      const size_t first = code_of(take_letter("]"));
      const size_t last = !rest_.starts_with("-]") && take("-") ? code_of(take_letter("]")) : first;
      if (last < first) reject("has a range that runs backwards: swap its ends");
      for (size_t code = first; code <= last; ++code) letters.set(code);
    } while (!take("]"));
    return letters;
  }

  Steps with_repeats(Steps steps) {
    while (true) {
      if (take("*")) {
        steps = repeated(steps, 0, std::nullopt);
      } else if (take("\\+")) {
        steps = repeated(steps, 1, std::nullopt);
      } else if (take("\\?")) {
        steps = repeated(steps, 0, 1);
      } else if (take("\\{")) {
        steps = counted(steps, take_until("\\}"));
      } else {
        return steps;
      }
    }
  }

  /// `bounds` are "N", "LEAST,MOST", or that with either left out.
  Steps counted(const Steps& once, std::string_view bounds) const {
    const std::vector<std::string_view> ends = split(bounds, ',');
    const int64_t least = ends.front().empty() ? 0 : parse_integer(ends.front()).value_or(-1);
    const int64_t most = ends.back().empty() ? least : parse_integer(ends.back()).value_or(-1);
    if (bounds.empty() || ends.size() > 2 || least < 0 || most < least || most > kMaxSteps) {
      reject("cannot repeat ", excerpt(bounds), " times: give N or LEAST,MOST, up to ", kMaxSteps);
    }
    return repeated(once, least, ends.back().empty() ? std::nullopt : std::optional(most));
  }

  Steps repeated(const Steps& once, int64_t least, std::optional<int64_t> most) const {
    Steps steps;
    for (int64_t count = 0; count < most.value_or(least + 1); ++count) {
      if (count >= least) steps.push_back({Kind::fork, length(once) + (most ? 1 : 2)});
      extend(steps, once);
    }
    if (!most) steps.push_back({Kind::jump, -length(once) - 1});
    return steps;
  }

  std::string_view text_, rest_;
};

}  // namespace

Regex::Regex(std::string_view text) : steps_(Parser(text).whole()) {}

bool Regex::occurs_in(std::string_view text) const {
  std::vector<size_t> reached_at(steps_.size(), text.size() + 1);
  std::vector<int> pending, after_letter;
  for (size_t at = 0; at <= text.size(); ++at) {
    pending.swap(after_letter);
    pending.push_back(0);  // a match may start anywhere
    while (!pending.empty()) {
      const int index = pending.back();
      pending.pop_back();
      if (index == length(steps_)) return true;
      if (std::exchange(reached_at[index], at) == at) continue;
      const Step& step = steps_[index];
      if (step.kind == Kind::letter && at < text.size() && step.letters[code_of(text[at])]) {
        after_letter.push_back(index + 1);
      }
      if (step.kind == Kind::fork || step.kind == Kind::jump) pending.push_back(index + step.distance);
      if (step.kind == Kind::fork || (step.kind == Kind::at_start && at == 0) ||
          (step.kind == Kind::at_end && at == text.size())) {
        pending.push_back(index + 1);
      }
    }
  }
  return false;
}

}  // namespace clconv::core
