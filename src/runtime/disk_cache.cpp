#include "runtime/disk_cache.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "runtime/files.hpp"

namespace clconv::core {
namespace {

// A file is this line, a line with the digest of the rest, and then each part after a line with its length.
constexpr std::string_view kSignature = "clconv-cache 1";
constexpr std::string_view kExtension = ".clconv";

std::string_view take_line(std::string_view& bytes) {
  const std::string_view line = bytes.substr(0, bytes.find('\n'));
  bytes.remove_prefix(std::min(line.size() + 1, bytes.size()));
  return line;
}

}  // namespace

std::string encode_cache_entry(const CacheEntry& entry) {
  std::string body;
  for (const std::string* part : {&entry.key, &entry.value, &entry.note}) body += concat(part->size(), '\n', *part);
  return concat(kSignature, '\n', digest_of(body), '\n', body);
}

std::optional<CacheEntry> decode_cache_entry(std::string_view bytes) {
  if (take_line(bytes) != kSignature) return std::nullopt;
  const std::string_view digest = take_line(bytes);
  if (digest != digest_of(bytes)) return std::nullopt;
  CacheEntry entry;
  for (std::string* part : {&entry.key, &entry.value, &entry.note}) {
    const int64_t length = parse_integer(take_line(bytes)).value_or(-1);
    if (length < 0 || std::cmp_greater(length, bytes.size())) return std::nullopt;
    *part = bytes.substr(0, static_cast<size_t>(length));
    bytes.remove_prefix(part->size());
  }
  return bytes.empty() ? std::optional(std::move(entry)) : std::nullopt;
}

DiskCache::DiskCache(std::string folder, uint64_t limit_bytes, Log log)
    : folder_(std::move(folder)), limit_bytes_(limit_bytes), log_(std::move(log)) {}

std::string DiskCache::path_of(std::string_view key) const { return concat(folder_, '/', digest_of(key), kExtension); }

std::optional<CacheEntry> DiskCache::load(std::string_view key) const {
  if (!enabled()) return std::nullopt;
  const std::string path = path_of(key);
  try {
    const std::optional<std::string> bytes = read_file(path, Access::owner_only);
    if (!bytes) return std::nullopt;
    std::optional<CacheEntry> entry = decode_cache_entry(*bytes);
    if (!entry) fail(Status::file_error, path, " is damaged");
    if (entry->key != key) fail(Status::file_error, path, " holds something else");
    touch_file(path);
    return entry;
  } catch (const Error& error) {
    log_.warn("ignoring a cache entry: ", error.what());
    return std::nullopt;
  }
}

void DiskCache::store(const CacheEntry& entry) {
  if (!enabled()) return;
  try {
    const std::string bytes = encode_cache_entry(entry);
    if (bytes.size() > limit_bytes_) {  // it would push out all the others, and then itself
      return log_.warn("an entry of ", bytes.size(), " bytes is not cached, since the limit is ", limit_bytes_);
    }
    write_file(path_of(entry.key), bytes, Access::owner_only);
    trim();
  } catch (const Error& error) {
    if (!warned_of_writing_.exchange(true)) log_.warn("nothing is added to the cache: ", error.what());
  }
}

void DiskCache::trim() const {
  for (const Draft& draft : drafts_in(folder_)) {
    if (draft.stale && draft.target.ends_with(kExtension)) remove_file(draft.path);
  }
  std::vector<FolderEntry> files = list_folder(folder_);
  std::erase_if(files, [](const FolderEntry& file) { return !file.name.ends_with(kExtension); });
  std::sort(files.begin(), files.end(), [](const auto& a, const auto& b) { return a.modified > b.modified; });
  uint64_t total = 0;
  for (const FolderEntry& file : files) {
    total += file.bytes;
    if (total > limit_bytes_) remove_file(concat(folder_, '/', file.name));
  }
}

}  // namespace clconv::core
