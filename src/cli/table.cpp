#include "cli/table.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "cli/console.hpp"

namespace clconv::cli {
namespace {

template <typename Format>
std::string join_cells(const std::vector<Column>& columns, const Cells& cells, std::string_view separator,
                       Format format) {
  Cells formatted;
  for (size_t i = 0; i < cells.size(); ++i) formatted.push_back(format(columns.at(i), printable(cells[i])));
  return core::join(formatted, separator);
}

std::string aligned_cell(const Column& column, const std::string& text) {
  const std::string gap(std::max({column.width, column.heading.size(), text.size()}) - text.size(), ' ');
  return column.is_number ? gap + text : text + gap;
}

std::string csv_cell(const Column& column, std::string text) {
  // A spreadsheet would take such a text for a formula.
  if (!column.is_number && !text.empty() && text.find_first_of("=+-@") == text.find_first_not_of(' ')) {
    text.insert(text.begin(), '\'');
  }
  if (text.find_first_of(",;\"") == std::string::npos) return text;
  return core::concat('"', core::replace_all(text, "\"", "\"\""), '"');
}

std::string json_member(const Column& column, const std::string& text) {
  const std::string key = core::concat('"', column.heading, "\": ");
  if (column.is_number) return key + (text.empty() ? "null" : text);
  return core::concat(key, '"', core::replace_all(core::replace_all(text, "\\", "\\\\"), "\"", "\\\""), '"');
}

}  // namespace

Cells headings(const std::vector<Column>& columns) {
  Cells cells;
  for (const Column& column : columns) cells.emplace_back(column.heading);
  return cells;
}

std::string aligned_line(const std::vector<Column>& columns, const Cells& cells) {
  std::string line = join_cells(columns, cells, "  ", aligned_cell);
  return line.erase(line.find_last_not_of(' ') + 1);
}

std::string csv_line(const std::vector<Column>& columns, const Cells& cells) {
  return join_cells(columns, cells, ",", csv_cell);
}

std::string json_line(const std::vector<Column>& columns, const Cells& cells) {
  return core::concat('{', join_cells(columns, cells, ", ", json_member), '}');
}

}  // namespace clconv::cli
