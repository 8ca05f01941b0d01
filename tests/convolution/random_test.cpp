// CLCONV_TEST_PROBLEMS sets how many problems are tried, and CLCONV_TEST_SEED the seed of the first.
#include <doctest/doctest.h>

#include <set>

#include "problem/problem_text.hpp"
#include "problem/shapes.hpp"
#include "problem/words.hpp"
#include "support/checks.hpp"
#include "support/random_problem.hpp"

namespace clconv::test {
namespace {

TEST_CASE("random problems are valid, and parse back from their text") {
  for (uint64_t seed = 0; seed < 1000; ++seed) {
    for (const core::Problem& problem : {random_problem(seed), random_matrix_problem(seed)}) {
      INFO(core::text_of(problem));
      CHECK_NOTHROW(core::validate(problem));
      CHECK(core::parse_problem(core::text_of(problem)) == problem);
    }
  }
}

TEST_CASE("random problems draw every key") {
  std::set<std::string> drawn = {"name"};
  for (uint64_t seed = 0; seed < 1000; ++seed) {
    const std::string text = core::text_of(random_problem(seed));
    for (const std::string_view word : core::split_words(text)) drawn.emplace(word.substr(0, word.find('=')));
  }
  for (const std::string_view key : core::key_names()) CHECK_MESSAGE(drawn.contains(std::string(key)), key);
}

TEST_CASE("candidates agree with the reference on random problems" * sweeps(670)) {
  const int64_t first = setting("CLCONV_TEST_SEED", 0);
  const int64_t count = setting("CLCONV_TEST_PROBLEMS", on_gpu() ? 40 : 8);
  for (int64_t number = first; number < first + count; ++number) {
    INFO("CLCONV_TEST_SEED=", number, " CLCONV_TEST_PROBLEMS=1");
    const auto seed = static_cast<uint64_t>(number);
    const core::Layout layout = seed % 8 == 7 ? core::Layout::nchw : core::Layout::nhwc;
    const core::Problem problem = seed % 2 == 0 ? random_problem(seed) : random_matrix_problem(seed, layout);
    core::TrialOptions options = seed % 3 == 0 ? blended() : core::TrialOptions{};
    options.seed = seed;
    options.residual_in_place =
        seed % 5 == 0 && problem.residual != core::Residual::none && problem.residual_strides.empty();
    check_some_kernels(core::text_of(problem), 2, options);
  }
}

}  // namespace
}  // namespace clconv::test
