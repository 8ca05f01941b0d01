#include "formats/benchdnn.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "problem/problem_text.hpp"
#include "problem/shapes.hpp"

namespace clconv::core {
namespace {

constexpr size_t kMaxCombinations = 10'000;

// They say how to run a problem, and do not change it.
constexpr std::string_view kIgnored =
    "--alg --allow-enum-tags-only --allow-unimpl --attr-deterministic --attr-scratchpad --canonical --cold-cache "
    "--ctx-exe --ctx-init --engine --fast-ref --fast-ref-gpu --fix-times-per-prb --global-impl --global-skip-impl "
    "--impl --max-ms-per-prb --mem-check --memory-kind --mode --mode-modifier --perf-template --skip-impl --summary "
    "--verbose";

// Only their defaults, which an empty value restores, are supported.
constexpr std::string_view kUnsupported =
    "--attr --attr-acc-mode --attr-dropout --attr-oscale --attr-rounding-mode --attr-scales --attr-zero-points --match "
    "--strides";

/// One value of each option.
struct Choice {
  Pass pass = Pass::fwd;
  bool bias = true;
  std::optional<Type> bias_type;
  std::array<Type, 3> types = {Type::f32, Type::f32, Type::f32};  // of x, w and y
  std::optional<Layout> x_layout, y_layout;
  std::string filter_tag = "any";
  int64_t batch = 0;
  std::string words;  // for what problem text can say as it stands
};

Type type_of(std::string_view option, std::string_view value) {
  return meaning_of<Type>(
      option, value,
      {{"f32", Type::f32}, {"f16", Type::f16}, {"bf16", Type::bf16}, {"s8", Type::i8}, {"s32", Type::i32}});
}

std::optional<Layout> layout_of(std::string_view option, std::string_view tag) {
  return meaning_of<std::optional<Layout>>(option, tag,
                                           {{"any", std::nullopt},
                                            {"abx abc abcd abcde ncw nchw ncdhw", Layout::nchw},
                                            {"axb acb acdb acdeb nwc nhwc ndhwc", Layout::nhwc},
                                            {"chwn bca bcda bcdea", Layout::chwn}});
}

/// A grouped filter has the group as a further first axis, so its tags differ.
std::optional<FilterLayout> filter_layout_for(const Problem& problem, std::string_view tag) {
  using Meaning = std::optional<FilterLayout>;
  if (problem.transposed) return meaning_of<Meaning>("with --deconv, --wtag", tag, {{"any", std::nullopt}});
  if (problem.groups > 1) {
    return meaning_of<Meaning>("with groups, --wtag", tag,
                               {{"any", std::nullopt},
                                {"abx abcd abcde abcdef goiw goihw goidhw", FilterLayout::kcrs},
                                {"abxc abdc abdec abdefc gowi gohwi godhwi", FilterLayout::krsc},
                                {"xcab dcab decab defcab wigo hwigo dhwigo", FilterLayout::rsck}});
  }
  return meaning_of<Meaning>("--wtag", tag,
                             {{"any", std::nullopt},
                              {"abx abc abcd abcde oiw oihw oidhw goiw goihw goidhw", FilterLayout::kcrs},
                              {"axb acb acdb acdeb owi ohwi odhwi", FilterLayout::krsc},
                              {"ihwo iwo idhwo bca bcda bcdea", FilterLayout::crsk},
                              {"xba xcab cba cdba cdeba wio hwio dhwio", FilterLayout::rsck}});
}

void choose_direction(Choice& choice, std::string_view value) {
  std::tie(choice.pass, choice.bias) = meaning_of<std::pair<Pass, bool>>("--dir", value,
                                                                         {{"FWD_B", {Pass::fwd, true}},
                                                                          {"FWD_D", {Pass::fwd, false}},
                                                                          {"FWD_I", {Pass::fwd, false}},
                                                                          {"BWD_D", {Pass::bwd_data, false}},
                                                                          {"BWD_W", {Pass::bwd_weights, false}},
                                                                          {"BWD_WB", {Pass::bwd_weights, true}}});
}

void choose_types(Choice& choice, std::string_view value) {
  const std::vector<std::string_view> names = split(value, ':');
  if (names.size() != 1 && names.size() != choice.types.size()) {
    reject_problem("--dt cannot be ", excerpt(value), ": give one type, or three as SRC:WEI:DST");
  }
  for (size_t index = 0; index < choice.types.size(); ++index) {
    choice.types[index] = type_of("--dt", names[index % names.size()]);
  }
}

/// The older spelling runs the types together, as in "bf16bf16f32".
void choose_configuration(Choice& choice, std::string_view value) {
  std::string types(value);
  for (const char last_digit : {'2', '6', '8'}) types = replace_all(types, concat(last_digit), concat(last_digit, ':'));
  if (types.ends_with(':')) types.pop_back();
  choose_types(choice, types);
}

void choose_post_op(Choice& choice, std::string_view value) {
  const std::string post_op = replace_all(replace_all(value, "'", ""), "eltwise_", "");
  constexpr std::string_view kLeaky = "relu:";
  const std::string slope = post_op.starts_with(kLeaky) ? post_op.substr(kLeaky.size()) : "";
  if (const std::optional<double> number = parse_real(slope)) {
    choice.words += *number == 0 ? " act=relu" : " act=leaky_relu act_param=" + slope;
  } else if (!post_op.empty()) {
    choice.words += concat(" act=", name_of(meaning_of<Activation>("--attr-post-ops", post_op,
                                                                   {{"relu", Activation::relu},
                                                                    {"clip:0:6 brelu:6", Activation::relu6},
                                                                    {"prelu:per_oc", Activation::prelu},
                                                                    {"gelu_erf", Activation::gelu},
                                                                    {"gelu_tanh", Activation::gelu_tanh},
                                                                    {"swish:1", Activation::silu},
                                                                    {"logistic", Activation::sigmoid},
                                                                    {"tanh", Activation::tanh}})));
  }
}

struct Option {
  std::string_view name;
  void (*choose)(Choice& choice, std::string_view value);
};

constexpr auto kOptions = std::to_array<Option>({
    {"--dir", choose_direction},
    {"--dt", choose_types},
    {"--cfg", choose_configuration},
    {"--attr-post-ops", choose_post_op},
    {"--stag", [](Choice& choice, std::string_view tag) { choice.x_layout = layout_of("--stag", tag); }},
    {"--dtag", [](Choice& choice, std::string_view tag) { choice.y_layout = layout_of("--dtag", tag); }},
    {"--wtag", [](Choice& choice, std::string_view tag) { choice.filter_tag = tag; }},
    {"--mb", [](Choice& choice, std::string_view value) { choice.batch = foreign_number("--mb", value); }},
    {"--bia-dt",
     [](Choice& choice, std::string_view value) {
       if (value != "undef") choice.bias_type = type_of("--bia-dt", value);
     }},
    {"--attr-fpmath",
     [](Choice& choice, std::string_view value) {
       if (meaning_of<bool>("--attr-fpmath", value, {{"strict", false}, {"tf32", true}})) choice.words += " math=tf32";
     }},
});

[[noreturn]] void reject_option(std::string_view name) {
  std::vector<std::string_view> names = {"--batch", "--conv", "--deconv", "--reset"};
  for (const Option& option : kOptions) names.push_back(option.name);
  const std::string_view meant = closest(name, names);
  reject_problem(
      "option ", excerpt(name), " is unknown or not supported: ",
      meant.empty() ? "see --help, or leave it out" : concat("see --help, or did you mean benchdnn's '", meant, "='?"));
}

/// The result has a type of its own, and the two operands share one.
void set_types(Problem& problem, const std::array<Type, 3>& types) {
  const auto result = static_cast<size_t>(result_role(problem));
  problem.type = types.at((result + 1) % 3);
  if (const Type other = types.at((result + 2) % 3); other != problem.type) {
    reject_problem("--dt gives ", name_of(problem.pass.value_or(Pass::fwd)), " operands of ", name_of(problem.type),
                   " and ", name_of(other), ", which is not supported: give both one type");
  }
  if (types.at(result) != result_type(problem)) problem.out_type = types.at(result);
}

ListedProblem with_choice(Problem problem, const Choice& choice) {
  problem.pass = choice.pass;
  problem.bias = choice.pass != Pass::bwd_data && (choice.bias || choice.bias_type);
  if (problem.bias) problem.bias_type = choice.bias_type.value_or(Type::f32);
  if (choice.batch != 0) problem.n = choice.batch;
  set_types(problem, choice.types);
  problem.layout = choice.x_layout.value_or(choice.y_layout.value_or(Layout::nchw));
  problem.filter_layout = filter_layout_for(problem, choice.filter_tag);
  apply_words(problem, choice.words);
  return {std::move(problem), choice.y_layout};
}

}  // namespace

bool is_benchdnn_program(std::string_view word) { return is_program(word, "benchdnn"); }

void BenchdnnOptions::set(std::string_view word) {
  const std::string text = replace_all(lowercase(word), "\"", "");
  const size_t equals = std::min(text.find('='), text.size());
  const std::string name = text.substr(0, equals);
  const std::string list = text.substr(std::min(equals + 1, text.size()));
  const auto option = std::ranges::find(kOptions, name, &Option::name);  // NOLINT(readability-qualified-auto)

  if (option != kOptions.end() && equals < text.size()) {
    std::vector<std::string> values;
    for (const std::string_view value : list.empty() ? std::vector<std::string_view>() : split(list, ',')) {
      check_brief(value);
      Choice trial;
      option->choose(trial, value);  // so that a refusal names this line
      values.emplace_back(value);
    }
    values_[name] = std::move(values);
  } else if (is_among(name, "--conv --deconv")) {
    transposed_ = name == "--deconv";
  } else if (name == "--reset") {
    values_.clear();
  } else if (is_among(name, kUnsupported)) {
    if (!list.empty()) reject_problem("benchdnn's option ", excerpt(word), " is not supported: leave it out");
  } else if (!is_among(name, kIgnored) && !(name.starts_with("-v") && parse_integer(name.substr(2)))) {
    reject_option(name);
  }
}

std::vector<ListedProblem> BenchdnnOptions::problems(std::string_view descriptor) const {
  check_brief(descriptor);
  std::vector<Choice> choices(1);
  for (const Option& option : kOptions) {
    const auto values = values_.find(option.name);
    if (values == values_.end() || values->second.empty()) continue;
    if (choices.size() * values->second.size() > kMaxCombinations) {
      reject_problem("the options make more than ", kMaxCombinations, " problems of a descriptor: list fewer values");
    }
    for (const Choice& choice : std::exchange(choices, {})) {
      for (const std::string& value : values->second) option.choose(choices.emplace_back(choice), value);
    }
  }
  const Problem layer = parse_benchdnn_descriptor(descriptor, transposed_);
  std::vector<ListedProblem> listed;
  listed.reserve(choices.size());
  for (const Choice& choice : choices) listed.push_back(with_choice(layer, choice));
  return listed;
}

}  // namespace clconv::core
