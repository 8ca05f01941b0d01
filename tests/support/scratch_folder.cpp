#include "support/scratch_folder.hpp"

#include <filesystem>
#include <random>

#include "base/text.hpp"

namespace clconv::test {

ScratchFolder::ScratchFolder() {
  std::random_device random;
  do {
    path_ = (std::filesystem::temp_directory_path() / core::concat("clconv-test-", random())).generic_string();
  } while (!std::filesystem::create_directory(path_));
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace clconv::test
