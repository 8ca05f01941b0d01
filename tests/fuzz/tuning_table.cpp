#include "select/tuning_table.hpp"

#include "fuzz.hpp"

namespace clconv::core {

void fuzz(std::string_view input) {
  for (const TuningTable& table : parse_tuning(input).tables) {
    const TuningText again = parse_tuning(text_of(table));
    require(again.damaged_lines == 0 && again.tables.size() == 1 && text_of(again.tables[0]) == text_of(table));
    for (const auto& [key, measurements] : table.problems) {
      require(verified_kernels(measurements).size() <= measurements.size());
    }
  }
}

}  // namespace clconv::core
