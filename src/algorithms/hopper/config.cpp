#include "algorithms/hopper/config.hpp"

#include "algorithms/algorithm.hpp"

namespace clconv::core::hopper {

std::string text_of(const Config& config) {
  const Box& box = config.box;
  return concat('g', config.column_parts, 'x', config.row_parts, "-b", box.n, 'x', box.d, 'x', box.h, 'x', box.w, "-c",
                config.chunk, config.halo ? "-halo" : "", config.blocks > 1 ? concat("-blocks", config.blocks) : "",
                config.splits > 1 ? concat("-split", config.splits) : "");
}

Config parse_config(std::string_view text) {
  Config config;
  Box& box = config.box;
  ConfigReader reader(text);
  reader.expect("g#x#", {&config.column_parts, &config.row_parts});
  reader.expect("-b#x#x#x#-c#", {&box.n, &box.d, &box.h, &box.w, &config.chunk});
  config.halo = reader.accept("-halo");
  if (!config.halo) reader.accept("-blocks#", {&config.blocks});
  reader.accept("-split#", {&config.splits});
  reader.expect_end();
  return config;
}

}  // namespace clconv::core::hopper
