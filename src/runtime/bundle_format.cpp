#include "runtime/bundle_format.hpp"

#include <array>
#include <optional>
#include <utility>

#include "base/error.hpp"

namespace clconv::core {
namespace {

constexpr std::string_view kBundleSignature = "clconv-bundle";
constexpr std::string_view kCount = "entries";
constexpr std::array<std::string_view, 3> kKindNames = {"program", "verdict", "tuning"};

void check_limit(uint64_t count, size_t most, std::string_view what) {
  if (count > most) fail(Status::unsupported, "the bundle has more than the ", most, ' ', what, " that are allowed");
}

class BundleReader {
 public:
  explicit BundleReader(std::string_view bytes) : bytes_(bytes) {}

  Bundle read() {
    check_limit(bytes_.size(), kMaxBundleBytes, "bytes");
    if (!bytes_.starts_with(kBundleSignature))
      refuse_argument("this is not a bundle, which begins with \"", kBundleSignature, '"');
    Bundle bundle;
    while (at_ < bytes_.size()) {
      read_version();
      const uint64_t count = number_after(kCount);
      check_limit(bundle.size() + count, kMaxBundleEntries, kCount);
      for (uint64_t index = 0; index < count; ++index) bundle.push_back(read_entry());
    }
    return bundle;
  }

 private:
  std::string_view rest() const { return bytes_.substr(at_); }

  [[noreturn]] void refuse_as_damaged() const { refuse_argument("the bundle is damaged at or after byte ", at_); }
  [[noreturn]] void refuse_as_cut() const { refuse_argument("the bundle is cut short, at ", bytes_.size(), " bytes"); }

  /// Reads a line of that word and a number.
  uint64_t number_after(std::string_view word) {
    const size_t end = rest().find('\n');
    if (end == std::string_view::npos) refuse_as_cut();
    const std::string_view line = rest().substr(0, end);
    if (!line.starts_with(concat(word, ' '))) refuse_as_damaged();
    const int64_t number = parse_integer(line.substr(word.size() + 1)).value_or(-1);
    if (number < 0) refuse_as_damaged();
    at_ += end + 1;
    return static_cast<uint64_t>(number);
  }

  void read_version() {
    const uint64_t version = number_after(kBundleSignature);
    if (version == 0) refuse_as_damaged();
    if (std::cmp_greater(version, kBundleVersion)) {
      fail(Status::unsupported, "the bundle has version ", version, ", from a newer clconv, and this one reads up to ",
           kBundleVersion, ": update clconv, or export the bundle again");
    }
  }

  BundleEntry read_entry() {
    // If none of the others comes next, the line is refused for not being the last.
    size_t kind = 0;
    while (kind + 1 < kKindNames.size() && !rest().starts_with(kKindNames.at(kind))) ++kind;
    const uint64_t length = number_after(kKindNames.at(kind));
    if (length > rest().size()) refuse_as_cut();
    std::optional<CacheEntry> entry = decode_cache_entry(rest().substr(0, static_cast<size_t>(length)));
    if (!entry) refuse_as_damaged();
    at_ += static_cast<size_t>(length);
    return {static_cast<BundleEntry::Kind>(kind), std::move(*entry)};
  }

  std::string_view bytes_;
  size_t at_ = 0;
};

}  // namespace

std::string encode_bundle(const Bundle& bundle) {
  check_limit(bundle.size(), kMaxBundleEntries, kCount);
  std::string bytes = concat(kBundleSignature, ' ', kBundleVersion, '\n', kCount, ' ', bundle.size(), '\n');
  for (const auto& [kind, entry] : bundle) {
    const std::string encoded = encode_cache_entry(entry);
    bytes += concat(kKindNames.at(static_cast<size_t>(kind)), ' ', encoded.size(), '\n', encoded);
    check_limit(bytes.size(), kMaxBundleBytes, "bytes");
  }
  return bytes;
}

Bundle decode_bundle(std::string_view bytes) { return BundleReader(bytes).read(); }

}  // namespace clconv::core
