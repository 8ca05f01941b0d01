// What the measuring programs share: their arguments, their errors and the JSON line of `clconv bench`.
#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "cli/cases.hpp"

namespace clconv::bench {

using Program = std::function<void(const cli::Options&, cli::Console&)>;

/// The `main` of a program whose arguments are PROBLEMS, `--device NAME` and `--quick`.
int run_program(int argc, char** argv, const Program& program);

/// Prints a JSON line for each case. `median_us` throws for one that the peer cannot do, which gets a remark.
void time_cases(const std::vector<cli::Case>& cases, const std::string& device, cli::Console& console,
                const std::function<double(const core::Problem&)>& median_us);

template <typename Work>
double elapsed_us(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
}

double median(std::vector<double> values);

}  // namespace clconv::bench
