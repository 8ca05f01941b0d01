// The one table of a problem's fields, which parsing, printing, setting and getting all go through.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "problem/fields.hpp"

namespace clconv::core {

struct Key {
  std::string_view name;
  std::string_view other_names;               // what other libraries call it, for suggestions
  std::span<const std::string_view> choices;  // the names of an enum's or a flag's values; none for numbers
  size_t max_values = 1;

  void (*store)(Problem&, std::span<const int64_t>) = nullptr;
  std::vector<int64_t> (*load)(const Problem&) = nullptr;
  bool (*is_default)(const Problem&) = nullptr;

  /// Checks the number of values and the range of an enum, and stores them.
  void set(Problem& problem, std::span<const int64_t> values) const;

  /// Such as "stride=2x1".
  std::string word(const Problem& problem) const;
};

/// In the order of Field.
const std::array<Key, kFieldCount>& all_keys();
const Key& key_for(Field field);

}  // namespace clconv::core
