#include "fuzz.hpp"
#include "runtime/bundle_format.hpp"

namespace clconv::core {

void fuzz(std::string_view input) {
  // No mutation hits on an entry's digest, so the input also serves as the contents of sound ones.
  const std::string text(input);
  const Bundle sound = {{BundleEntry::Kind::program, {text, text, ""}}, {BundleEntry::Kind::tuning, {"", "", text}}};
  require(decode_bundle(encode_bundle(sound)) == sound);

  Bundle bundle;
  try {
    bundle = decode_bundle(input);
  } catch (const Error& error) {
    return require(error.status() == Status::invalid_argument || error.status() == Status::unsupported);
  }
  require(decode_bundle(encode_bundle(bundle)) == bundle);
}

}  // namespace clconv::core
