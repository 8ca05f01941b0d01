#include "support/scratch_folder.hpp"

#include <filesystem>
#include <random>

#include "base/paths.hpp"
#include "base/text.hpp"

namespace clconv::test {

ScratchFolder::ScratchFolder() {
  std::random_device random;
  do {
    const std::u8string path =
        (std::filesystem::temp_directory_path() / core::concat("clconv-test-", random())).generic_u8string();
    path_.assign(path.begin(), path.end());
  } while (!std::filesystem::create_directory(core::native(path_)));
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(core::native(path_), ignored);
}

}  // namespace clconv::test
