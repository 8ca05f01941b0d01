#include "problem/problem_text.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "base/decimal.hpp"
#include "problem/keys.hpp"
#include "problem/reals.hpp"
#include "problem/shapes.hpp"
#include "problem/words.hpp"

namespace clconv::core {
namespace {

/// Keys and choices match in either letter case, and with - for _.
std::string folded(std::string_view text) { return replace_all(lowercase(text), "-", "_"); }

[[noreturn]] void reject_key(std::string_view name) {
  const std::vector<std::string_view> names = key_names();
  std::string_view meant = closest(name, names);
  for (const Key& key : all_keys()) {
    const std::vector<std::string_view> others = split_words(key.other_names);
    if (std::ranges::count(others, name) > 0 || (meant.empty() && !closest(name, others).empty())) meant = key.name;
  }
  if (meant.empty()) reject_problem("unknown key ", excerpt(name), ": use ", one_of(names));
  reject_problem("unknown key ", excerpt(name), ": did you mean '", meant, "'?");
}

int64_t parse_choice(const Key& key, std::string_view value) {
  std::string wanted = folded(value);
  if (key.choices[0] == "0" && (wanted == "true" || wanted == "false")) return wanted == "true" ? 1 : 0;
  const auto found = std::ranges::find(key.choices, wanted, folded);
  if (found != key.choices.end()) return found - key.choices.begin();
  const std::string_view meant = closest(wanted, key.choices);
  reject_problem(key.name, " cannot be ", excerpt(value), ": use ", one_of(key.choices),
                 meant.empty() ? "" : concat("; did you mean '", meant, "'?"));
}

std::vector<int64_t> parse_numbers(const Key& key, std::string_view value) {
  const std::string list = replace_all(lowercase(value), ",", "x");
  if (list == "none" && (key.name == "workspace_limit" || key.name == "work_groups")) return {};
  std::vector<int64_t> numbers;
  for (const std::string_view piece : split(list, 'x')) {
    const std::optional<int64_t> number = parse_integer(piece);
    if (!number) {
      reject_problem(key.name, " cannot be ", excerpt(value), ": give ",
                     key.max_values == 1 ? "a whole number" : "whole numbers joined by x, such as 3x3, each",
                     " of at most 18 digits");
    }
    numbers.push_back(*number);
  }
  return numbers;
}

// Straight to float: going through a double would round twice, and so not give back every printed value.
float parse_real(std::string_view name, std::string_view value) {
  const std::optional<float> number = parse_decimal<float>(value);
  if (!number) {
    reject_problem(name, " cannot be ", excerpt(value),
                   ": give a finite number with a decimal point, such as 0.2, or none");
  }
  return *number;
}

/// An activation that a word has overridden takes along the parameters that its successor has no use for.
void drop_parameters(Problem& problem, Activation Problem::* act, Activation overridden) {
  for (const RealKey& key : kRealKeys) {
    const bool was_taken = key.act == act && key.index < parameter_count(overridden);
    if (was_taken && key.index >= parameter_count(problem.*act)) (problem.*key.member).reset();
  }
}

void apply_word(Problem& problem, std::string_view word) {
  const size_t equals = word.find('=');
  if (equals == 0 || equals == std::string_view::npos) {
    reject_problem(excerpt(word), " is not key=value: write words such as filter=3x3, with no spaces around the =");
  }
  if (std::ranges::count(word, '"') % 2 != 0) reject_problem(excerpt(word), " opens a quote: close it with \"");
  const std::string name = folded(word.substr(0, equals));
  const std::string value = replace_all(word.substr(equals + 1), "\"", "");
  const auto real = std::ranges::find(kRealKeys, name, &RealKey::name);  // NOLINT(readability-qualified-auto)
  if (name == "name") {
    problem.name = percent_decoded(value);
  } else if (real != kRealKeys.end() && folded(value) == "none") {
    (problem.*real->member).reset();
  } else if (real != kRealKeys.end()) {
    real->set(problem, parse_real(name, value));
  } else {
    const auto key = std::ranges::find(all_keys(), name, &Key::name);  // NOLINT(readability-qualified-auto)
    if (key == all_keys().end()) reject_key(name);
    const Activation act = problem.act, in_act = problem.in_act;
    key->set(problem, key->choices.empty() ? parse_numbers(*key, value) : std::vector{parse_choice(*key, value)});
    drop_parameters(problem, &Problem::act, act);
    drop_parameters(problem, &Problem::in_act, in_act);
  }
}

void shorten(PerAxis& values, const PerAxis& fallback) {
  if (std::ranges::adjacent_find(values, std::not_equal_to()) == values.end() && !values.empty())
    values = {values.front()};
  if (values == fallback) values.clear();
}

Problem canonical(Problem problem) {
  const Problem defaults;
  problem.name.clear();
  problem.pass = problem.pass.value_or(Pass::fwd);
  problem.out_type = result_type(problem);
  problem.filter_layout = filter_layout_of(problem);
  shorten(problem.filter, {});
  shorten_axes(problem);

  // What has no effect on this problem.
  if (!problem.bias) problem.bias_type = defaults.bias_type;
  if (problem.w_type == problem.type) problem.w_type.reset();
  for (const RealKey& key : kRealKeys) {
    if (!key.matters(problem)) (problem.*key.member).reset();
  }
  if (is_only_for_f32(problem.math) && problem.type != Type::f32) problem.math = defaults.math;
  if (problem.workspace_limit == std::numeric_limits<int64_t>::max()) problem.workspace_limit.reset();
  return problem;
}

}  // namespace

std::vector<std::string_view> key_names() {
  std::vector<std::string_view> names = {"name"};
  for (const RealKey& key : kRealKeys) names.push_back(key.name);
  for (const Key& key : all_keys()) names.push_back(key.name);
  return names;
}

bool is_key(std::string_view name) { return std::ranges::count(key_names(), folded(name)) > 0; }

void apply_words(Problem& problem, std::string_view words) {
  Problem changed = problem;
  for (const std::string_view word : split_words(words)) apply_word(changed, word);
  problem = std::move(changed);
}

Problem parse_problem(std::string_view words) {
  Problem problem;
  apply_words(problem, words);
  return problem;
}

std::string text_of(const Problem& problem) {
  std::vector<std::string> words;
  if (!problem.name.empty()) words.push_back("name=" + percent_encoded(problem.name, "_.,:/+-"));
  for (const Key& key : all_keys()) {
    if (!key.is_default(problem)) words.push_back(key.word(problem));
  }
  for (const RealKey& key : kRealKeys) {
    if (problem.*key.member) words.push_back(concat(key.name, '=', key.get(problem)));
  }
  return join(words, " ");
}

std::string key_of(const Problem& problem) { return text_of(canonical(problem)); }

void shorten_axes(Problem& problem) {
  for (PerAxis* values : {&problem.stride, &problem.dilation, &problem.upsample, &problem.nearest})
    shorten(*values, {1});
  for (PerAxis* values : {&problem.pad, &problem.output_pad}) shorten(*values, {0});
  shorten(problem.pad_end, problem.pad.empty() ? PerAxis{0} : problem.pad);
}

}  // namespace clconv::core
