#include "fuzz.hpp"
#include "runtime/disk_cache.hpp"
#include "runtime/files.hpp"

namespace clconv::core {

void fuzz(std::string_view input) {
  // No mutation hits on the right digest, so the input also serves as the body of a file that has it.
  const std::string empty_entry = encode_cache_entry({});
  const std::string signature = empty_entry.substr(0, empty_entry.find('\n') + 1);
  for (const std::string& file : {concat(input), concat(signature, digest_of(input), '\n', input)}) {
    const std::optional<CacheEntry> entry = decode_cache_entry(file);
    require(!entry || decode_cache_entry(encode_cache_entry(*entry)) == entry);
  }
}

}  // namespace clconv::core
