#include "engine/sealed_files.hpp"

#include <set>
#include <vector>

#include "base/error.hpp"
#include "runtime/files.hpp"

namespace clconv::core {
namespace {

constexpr std::string_view kSeal = " clconv writes over this file only while it has the digest ";

}  // namespace

std::string sealed(std::string text, std::string_view comment) {
  text += concat(text.ends_with('\n') ? "" : "\n", comment, kSeal);
  return concat(text, digest_of(text), '\n');
}

bool is_sealed(std::string_view text) {
  const size_t seal = text.rfind(kSeal);
  if (seal == std::string_view::npos) return false;
  const size_t digest = seal + kSeal.size();
  return text.substr(digest) == digest_of(text.substr(0, digest)) + '\n';
}

bool is_seal(std::string_view line) {
  const size_t seal = line.find(kSeal);
  return seal != std::string_view::npos && seal == line.find_first_not_of("/#");
}

void FileChanges::apply(Edits edits) const {
  std::vector<std::string_view> edited;
  for (const auto& [path, change] : changes_) {
    if (!change.may_be_edited || edits == Edits::overwrite) continue;
    const std::optional<std::string> present = read_file(path);
    if (present && present != change.contents && !is_sealed(*present)) edited.push_back(path);
  }
  if (!edited.empty()) {
    fail(Status::file_error, "the edits in ", join(edited, " and "),
         " would be lost: dump to another folder, or overwrite them with `clconv dump --force`");
  }
  std::set<std::string> folders;
  for (const auto& [path, change] : changes_) {
    if (change.contents) write_file(path, *change.contents);
    folders.insert(path.substr(0, path.rfind('/') + 1));
  }
  for (const std::string& folder : folders) {
    for (const Draft& draft : drafts_in(folder)) {
      if (draft.stale && changes_.contains(folder + draft.target)) remove_file(draft.path);
    }
  }
  for (auto at = changes_.rbegin(); at != changes_.rend(); ++at) {  // a folder after its files
    if (!at->second.contents) remove_file(at->first);
  }
}

}  // namespace clconv::core
