#include "engine/bundle.hpp"

#include <doctest/doctest.h>

#include "api/rig.hpp"
#include "base/error.hpp"
#include "device/discovery.hpp"
#include "device/targets.hpp"
#include "runtime/bundle_format.hpp"
#include "support/scratch_folder.hpp"

namespace clconv::core {
namespace {

using Kind = BundleEntry::Kind;
using doctest::Contains;

Bundle sample() {
  return {{Kind::program, {"key", std::string("\0\n\xFF", 3), "log"}},
          {Kind::verdict, {"probe", "", ""}},
          {Kind::tuning, {"device", "text", ""}}};
}

bool is_refused(std::string_view bytes) {
  try {
    decode_bundle(bytes);
    return false;
  } catch (const Error& error) {
    return error.status() == Status::invalid_argument || error.status() == Status::unsupported;
  }
}

/// Any probe of a vendor path fails on it, so a path that is usable afterwards has not been probed.
struct FalseHopper : Engine {
  explicit FalseHopper(const std::string& cache_dir = "")
      : Engine({test::context(), test::device()}, named_target("sm_90"), {.cache_dir = cache_dir}) {}

  /// The obstacle, if any.
  std::string prove(Path path) {
    prover().prove({path});
    return device().state(path).obstacle;
  }
};

}  // namespace

TEST_CASE("bundle format: it is read as it was written, also when joined, and each cut and changed bit is refused") {
  const std::string bytes = encode_bundle(sample());
  CHECK(decode_bundle(bytes) == sample());
  CHECK(decode_bundle(bytes + encode_bundle({}) + bytes).size() == 2 * sample().size());
  CHECK(is_refused(bytes + '\n'));
  for (size_t at = 0; at < bytes.size(); ++at) {
    INFO(at);
    CHECK(is_refused(bytes.substr(0, at)));
    CHECK(is_refused(bytes + bytes.substr(0, std::max<size_t>(at, 1))));
    for (unsigned bit = 0; bit < 8; ++bit) {
      std::string changed = bytes;
      changed[at] = static_cast<char>(static_cast<unsigned char>(changed[at]) ^ (1U << bit));
      CHECK(is_refused(changed));
    }
  }
}

TEST_CASE("bundle format: a refusal names its cause") {
  const std::string bytes = encode_bundle(sample());
  CHECK_THROWS_WITH_AS(decode_bundle("clconv-tuning 1\n"), Contains("not a bundle"), Error);
  CHECK_THROWS_WITH_AS(decode_bundle(bytes.substr(0, bytes.size() - 1)), Contains("cut short"), Error);
  CHECK_THROWS_WITH_AS(decode_bundle(replace_all(bytes, "log", "fog")), Contains("damaged at or after byte"), Error);
  CHECK_THROWS_WITH_AS(decode_bundle(bytes + "clconv-bundle 2\n?"), Contains("version 2, from a newer clconv"), Error);
  CHECK_THROWS_WITH_AS(decode_bundle("clconv-bundle 1\nentries 65537\n"), Contains("65536 entries"), Error);
  CHECK_THROWS_WITH_AS(encode_bundle(Bundle(kMaxBundleEntries + 1)), Contains("65536 entries"), Error);
}

TEST_CASE("bundle: verdicts spare the probes in any order, and give way to those of this machine") {
  if (read_device(test::device()).vendor == Vendor::nvidia) return test::skip("the device's claim would be true");
  const test::ScratchFolder folder;
  FalseHopper first(folder.path());
  REQUIRE(first.prove(Path::nvidia_large_local) != "");
  Bundle bundle = decode_bundle(export_bundle(first));

  FalseHopper told_of_failure;
  CHECK(import_bundle(told_of_failure, encode_bundle(bundle)).verdicts == 1);
  CHECK(contains(told_of_failure.prove(Path::nvidia_large_local), "earlier"));

  for (auto& [kind, entry] : bundle) {
    if (kind == Kind::verdict) entry.value.clear();
  }
  FalseHopper told_of_success, knowing_better(folder.path()), in_another_order;
  import_bundle(told_of_success, encode_bundle(bundle));
  CHECK(told_of_success.prove(Path::nvidia_large_local) == "");
  import_bundle(knowing_better, encode_bundle(bundle));
  CHECK(contains(knowing_better.prove(Path::nvidia_large_local), "earlier"));

  import_bundle(in_another_order, export_bundle(told_of_success));
  CHECK(in_another_order.prove(Path::nvidia_mma) == "");  // which the other path's probe has used
}

}  // namespace clconv::core
