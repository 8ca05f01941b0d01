#include "formats/problem_list.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "formats/benchdnn.hpp"
#include "formats/input_file.hpp"
#include "formats/list_file.hpp"
#include "formats/miopen.hpp"
#include "problem/problem_text.hpp"
#include "problem/shapes.hpp"

namespace clconv::core {
namespace {

namespace fs = std::filesystem;

// For a list together with all that it includes.
constexpr size_t kMaxProblems = 100'000;
constexpr size_t kMaxBytes = 256 << 20;
constexpr size_t kMaxFiles = 10'000;
constexpr size_t kMaxNesting = 32;

/// The path in "@FILE" or "--batch=FILE".
std::optional<std::string> included_path(std::string_view word) {
  for (const std::string_view prefix : {"@", "--batch="}) {
    if (lowercase(word.substr(0, prefix.size())) == prefix) return replace_all(word.substr(prefix.size()), "\"", "");
  }
  return std::nullopt;
}

bool is_foreign(std::string_view word) {
  return word.starts_with('-') || word.starts_with('@') || is_benchdnn_descriptor(word) || is_benchdnn_program(word);
}

/// An argument may hold several words, unless it is a path or a name whose quotes the shell took away.
Words words_of_arguments(std::span<const std::string> arguments) {
  Words words;
  for (const std::string& argument : arguments) {
    if (included_path(argument) && argument.find('=', argument.find(' ')) == std::string::npos) {
      words.push_back(argument);
    } else if (argument.starts_with("name=") && std::ranges::count(argument, '=') == 1 && !argument.ends_with('"')) {
      words.push_back(percent_encoded(argument, "=%"));
    } else {
      for (const std::string_view word : split_words(argument)) words.emplace_back(word);
    }
  }
  return words;
}

/// Whether MIOpen wrote some of the text, among whatever else the application printed.
bool is_miopen_log(std::string_view text) {
  for (Lines lines(text); !lines.done();) {
    constexpr size_t kPrefixBytes = 256;
    const std::string start = lowercase(lines.take_line().substr(0, kPrefixBytes));
    if (start.find("miopen") != std::string::npos && std::ranges::any_of(words_of_line(start), is_miopen_log_prefix)) {
      return true;
    }
  }
  return false;
}

/// Applies the words, spells out the layouts with as little as it takes, and validates.
Problem completed(ListedProblem listed, std::string_view words) {
  Problem& problem = listed.problem;
  const Layout x_layout = problem.layout;
  const std::optional<FilterLayout> filter_layout = std::exchange(problem.filter_layout, std::nullopt);
  if (filter_layout != filter_layout_of(problem)) problem.filter_layout = filter_layout;
  check_brief(words);
  apply_words(problem, words);
  if (problem.pass == Pass::bwd_weights) problem.constant_w = false;  // so that a whole list can be given the word
  for (const Problem& in_one_pass : expand_passes({&problem, 1})) validate(in_one_pass);

  if (problem.layout == x_layout && listed.y_layout.value_or(x_layout) != x_layout && problem.y_strides.empty()) {
    Problem like_y = problem;
    like_y.layout = listed.y_layout.value_or(x_layout);
    problem.y_strides = shape_of(like_y, Role::y).value_or(TensorShape()).strides;
  }
  return std::move(problem);
}

class ListReader {
 public:
  explicit ListReader(Repeats repeats) : repeats_(repeats) {}

  /// `outer` are the words of the lines that include this one, and they override its own.
  void read_line(const Words& words, const std::string& outer) {
    const auto driver = std::ranges::find_if(words, is_miopen_driver);
    if (driver != words.end()) {
      read_miopen(words, static_cast<size_t>(driver - words.begin()) + 1, outer);
    } else if (!words.empty() && is_miopen_convolution(words.front())) {
      read_miopen(words, 0, outer);
    } else if (!words.empty()) {
      read_mixed(words, outer);
    }
  }

  std::vector<Problem> finish() && {
    if (!last_option_.empty() && !read_descriptor_) {
      reject_problem("benchdnn's option ", excerpt(last_option_),
                     " has no descriptor to apply to: add one, or use words such as type=f16 pass=fwd");
    }
    return std::move(problems_);
  }

 private:
  /// Words of key=value may stand anywhere. All else before `start` is the program and a log's prefix.
  void read_miopen(const Words& words, size_t start, const std::string& outer) {
    Words command;
    std::string own;
    for (size_t index = 0; index < words.size(); ++index) {
      const std::string& word = words[index];
      if (included_path(word))
        reject_problem(excerpt(word), " cannot stand in a MIOpenDriver command: give one or the other");
      if (!word.starts_with('-') && word.find('=') != std::string::npos) {
        own += word + ' ';
      } else if (index >= start) {
        command.push_back(word);
      }
    }
    for (ListedProblem& listed : read_miopen_command(command)) {
      Problem problem = completed(std::move(listed), own + outer);
      if (repeats_ == Repeats::kept || miopen_calls_.insert(text_of(problem)).second) add(std::move(problem));
    }
  }

