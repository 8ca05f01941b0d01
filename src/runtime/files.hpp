// Whole files by UTF-8 path, on every platform. Failures throw Status::file_error.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace clconv::core {

enum class Access { shared, owner_only };

/// Nothing if there is no such file. With Access::owner_only, one that another user could have written is an error.
std::optional<std::string> read_file(const std::string& path, Access access = Access::shared);

/// What a write outlasts. The second waits for the disk.
enum class Outlasts { kill, power_cut };

/// Creates the folders on the way. Readers see the old contents or the new, even if the process is killed.
void write_file(const std::string& path, std::string_view contents, Access access = Access::shared,
                Outlasts outlasts = Outlasts::kill);

/// A new name beside `path`, under which its next contents can be written before they take its place.
std::string draft_for(const std::string& path);

struct Draft {
  std::string path;
  std::string target;  // the name, without the folder, of the file that it was to replace
  bool stale = false;  // so old that its writer must have been killed
};

std::vector<Draft> drafts_in(const std::string& folder);

/// A text that differs once the file is written, created or removed. Nothing while the file is so new that a further
/// write might get the same time.
std::optional<std::string> stamp_of(const std::string& path);

struct FolderEntry {
  std::string name;
  uint64_t bytes = 0;    // 0 for a folder
  int64_t modified = 0;  // only good for comparing
};

/// Sorted by name, and empty if there is no such folder.
std::vector<FolderEntry> list_folder(const std::string& path);

// These two do nothing where they cannot.
void remove_file(const std::string& path);
void touch_file(const std::string& path);

/// Keeps other processes and threads that lock the same path waiting. One whose `patience` runs out throws.
class FileLock {
 public:
  FileLock(const std::string& path, std::chrono::seconds patience);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

 private:
  int descriptor_ = -1;
};

/// The platform's folder for one user's caches, or "" if there is none.
std::string user_cache_folder();

/// The variable's value, if it is set.
std::optional<std::string> environment(const char* name);

/// Sixteen hexadecimal digits that tell texts apart and show damage. They do not withstand an adversary.
std::string digest_of(std::string_view bytes);

/// A short name of letters, digits, '_' and '-' that recalls `text`.
std::string file_name_for(std::string_view text);

}  // namespace clconv::core
