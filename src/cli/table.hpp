// Rows of results, printed as they come: as aligned columns, JSON lines or CSV.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace clconv::cli {

struct Column {
  std::string_view heading;
  size_t width = 0;  // at least the heading's
  bool is_number = false;
};

/// An empty cell of a number column is a missing value.
using Cells = std::vector<std::string>;

Cells headings(const std::vector<Column>& columns);
std::string aligned_line(const std::vector<Column>& columns, const Cells& cells);
std::string csv_line(const std::vector<Column>& columns, const Cells& cells);

/// One object, whose keys are the headings.
std::string json_line(const std::vector<Column>& columns, const Cells& cells);

}  // namespace clconv::cli
