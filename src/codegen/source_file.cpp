#include "codegen/source_file.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <utility>

#include "base/error.hpp"
#include "codegen/kernel_files.hpp"

namespace clconv::core {
namespace {

using Kind = Passage::Kind;

constexpr std::string_view kParameter = "// @param ", kInstance = "// @as ";
constexpr std::string_view kPlaceholder = "side_", kCapitalPlaceholder = "SIDE_";

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool is_in_name(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || is_digit(letter) || letter == '_';
}

std::string_view leading_name(std::string_view text) {
  return text.substr(0, std::ranges::find_if_not(text, is_in_name) - text.begin());
}

std::string_view without_indent(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(' '), text.size()));
}

std::string instance_of(std::string_view text, std::string_view instance) {
  std::string result;
  while (!text.empty()) {
    const std::string_view name = leading_name(text);
    result += name.empty() ? std::string(1, text[0]) : name_in_instance(name, instance);
    text.remove_prefix(std::max<size_t>(name.size(), 1));
  }
  return result;
}

/// The function or macro whose definition starts with this line, if any.
std::string_view defined_name(std::string_view line) {
  if (line.starts_with("#define ")) return leading_name(line.substr(line.find(' ') + 1));
  if (!line.starts_with("INLINE ") && !line.starts_with("SEPARATE ")) return {};
  const std::string_view head = line.substr(0, line.find('('));
  return head.substr(head.rfind(' ') + 1);
}

bool opens_compilers_condition(std::string_view line) {
  return line.starts_with("#ifdef ") || line.starts_with("#ifndef ") || line.starts_with("#if defined(");
}

/// Reads a file line by line. It relies on clang-format: what is not inside a definition starts in the first column.
class Parser {
 public:
  explicit Parser(SourceFile& file) : file_(file) {
    for (const std::string_view line : split(file.text, '\n')) read(line);
    if (!conditions_.empty()) refuse("an #if has no #endif");
  }

 private:
  struct Condition {
    bool is_own;                // decided by the host, and not by the compiler
    std::vector<size_t> marks;  // of the compiler's, the passages that are its directives
  };

  [[noreturn]] void refuse(std::string_view reason) const {
    fail(Status::internal_error, file_.path, ':', line_number_, ": ", reason);
  }

  void read(std::string_view line) {
    ++line_number_;
    in_description_ = in_description_ && line.starts_with("//");
    if (is_compilers_directive(line)) {
      read_compilers_directive(line);
    } else if (std::optional<Passage> directive = directive_of(line)) {
      directive->line = line_number_;
      directive->after_blank = std::exchange(after_blank_, false);
      file_.passages.push_back(std::move(*directive));
      continues_ = false;
    } else if (in_description_) {
      file_.description += concat(line, '\n');
    } else if (line.empty()) {
      after_blank_ = true;
      continues_ = false;
    } else {
      read_code(line);
    }
  }

  bool is_compilers_directive(std::string_view line) const {
    if (opens_compilers_condition(line)) return true;
    const bool goes_on = line.starts_with("#elif defined(") || line == "#else" || line == "#endif";
    return goes_on && !conditions_.empty() && !conditions_.back().is_own;
  }

  void read_compilers_directive(std::string_view line) {
    if (opens_compilers_condition(line)) conditions_.push_back({.is_own = false, .marks = {}});
    read_code(line);
    conditions_.back().marks.push_back(file_.passages.size() - 1);
    if (line != "#endif") return;
    join_definition(conditions_.back().marks);
    conditions_.pop_back();
  }

  /// A condition whose branches all define one name is a part of that definition, and so is left out with it.
  void join_definition(std::span<const size_t> marks) {
    std::set<std::string_view> names;
    for (size_t index = marks.front(); index < marks.back(); ++index) {
      if (!std::ranges::binary_search(marks, index)) names.insert(file_.passages[index].name);
    }
    if (names.size() != 1 || is_open_) return;
    for (const size_t index : marks) file_.passages[index].name = *names.begin();
  }

  std::optional<Passage> directive_of(std::string_view line) {
    const std::string_view rest = line.substr(line.find(' ') + 1);
    if (line.starts_with(kParameter)) return parameter_of(line.substr(kParameter.size()));
    if (line.starts_with("#include ")) return include_of(rest);
    if (line.starts_with("#elif")) refuse("#elif is only for the compiler's conditions, with defined()");
    if (line.starts_with("#if")) {
      conditions_.push_back({.is_own = true, .marks = {}});
      if (leading_name(rest) != rest) refuse("#if takes the name of one parameter");
      return Passage{.kind = Kind::if_parameter, .name = rest};
    }
    if (line != "#else" && line != "#endif") return {};
    if (conditions_.empty()) refuse(concat(line, " has no #if"));
    if (line == "#endif") conditions_.pop_back();
    return Passage{.kind = line == "#else" ? Kind::otherwise : Kind::end_if};
  }

