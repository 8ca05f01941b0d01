#include "harness.hpp"

#include <algorithm>
#include <iostream>

#include "base/text.hpp"
#include "cli/table.hpp"

namespace clconv::bench {

int run_program(int argc, char** argv, const Program& program) {
  cli::Console console(std::cout, std::cerr, false);
  try {
    cli::Options options;
    for (int i = 1; i < argc; ++i) {
      if (std::string_view(argv[i]) == "--device" && i + 1 < argc) {
        options.device = argv[++i];
      } else if (std::string_view(argv[i]) == "--quick") {
        options.quick = true;
      } else {
        options.problems.emplace_back(argv[i]);
      }
    }
    program(options, console);
    return 0;
  } catch (const std::exception& error) {
    console.remark(core::concat(argv[0], ": ", error.what()));
    return 1;
  }
}

void time_cases(const std::vector<cli::Case>& cases, const std::string& device, cli::Console& console,
                const std::function<double(const core::Problem&)>& median_us) {
  const std::vector<cli::Column> columns = {{"name"}, {"pass"}, {"problem"}, {"device"}, {"median_us", 0, true}};
  for (const cli::Case& on : cases) {
    try {
      const core::Problem& problem = on.fields;
      if (problem.transposed || problem.op != core::Op::conv || !problem.upsample.empty() || problem.bias ||
          problem.scales || problem.residual != core::Residual::none || problem.act != core::Activation::none) {
        throw std::runtime_error("only plain convolutions with no epilogue are compared");
      }
      const std::string time = cli::fixed(median_us(problem), 2);
      console.print(cli::json_line(columns, {problem.name, on.pass(), on.problem.text(), device, time}));
    } catch (const std::exception& error) {
      console.remark(core::concat("skipped ", on.label(), ", ", on.pass(), ": ", error.what()));
    }
  }
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values.at(values.size() / 2);
}

}  // namespace clconv::bench
