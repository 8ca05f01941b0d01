#include "codegen/listing.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"

namespace clconv::core {
namespace {

using Kind = Passage::Kind;

constexpr size_t kBannerWidth = 100;
constexpr size_t kMeaningColumn = 42;

std::string padded(std::string text, size_t width) {
  text.resize(std::max(text.size() + 2, width), ' ');
  return text;
}

std::string banner(std::string_view title) {
  std::string line = concat("\n// ==== ", title, ' ');
  line.resize(std::max(line.size(), kBannerWidth + 1), '=');
  return line + '\n';
}

/// Without the arguments that a parameter may take.
std::string_view bare(std::string_view name) { return name.substr(0, name.find('(')); }

}  // namespace

Listing::Listing(std::string_view path, const ParameterValues& values, FindFile find_file)
    : values_(values), find_file_(std::move(find_file)) {
  paste(find_file_(path, ""));
  for (const auto& [name, value] : values) {
    if (declared_.contains(name) || optional_.contains(name)) continue;
    fail(Status::internal_error, "the parameter ", name, " is set, but ", path, " does not declare it");
  }
  find_uses();
}

void Listing::paste(const SourceFile& file) {
  if (!pasted_.insert(&file).second) return;
  int skipping = 0;  // how many open branches are, or lie in, one that is not taken
  bool after_blank = false;
  for (const Passage& passage : file.passages) {
    after_blank = after_blank || (skipping == 0 && passage.after_blank);
    switch (passage.kind) {
      case Kind::if_parameter:
        if (skipping > 0 || !is_true(file, passage)) ++skipping;
        break;
      case Kind::otherwise:
        if (skipping <= 1) skipping = 1 - skipping;
        break;
      case Kind::end_if: skipping = std::max(skipping - 1, 0); break;
      case Kind::parameter:
        if (skipping > 0) optional_.insert(passage.name);
        if (skipping == 0) declare(file, passage);
        break;
      case Kind::include:
        if (skipping == 0) paste(find_file_(passage.name, passage.text));
        break;
      case Kind::include_parameter:
        if (skipping == 0) paste(find_file_(value_of(file, passage), passage.text));
        break;
      case Kind::code:
        if (skipping == 0) code_.push_back({&file, &passage, std::exchange(after_blank, false)});
        break;
    }
  }
}

void Listing::declare(const SourceFile& file, const Passage& parameter) {
  const auto refuse = [&](std::string_view reason) {
    fail(Status::internal_error, file.path, ':', parameter.line, ": the parameter ", parameter.name, reason);
  };
  if (!values_.contains(parameter.name)) refuse(" is not set");
  if (!declared_.insert(parameter.name).second) refuse(" is declared twice");
  parameters_.push_back({&file, &parameter});
}

const std::string& Listing::value_of(const SourceFile& file, const Passage& passage) const {
  if (!declared_.contains(passage.name)) {
    fail(Status::internal_error, file.path, ':', passage.line, ": the parameter ", passage.name, " is not declared");
  }
  return values_.find(passage.name)->second;
}

bool Listing::is_true(const SourceFile& file, const Passage& condition) const {
  const std::optional<int64_t> number = parse_integer(value_of(file, condition));
  if (!number) {
    fail(Status::internal_error, file.path, ':', condition.line, ": the parameter ", condition.name, " is no number");
  }
  return *number != 0;
}

// Types and the kernel always stay. A function, a macro or a parameter stays if something that stays names it.
void Listing::find_uses() {
  std::vector<Entry> waiting = parameters_;
  waiting.insert(waiting.end(), code_.begin(), code_.end());
  std::ranges::reverse(waiting);  // uses follow definitions, so one round finds nearly all
  const auto take_if_used = [&](const Entry& entry) {
    if (!keeps(entry)) return false;
    const Passage& passage = *entry.passage;
    used_.insert(passage.uses.begin(), passage.uses.end());
    if (passage.kind == Kind::parameter) {
      for (const std::string_view name : names_in(value_of(*entry.file, passage))) used_.emplace(name);
    }
    return true;
  };
  while (std::erase_if(waiting, take_if_used) > 0) {
  }
}

bool Listing::uses(std::string_view name) const { return used_.contains(bare(name)); }

bool Listing::keeps(const Entry& entry) const { return entry.passage->name.empty() || uses(entry.passage->name); }

std::string Listing::text() const { return concat(contents(), defines(), code()); }

std::string Listing::contents() const {
  std::string text = "// Contents: the parameters, and then these files, of which the last has the kernel.\n//\n";
  std::set<const SourceFile*> listed;
  for (const Entry& entry : code_) {
    if (!keeps(entry) || !listed.insert(entry.file).second) continue;
    text += concat(padded("//   " + entry.file->title, kMeaningColumn), entry.file->summary, '\n');
  }
  return text;
}

std::string Listing::defines() const {
  std::string text = banner("parameters");
  const SourceFile* file = nullptr;
  for (const Entry& entry : parameters_) {
    if (!keeps(entry)) continue;
    if (std::exchange(file, entry.file) != entry.file) {
      const bool has_code =
          std::ranges::any_of(code_, [&](const Entry& code) { return code.file == file && keeps(code); });
      text += concat("\n// ", file->title, '\n', has_code ? "" : file->description);
    }
    const std::string define = concat("#define ", entry.passage->name, ' ', value_of(*file, *entry.passage));
    text += concat(padded(define, kMeaningColumn), "// ", entry.passage->text, '\n');
  }
  return text;
}

std::string Listing::code() const {
  std::string text;
  std::set<const SourceFile*> introduced;
  const SourceFile* file = nullptr;
  int64_t next_line = 0;
  bool after_blank = false;
  for (const Entry& entry : code_) {
    const Passage& passage = *entry.passage;
    after_blank = after_blank || entry.after_blank;
    if (!keeps(entry)) continue;
    if (std::exchange(file, entry.file) != entry.file) {
      text += introduced.insert(file).second ? banner(file->title) + file->description
                                             : banner(file->title + ", continued");
      after_blank = true;
      next_line = -1;
    }
    if (std::exchange(after_blank, false)) {
      text += '\n';
      ++next_line;
    }
    if (passage.line != next_line) text += concat("#line ", passage.line, " \"", file->path, "\"\n");
    text.append(passage.text) += '\n';
    next_line = passage.line + std::ranges::count(passage.text, '\n') + 1;
  }
  return text;
}

}  // namespace clconv::core
