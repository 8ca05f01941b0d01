#include "cli/output_file.hpp"

#include <cerrno>
#include <fstream>
#include <system_error>

#include "base/error.hpp"
#include "base/paths.hpp"
#include "runtime/files.hpp"

namespace clconv::cli {

namespace fs = std::filesystem;

OutputFile::OutputFile(std::string_view option, const std::string& path)
    : label_(core::concat(option, ' ', path)), destination_(core::native(path)) {
  std::error_code error;
  const fs::file_status status = fs::status(destination_, error);
  if (fs::is_directory(status) || !destination_.has_filename()) refuse("give the name of a file, not of a folder");
  if (fs::is_other(status)) return;

  destination_ = fs::weakly_canonical(fs::absolute(destination_), error);  // a link stays, and its target is replaced
  if (error) refuse(error.message());
  const std::string stem = ".clconv";  // and not the destination's name, which may be as long as a name can be
  for (const core::Draft& draft : core::drafts_in(core::utf8(destination_.parent_path()))) {
    if (draft.stale && draft.target == stem) core::remove_file(draft.path);
  }
  staged_ = destination_.parent_path() / core::draft_for(stem);
  stage("");
  discard();
}

OutputFile::~OutputFile() { discard(); }

void OutputFile::stage(std::string_view contents) {
  std::ofstream file(staged_.empty() ? destination_ : staged_, std::ios::binary);
  file << contents;
  file.close();
  if (!file) refuse(std::generic_category().message(errno));
}

void OutputFile::commit() {
  if (staged_.empty()) return;
  std::error_code error;
  const fs::file_status earlier = fs::status(destination_, error);
  if (fs::exists(earlier)) fs::permissions(staged_, earlier.permissions(), error);
  fs::rename(staged_, destination_, error);
  if (error) refuse(error.message());
}

void OutputFile::refuse(std::string_view reason) const {
  core::fail(core::Status::file_error, label_, " cannot be written: ", reason);
}

void OutputFile::discard() const {
  std::error_code ignored;
  fs::remove(staged_, ignored);
}

}  // namespace clconv::cli
