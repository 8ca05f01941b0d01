#include "runtime/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#ifdef _WIN32
#include <io.h>
#include <share.h>
#else
#include <sys/file.h>
#include <unistd.h>
#endif

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <random>
#include <thread>
#include <utility>

#include "base/error.hpp"
#include "base/paths.hpp"

namespace clconv::core {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kMaxFileBytes = 256 << 20;

constexpr std::string_view kDraftEnding = ".tmp";
constexpr size_t kDigestLength = 16;
constexpr std::chrono::hours kLongestWrite{1};
constexpr std::chrono::seconds kCoarsestFileTime{2};  // that of FAT

#ifdef _WIN32

// A user's folders are private through their inherited access lists.
int open_file(const fs::path& path, int flags, Access /*access*/) {
  return _wopen(path.c_str(), flags | O_BINARY | O_NOINHERIT, _S_IREAD | _S_IWRITE);
}
int make_folder(const fs::path& path, Access /*access*/) { return _wmkdir(path.c_str()); }
bool is_private(const struct stat& /*status*/) { return true; }

int open_locked(const fs::path& path) {
  return _wsopen(path.c_str(), O_RDWR | O_CREAT | O_NOINHERIT, _SH_DENYRW, _S_IREAD | _S_IWRITE);
}
bool lock_is_held() {
  constexpr unsigned long kSharingViolation = 32;  // errno does not tell it from a lack of rights
  return errno == EACCES && _doserrno == kSharingViolation;
}
int flush_to_disk(int descriptor) { return _commit(descriptor); }

// A file cannot be replaced while a reader has it open.
constexpr std::chrono::seconds kRenamePatience{1};

#else

int open_file(const fs::path& path, int flags, Access access) {
  return open(path.c_str(), flags | O_CLOEXEC | O_NONBLOCK, access == Access::owner_only ? 0600 : 0666);
}
int make_folder(const fs::path& path, Access access) {
  return mkdir(path.c_str(), access == Access::owner_only ? 0700 : 0777);
}
bool is_private(const struct stat& status) {
  return status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

int open_locked(const fs::path& path) {
  const int descriptor = open_file(path, O_RDWR | O_CREAT, Access::owner_only);
  if (descriptor < 0 || flock(descriptor, LOCK_EX | LOCK_NB) == 0) return descriptor;
  const int reason = errno;
  close(descriptor);
  errno = reason;
  return -1;
}
bool lock_is_held() { return errno == EWOULDBLOCK; }
int flush_to_disk(int descriptor) { return fsync(descriptor); }

constexpr std::chrono::seconds kRenamePatience{0};

#endif

[[noreturn]] void fail_to(std::string_view verb, const fs::path& path, int reason = errno) {
  fail(Status::file_error, "cannot ", verb, ' ', utf8(path), ": ", std::generic_category().message(reason));
}

/// Tries at least once, and returns whether it succeeded.
template <typename Attempt>
bool keep_trying(std::chrono::seconds patience, const Attempt& attempt) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!attempt()) {
    if (std::chrono::steady_clock::now() >= deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

fs::file_time_type::duration age_of(fs::file_time_type time) { return fs::file_time_type::clock::now() - time; }

struct OpenFile {
  explicit OpenFile(int opened) : descriptor(opened) {}
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() {
    if (descriptor >= 0) close(descriptor);
  }

  int descriptor;
};

void make_folders(const fs::path& path, Access access) {
  fs::path folder;
  for (const fs::path& part : path) {
    folder /= part;
    std::error_code ignored;
    if (fs::is_directory(folder, ignored)) continue;
    if (make_folder(folder, access) != 0 && errno != EEXIST) fail_to("create the folder", folder);
  }
}

/// Returns 0, or the errno of the failure.
int write_new_file(const fs::path& path, std::string_view contents, Access access, Outlasts outlasts) {
  OpenFile file(open_file(path, O_WRONLY | O_CREAT | O_EXCL, access));
  if (file.descriptor < 0) return errno;
  while (!contents.empty()) {
    const auto count = write(file.descriptor, contents.data(), static_cast<unsigned>(contents.size()));
    if (count < 0 && errno != EINTR) return errno;
    if (count > 0) contents.remove_prefix(static_cast<size_t>(count));
  }
  // EINVAL comes from a file system that cannot flush.
  if (outlasts == Outlasts::power_cut && flush_to_disk(file.descriptor) != 0 && errno != EINVAL) return errno;
  return close(std::exchange(file.descriptor, -1)) == 0 ? 0 : errno;
}

}  // namespace

std::optional<std::string> read_file(const std::string& path, Access access) {
  const OpenFile file(open_file(native(path), O_RDONLY, access));
  if (file.descriptor < 0 && (errno == ENOENT || errno == ENOTDIR)) return std::nullopt;
  struct stat status{};
  if (file.descriptor < 0 || fstat(file.descriptor, &status) != 0) fail_to("read", native(path));
  if ((status.st_mode & S_IFMT) != S_IFREG) fail(Status::file_error, path, " is not a plain file");
  if (status.st_size > kMaxFileBytes) fail(Status::file_error, path, " is larger than ", kMaxFileBytes, " bytes");
  if (access == Access::owner_only && !is_private(status)) {
    fail(Status::file_error, path, " could have been written by another user");
  }

  std::string contents(static_cast<size_t>(status.st_size), '\0');
  for (size_t done = 0; done < contents.size();) {
    const auto count = read(file.descriptor, &contents[done], static_cast<unsigned>(contents.size() - done));
    if (count < 0 && errno != EINTR) fail_to("read", native(path));
    if (count == 0) contents.resize(done);
    if (count > 0) done += static_cast<size_t>(count);
  }
  return contents;
}

void write_file(const std::string& path, std::string_view contents, Access access, Outlasts outlasts) {
  const fs::path target = native(path), draft = native(draft_for(path));
  make_folders(target.parent_path(), access);
  std::error_code failure(write_new_file(draft, contents, access, outlasts), std::generic_category());
  const auto replace = [&] {
    fs::rename(draft, target, failure);
    return !failure;
  };
  if (!failure && keep_trying(kRenamePatience, replace)) return;
  remove_file(utf8(draft));
  fail_to("write", target, failure.default_error_condition().value());
}

std::string draft_for(const std::string& path) {
  std::random_device random;
  return concat(path, '.', digest_of(concat(random(), ' ', random())), kDraftEnding);
}

std::vector<Draft> drafts_in(const std::string& folder) {
  std::vector<Draft> drafts;
  std::error_code stop;
  for (fs::directory_iterator at(native(folder), stop), end; !stop && at != end; at.increment(stop)) {
    const fs::path& path = at->path();
    if (path.extension() != kDraftEnding || utf8(path.stem().extension()).size() != 1 + kDigestLength) continue;
    std::error_code gone;
    const fs::file_time_type time = at->last_write_time(gone);
    if (!gone) drafts.push_back({utf8(path), utf8(path.stem().stem()), age_of(time) > kLongestWrite});
  }
  return drafts;
}

std::optional<std::string> stamp_of(const std::string& path) {
  const fs::path file = native(path);
  std::error_code failure;
  const fs::file_time_type time = fs::last_write_time(file, failure);
  if (failure) return "";
  if (std::chrono::abs(age_of(time)) <= kCoarsestFileTime) return std::nullopt;
  return concat(static_cast<int64_t>(time.time_since_epoch().count()), ' ', fs::file_size(file, failure));
}

std::vector<FolderEntry> list_folder(const std::string& path) {
  std::vector<FolderEntry> entries;
  std::error_code stop;
  for (fs::directory_iterator at(native(path), stop), end; !stop && at != end; at.increment(stop)) {
    std::error_code unreadable;
    const auto modified = static_cast<int64_t>(at->last_write_time(unreadable).time_since_epoch().count());
    const uint64_t bytes = at->file_size(unreadable);
    entries.push_back({utf8(at->path().filename()), unreadable ? 0 : bytes, modified});
  }
  std::sort(entries.begin(), entries.end(), [](const auto& a, const auto& b) { return a.name < b.name; });
  return entries;
}

void remove_file(const std::string& path) {
  std::error_code ignored;
  fs::remove(native(path), ignored);
}

void touch_file(const std::string& path) {
  std::error_code ignored;
  fs::last_write_time(native(path), fs::file_time_type::clock::now(), ignored);
}

FileLock::FileLock(const std::string& path, std::chrono::seconds patience) {
  const fs::path file = native(path);
  make_folders(file.parent_path(), Access::owner_only);
  const auto take = [&] {
    descriptor_ = open_locked(file);
    if (descriptor_ < 0 && !lock_is_held()) fail_to("lock", file);
    return descriptor_ >= 0;
  };
  if (keep_trying(patience, take)) return;
  fail(Status::file_error, "another writer still holds ", path, " after ", patience.count(), " s");
}

FileLock::~FileLock() { close(descriptor_); }

std::optional<std::string> environment(const char* name) {
#ifdef _WIN32
  const wchar_t* value = _wgetenv(fs::path(name).c_str());
#else
  const char* value = std::getenv(name);
#endif
  return value != nullptr ? std::optional(utf8(value)) : std::nullopt;
}

std::string user_cache_folder() {
#if defined(_WIN32)
  return environment("LOCALAPPDATA").value_or("");
#else
  const std::string home = environment("HOME").value_or("");
#if defined(__APPLE__)
  return home.empty() ? "" : home + "/Library/Caches";
#else
  std::string chosen = environment("XDG_CACHE_HOME").value_or("");
  if (chosen.starts_with('/')) return chosen;
  return home.empty() ? "" : home + "/.cache";
#endif
#endif
}

std::string digest_of(std::string_view bytes) {
  uint64_t hash = 0xcbf29ce484222325;  // FNV-1a
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  std::string digits;
  for (int shift = 60; shift >= 0; shift -= 4) digits += "0123456789abcdef"[(hash >> shift) & 15];
  return digits;
}

std::string file_name_for(std::string_view text) {
  constexpr size_t kMaxLength = 64;
  std::string name;
  for (const char letter : text.substr(0, kMaxLength)) {
    const bool plain = (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
                       (letter >= '0' && letter <= '9') || (letter == '-' && !name.empty());
    name += plain ? letter : '_';
  }
  return name;
}

}  // namespace clconv::core
