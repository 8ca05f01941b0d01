// The options of the conv and deconv drivers of oneDNN's benchdnn.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/listed_problem.hpp"
#include "formats/onednn_descriptor.hpp"
#include "formats/regex.hpp"

namespace clconv::core {

/// Each holds until it is changed.
class BenchdnnOptions {
 public:
  /// Takes a word such as "--dir=FWD_B,BWD_D", but neither a driver nor `--batch`. Returns whether it is one that can
  /// change a problem.
  bool set(std::string_view word);

  /// One for each combination of the options' values that `--match` keeps. `match_steps` counts its work in a list.
  std::vector<ListedProblem> problems(const Descriptor& descriptor, size_t& match_steps) const;

 private:
  std::map<std::string, std::vector<std::string>, std::less<>> values_;
  std::optional<Regex> match_;
};

}  // namespace clconv::core
