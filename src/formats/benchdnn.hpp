// The options and descriptors of oneDNN's benchdnn, for its conv and deconv drivers.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "formats/foreign.hpp"

namespace clconv::core {

/// Whether the word is the program, with or without a path.
bool is_benchdnn_program(std::string_view word);

/// Whether the word starts as a descriptor does, such as "mb64_ic64oc64_ih56kh3ph1".
bool is_benchdnn_descriptor(std::string_view word);

/// The sizes and the name.
Problem parse_benchdnn_descriptor(std::string_view descriptor, bool transposed);

/// The options so far. Each holds until it is changed, across files too.
class BenchdnnOptions {
 public:
  /// Takes a word such as "--dir=FWD_B,BWD_D". `--batch` is the caller's business.
  void set(std::string_view word);

  /// One for each combination of the options' values.
  std::vector<ListedProblem> problems(std::string_view descriptor) const;

 private:
  bool transposed_ = false;
  std::map<std::string, std::vector<std::string>, std::less<>> values_;
};

}  // namespace clconv::core
