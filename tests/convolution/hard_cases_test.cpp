#include <doctest/doctest.h>

#include <array>

#include "formats/problem_list.hpp"
#include "problem/problem_text.hpp"
#include "support/checks.hpp"

namespace clconv::test {
namespace {

// Where compiling is slow, the cases take turns with the passes. `clconv check --all-kernels` is the full sweep there.
TEST_CASE("the problems that other libraries got wrong are right" * sweeps(600)) {
  const std::array arguments = {"@" + source_path("bench/workloads/hard-cases.txt")};
  const std::vector<core::Problem> cases = core::read_problems(arguments);
  for (size_t index = 0; index < cases.size(); ++index) {
    std::vector<core::Problem> passes = core::expand_passes({&cases[index], 1});
    if (!on_gpu()) passes = {passes[(index + 1) % passes.size()]};
    for (const core::Problem& problem : passes) check_some_kernels(core::text_of(problem));
  }
}

}  // namespace
}  // namespace clconv::test
