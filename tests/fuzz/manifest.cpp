#include "engine/manifest.hpp"

#include "fuzz.hpp"

namespace clconv::core {

void fuzz(std::string_view input) {
  Manifest manifest;
  if (!accepts([&] { manifest = parse_manifest(input, "manifest.txt"); })) return;
  const std::string text = text_of(manifest);
  require(text_of(parse_manifest(text, "manifest.txt")) == text);
}

}  // namespace clconv::core