  /// The words of key=value make a problem, or else apply to the files and descriptors beside them.
  void read_mixed(const Words& words, const std::string& outer) {
    std::string own;
    for (const std::string& word : words) own += is_foreign(word) ? "" : word + ' ';
    const bool has_own = !own.empty();
    own += outer;
    bool applied = false;
    for (const std::string& word : words) {
      if (const std::optional<std::string> path = included_path(word)) {
        check_brief(own);
        parse_problem(own);  // a wrong word is this line's fault, and not the file's
        read_file(*path, own);
        applied = true;
      } else if (is_benchdnn_descriptor(word)) {
        for (ListedProblem& listed : benchdnn_.problems(word)) add(completed(std::move(listed), own));
        applied = read_descriptor_ = true;
      } else if (word.starts_with('-')) {
        benchdnn_.set(word);
        last_option_ = word;
      }
    }
    if (has_own && !applied) add(completed({}, own));
  }

  void read_log_line(std::string_view line, const std::string& outer) {
    if (lowercase(line).find("miopendriver") == std::string::npos) return;
    Words words = words_of_line(line);
    words.erase(words.begin(), std::ranges::find_if(words, is_miopen_driver));
    if (words.size() > 1 && is_miopen_convolution(words[1])) read_miopen(words, 1, outer);
  }

  /// Beside the files that include it, from the innermost on, or else as it is written.
  fs::path locate(const std::string& name) const {
    fs::path path(std::u8string(name.begin(), name.end()));
    std::error_code ignored;
    for (size_t depth = open_files_.size(); depth-- > 0;) {
      if (fs::path near = open_files_[depth].parent_path() / path; fs::exists(near, ignored)) return near;
    }
    return path;
  }

  void read_file(const std::string& name, const std::string& outer) {
    const fs::path path = locate(name);
    std::error_code ignored;
    if (std::ranges::any_of(open_files_, [&](const fs::path& open) { return fs::equivalent(open, path, ignored); })) {
      fail(Status::file_error, name, " includes itself: remove this line");
    }
    if (open_files_.size() == kMaxNesting || ++files_ > kMaxFiles) {
      fail(Status::file_error, name, " is one file too many: a list may include ", kMaxFiles, ", nested ", kMaxNesting,
           " deep");
    }
    const std::string text = read_text_file(path, name.empty() ? "a file with no name" : name, kMaxBytes - bytes_);
    bytes_ += text.size();

    open_files_.push_back(path);
    const bool log = is_miopen_log(text);
    Lines lines(text);
    try {
      while (!lines.done()) log ? read_log_line(lines.take_line(), outer) : read_line(lines.take_words(), outer);
    } catch (const Error& error) {
      fail(error.status(), name, ':', lines.number(), ": ", error.what());
    }
    open_files_.pop_back();
  }

  void add(Problem problem) {
    if (problems_.size() == kMaxProblems)
      reject_problem("the list has more than ", kMaxProblems, " problems: split it");
    problems_.push_back(std::move(problem));
  }

  Repeats repeats_;
  std::vector<Problem> problems_;
  std::set<std::string> miopen_calls_;
  BenchdnnOptions benchdnn_;
  std::string last_option_;
  bool read_descriptor_ = false;
  std::vector<fs::path> open_files_;
  size_t files_ = 0;
  size_t bytes_ = 0;
};

}  // namespace

std::vector<Problem> read_problems(std::span<const std::string> arguments, Repeats repeats) {
  ListReader reader(repeats);
  reader.read_line(words_of_arguments(arguments), "");
  std::vector<Problem> problems = std::move(reader).finish();
  if (problems.empty()) {
    reject_problem("there is no convolution in ", excerpt(join(arguments, " ")),
                   ": give words such as c=64 k=64 in=56x56 filter=3x3, or log with MIOPEN_ENABLE_LOGGING_CMD=1");
  }
  return problems;
}

std::vector<Problem> expand_passes(std::span<const Problem> problems) {
  std::vector<Problem> expanded;
  for (const Problem& problem : problems) {
    expanded.push_back(problem);
    if (problem.pass) continue;
    expanded.back().pass = Pass::fwd;
    for (const Pass pass : {Pass::bwd_data, Pass::bwd_weights}) {
      Problem& gradient = expanded.emplace_back(problem);
      gradient.pass = pass;
      remove_epilogue(gradient);
      if (pass == Pass::bwd_weights) gradient.constant_w = false;
    }
  }
  return expanded;
}

}  // namespace clconv::core
