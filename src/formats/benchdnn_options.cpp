#include "formats/benchdnn_options.hpp"

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include "formats/foreign.hpp"
#include "formats/onednn_call.hpp"
#include "formats/onednn_memory.hpp"

namespace clconv::core {
namespace {

constexpr size_t kMaxCombinations = 10'000;
constexpr size_t kMaxMatchSteps = size_t{1} << 30U;

// They say how to run a problem, and do not change it.
constexpr std::string_view kIgnored =
    "--allow-enum-tags-only --allow-unimpl --attr-deterministic --attr-same-pd-check --attr-scratchpad --buffer-prefix "
    "--canonical --check-ref-impl --cold-cache --cpu-isa-hints --ctx-exe --ctx-init --engine --execution-mode "
    "--fast-ref --fast-ref-gpu --fix-times-per-prb --global-impl --global-skip-impl --impl --max-ms-per-prb "
    "--mem-check --memory-kind --mode --mode-modifier --num-streams --perf-template --repeats-per-prb --skip-impl "
    "--stream-kind --summary --verbose";

/// One value of each option.
struct Choice {
  OnednnCall call;
  bool direction_has_bias = true;  // which is f32, whatever --bia-dt says
  int64_t batch = 0;
  std::string printed;  // the options of benchdnn's reproducer line, which leaves out the defaults
};

void print(Choice& choice, std::string_view name, std::string_view value, std::string_view fallback = "") {
  if (value != fallback) choice.printed += concat(name, '=', value, ' ');
}

void choose_direction(Choice& choice, std::string_view name, std::string_view value) {
  std::tie(choice.call.pass, choice.direction_has_bias) =
      meaning_of<std::pair<Pass, bool>>(name, value,
                                        {{"FWD_B", {Pass::fwd, true}},
                                         {"FWD_D", {Pass::fwd, false}},
                                         {"FWD_I", {Pass::fwd, false}},
                                         {"BWD_D", {Pass::bwd_data, false}},
                                         {"BWD_W", {Pass::bwd_weights, false}},
                                         {"BWD_WB", {Pass::bwd_weights, true}}});
  print(choice, name, uppercase(value), "FWD_B");
}

void choose_types(Choice& choice, std::string_view name, std::string_view value) {
  std::vector<std::string_view> types = split(value, ':');
  if (types.size() == 1) types.assign(3, value);
  if (types.size() != 3)
    reject_problem(name, " cannot be ", excerpt(value), ": give one type, or three as SRC:WEI:DST");
  for (size_t index = 0; index < 3; ++index) choice.call.tensors.at(index).type = onednn_type(name, types[index]);
  print(choice, "--dt", join(types, ":"), "f32:f32:f32");
}

/// The older spelling runs the types together, as in "bf16bf16f32", and may ask for test data that suits Winograd.
void choose_configuration(Choice& choice, std::string_view name, std::string_view value) {
  std::string types = replace_all(value, "_wino", "");
  for (const char last_digit : {'2', '6', '8'}) types = replace_all(types, concat(last_digit), concat(last_digit, ':'));
  if (types.ends_with(':')) types.pop_back();
  choose_types(choice, name, types);
}

void choose_bias_type(Choice& choice, std::string_view name, std::string_view value) {
  if (value != "undef") choice.call.bias = onednn_type(name, value);
  if (!choice.direction_has_bias) print(choice, name, value, "undef");
}

template <Role kRole>
void choose_tag(Choice& choice, std::string_view name, std::string_view tag) {
  check_tag(name, tag);
  choice.call.tensor(kRole).tag = tag;
  print(choice, name, tag, "any");
}

void choose_strides(Choice& choice, std::string_view name, std::string_view value) {
  if (value.empty() || value == "::") return;
  const std::vector<std::string_view> lists = split(value, ':');
  if (lists.size() != 3)
    reject_problem(name, " cannot be ", excerpt(value), ": give SRC:WEI:DST, where any may be empty");
  for (size_t index = 0; index < 3; ++index) choice.call.tensors.at(index).strides = parse_strides(lists[index]);
  print(choice, name, value);
}

/// The problem is the same for each, but `--match` sees it.
void choose_algorithm(Choice& choice, std::string_view name, std::string_view value) {
  print(choice, name, replace_all(value, "convolution_", ""), "direct");
}

void choose_attribute(Choice& choice, std::string_view name, std::string_view value) {
  choice.call.attributes.set(name.substr(2), unquoted(value));
  if (value != "strict") print(choice, name, replace_all(replace_all(value, "eltwise_", ""), "binary_", ""));
}

/// The first versions have one option for them all.
void choose_attributes(Choice& choice, std::string_view name, std::string_view value) {
  choice.call.attributes.set_all(value);
  print(choice, name, value);
}

struct Option {
  std::string_view name;
  void (*choose)(Choice& choice, std::string_view name, std::string_view value);
};

// In the order of the reproducer line.
constexpr auto kOptions = std::to_array<Option>({
    {"--dir", choose_direction},
    {"--dt", choose_types},
    {"--cfg", choose_configuration},
    {"--bia-dt", choose_bias_type},
    {"--stag", choose_tag<Role::x>},
    {"--wtag", choose_tag<Role::w>},
    {"--dtag", choose_tag<Role::y>},
    {"--strides", choose_strides},
    {"--alg", choose_algorithm},
    {"--attr", choose_attributes},
    {"--attr-oscale", choose_attribute},
    {"--attr-scales", choose_attribute},
    {"--attr-zero-points", choose_attribute},
    {"--attr-precomputed-reductions", choose_attribute},
    {"--attr-post-ops", choose_attribute},
    {"--attr-fpmath", choose_attribute},
    {"--attr-acc-mode", choose_attribute},
    {"--attr-rounding-mode", choose_attribute},
    {"--attr-dropout", choose_attribute},
    {"--mb",
     [](Choice& choice, std::string_view name, std::string_view value) { choice.batch = foreign_number(name, value); }},
});

[[noreturn]] void reject_option(std::string_view name) {
  std::vector<std::string_view> names = {"--batch", "--conv", "--deconv", "--match", "--reset"};
  for (const Option& option : kOptions) names.push_back(option.name);
  const std::string_view meant = closest(name, names);
  reject_problem(
      "option ", excerpt(name), " is unknown or not supported: ",
      meant.empty() ? "see --help, or leave it out" : concat("see --help, or did you mean benchdnn's '", meant, "='?"));
}

/// Tries each, so that a refusal names the option's own line. No values restore the default.
std::vector<std::string> values_of(const Option& option, std::string_view text) {
  std::vector<std::string> values;
  const std::string list = option.name == "--attr" ? replace_all(text, "\"", "") : unquoted(text);
  if (list.empty()) return values;
  for (const std::string_view value : split(list, ',')) {
    check_brief(value);
    Choice trial;
    option.choose(trial, option.name, value);
    values.emplace_back(value);
  }
  return values;
}

bool matches(const Regex& pattern, std::string_view reproducer, size_t& steps_so_far) {
  constexpr size_t kStepsToPrint = 32;  // what a letter costs before the search
  steps_so_far += reproducer.size() * (pattern.size() + kStepsToPrint);
  if (steps_so_far > kMaxMatchSteps)
    reject_problem("--match has too much to search: split the list, or shorten the pattern");
  return pattern.occurs_in(reproducer);
}

}  // namespace

bool BenchdnnOptions::set(std::string_view word) {
  const size_t equals = std::min(word.find('='), word.size());
  const bool has_value = equals < word.size();
  const std::string name = lowercase(word.substr(0, equals));
  const std::string_view value = has_value ? word.substr(equals + 1) : "";
  const auto option = std::ranges::find(kOptions, name, &Option::name);  // NOLINT(readability-qualified-auto)

  if (option != kOptions.end() && has_value) {
    values_[name] = values_of(*option, lowercase(value));
    return name != "--alg";
  }
  if (name == "--match" && has_value) {
    const std::string pattern = without_outer_quotes(value);
    match_ = pattern.empty() ? std::nullopt : std::optional(Regex(pattern));
    return true;
  }
  if (name == "--reset") {
    *this = {};
    return true;
  }
  if (!is_among(name, kIgnored) && !(name.starts_with("-v") && parse_integer(name.substr(2)))) reject_option(name);
  return false;
}

std::vector<ListedProblem> BenchdnnOptions::problems(const Descriptor& descriptor, size_t& match_steps) const {
  std::vector<Choice> choices(1);
  for (const Option& option : kOptions) {
    const auto values = values_.find(option.name);
    if (values == values_.end() || values->second.empty()) continue;
    if (option.name == "--alg" && values->second.size() > 1) continue;  // they would only repeat each problem
    if (choices.size() * values->second.size() > kMaxCombinations) {
      reject_problem("the options make more than ", kMaxCombinations, " problems of a descriptor: list fewer values");
    }
    for (const Choice& choice : std::exchange(choices, {})) {
      for (const std::string& value : values->second) option.choose(choices.emplace_back(choice), option.name, value);
    }
  }

  std::vector<ListedProblem> listed;
  Descriptor sizes = descriptor;
  for (Choice& choice : choices) {
    sizes.batch = choice.batch != 0 ? choice.batch : descriptor.batch;
    if (choice.direction_has_bias) choice.call.bias = Type::f32;
    if (!match_ || matches(*match_, choice.printed + sizes.text(), match_steps))
      listed.push_back(choice.call.problem(sizes));
  }
  return listed;
}

}  // namespace clconv::core
