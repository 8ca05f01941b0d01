// POSIX basic regular expressions with GNU's \| \+ and \?, which are what benchdnn's --match takes.
//
// std::regex recurses and backtracks, so a pattern could crash or stall it. A search here follows all ways through the
// pattern at once, and takes at most `size()` steps for each letter. That rules out back references.
#pragma once

#include <bitset>
#include <cstddef>
#include <string_view>
#include <vector>

namespace clconv::core {

class Regex {
 public:
  struct Step {
    enum class Kind { letter, fork, jump, at_start, at_end };

    Kind kind = Kind::letter;
    int distance = 1;  // to where a jump goes, or a fork besides the next step
    std::bitset<256> letters = {};
  };

  /// Throws Status::invalid_problem for one that is malformed or too large.
  explicit Regex(std::string_view text);

  bool occurs_in(std::string_view text) const;

  size_t size() const { return steps_.size(); }

 private:
  std::vector<Step> steps_;
};

}  // namespace clconv::core