  Passage parameter_of(std::string_view words) const {
    const std::string_view name = words.substr(0, words.find(' ')), meaning = without_indent(words.substr(name.size()));
    if (meaning.empty()) refuse("a parameter needs a name and a meaning");
    return {.kind = Kind::parameter, .name = name, .text = meaning};
  }

  static Passage include_of(std::string_view words) {
    const size_t mark = words.find(kInstance);
    const std::string_view instance = mark == std::string_view::npos ? "" : words.substr(mark + kInstance.size());
    if (!words.starts_with('"'))
      return {.kind = Kind::include_parameter, .name = leading_name(words), .text = instance};
    return {.kind = Kind::include, .name = words.substr(1, words.find('"', 1) - 1), .text = instance};
  }

  void read_code(std::string_view line) {
    if (!continues_) file_.passages.push_back({.line = line_number_, .name = open_, .after_blank = after_blank_});
    Passage& passage = file_.passages.back();
    passage.text = {continues_ ? passage.text.data() : line.data(), line.data() + line.size()};
    after_blank_ = false;
    continues_ = true;

    const std::string_view code = line.substr(0, line.find("  //"));
    if (without_indent(code).starts_with("//") || without_indent(code).empty()) return;
    if (!is_open_) {
      passage.name = open_ = defined_name(code);
      in_macro_ = code.starts_with('#');
    }
    const bool is_outermost = !code.starts_with(' ');
    is_open_ = in_macro_ ? code.ends_with('\\') : !(is_outermost && (code.ends_with('}') || code.ends_with(';')));
    if (is_open_) return;
    open_ = {};
    continues_ = false;
  }

  SourceFile& file_;
  int line_number_ = 0;
  std::vector<Condition> conditions_;  // that are open
  bool in_description_ = true, after_blank_ = false;
  bool continues_ = false;                   // the next line of code belongs to the last passage
  bool is_open_ = false, in_macro_ = false;  // within a definition
  std::string_view open_;                    // and its name
};

std::string summary_of(std::string_view description) {
  const std::string paragraph = replace_all(description.substr(0, description.find("\n//\n")), "\n// ", " ");
  const size_t start = std::min<size_t>(paragraph.size(), 3);
  const size_t end = std::min({paragraph.find(". "), paragraph.find(": "), paragraph.find_last_not_of(".:\n") + 1});
  return paragraph.substr(start, end - start);
}

}  // namespace

SourceFile::SourceFile(std::string_view file_path, std::string_view file_text, std::string_view instance)
    : path(file_path),
      title(instance.empty() ? path : concat(path, " as ", instance)),
      text(instance_of(replace_all(file_text, "\r", ""), instance)) {
  const Parser parser(*this);
  while (description.ends_with("\n//\n")) description.resize(description.size() - 3);
  summary = summary_of(description);
  for (Passage& passage : passages) {
    if (passage.kind == Kind::code) passage.uses = names_in(passage.text);
  }
}

const SourceFile& embedded_file(std::string_view path, std::string_view instance) {
  static std::mutex mutex;
  static std::map<std::string, SourceFile> parsed;
  const std::string key = concat(path, ' ', instance);
  const std::scoped_lock lock(mutex);
  if (const auto known = parsed.find(key); known != parsed.end()) return known->second;
  const auto file = std::ranges::find(kernel_files(), path, &KernelFile::path);
  if (file == kernel_files().end()) fail(Status::internal_error, "the kernel file ", path, " is not embedded");
  return parsed.try_emplace(key, path, file->text, instance).first->second;
}

std::vector<std::string_view> names_in(std::string_view code) {
  std::vector<std::string_view> names;
  while (!code.empty()) {
    const std::string_view name = leading_name(code);
    size_t length = std::max<size_t>(name.size(), 1);
    if (code.starts_with("//")) length = std::min(code.find('\n'), code.size());
    if (code.starts_with('"')) length = std::min(code.find('"', 1), code.size() - 1) + 1;
    if (!name.empty() && !is_digit(name[0]) && std::ranges::find(names, name) == names.end()) names.push_back(name);
    code.remove_prefix(length);
  }
  return names;
}

std::string name_in_instance(std::string_view name, std::string_view instance) {
  const bool is_capital = name.starts_with(kCapitalPlaceholder);
  if (instance.empty() || !(is_capital || name.starts_with(kPlaceholder))) return std::string(name);
  return concat(is_capital ? uppercase(instance) : std::string(instance), name.substr(kPlaceholder.size()));
}

}  // namespace clconv::core
