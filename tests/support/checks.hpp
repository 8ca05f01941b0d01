// Checks of kernels against the reference, on exact, rounded and same-sign data. On a GPU each kernel must also give
// the same bits 100 times, or CLCONV_TEST_REPEATS times. A failure is printed as a `clconv check` command.
//
// Words without `pass=` are a forward problem. The checks that take words honour CLCONV_TEST_SHARD; a sweep that
// makes its own plans asks in_shard() first.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "cli/plan_subject.hpp"
#include "problem/conv.hpp"
#include "support/device.hpp"
#include "trial/trial.hpp"

namespace clconv::test {

/// `kernel` is an id or the start of one, or empty for the library's choice. It is a failure if none applies.
void check_kernel(const std::string& words, const std::string& kernel = {}, const core::TrialOptions& options = {});

/// Several kernels on the same data. On a GPU they are compiled side by side.
void check_kernels(const std::string& words, std::vector<std::string> kernels, const core::TrialOptions& options = {});

/// Every candidate whose id starts with `prefix`. There must be one.
void check_all_kernels(const std::string& words, const std::string& prefix = {},
                       const core::TrialOptions& options = {});

/// Every candidate on a GPU. Elsewhere compiling is slow, so `few` of them, which vary with the problem.
/// CLCONV_TEST_KERNELS sets the number for any device.
void check_some_kernels(const std::string& words, int few = 1, const core::TrialOptions& options = {});

/// Plans of one problem, made in whatever way from an engine on context().
void check_plans(std::span<const Plan> plans, const core::TrialOptions& options = {});
void check_plan(const Plan& plan, const core::TrialOptions& options = {});

/// One run on the data that `options` name, for cases that are many or huge.
void check_once(const Plan& plan, const core::TrialOptions& options = {});

core::Conv conv_of(const std::string& words);

/// The ids of the candidates that start with `prefix`, best first.
std::vector<std::string> candidates(const std::string& words, const std::string& prefix = {});

/// Up to `count` of the candidates, from each family such as "igemm/fma" in turn. The words seed the choice.
std::vector<std::string> varied_candidates(const std::string& words, size_t count);

/// The words once for each pass.
std::vector<std::string> each_pass(const std::string& words);

/// NaNs at the ends of a tensor and in its middle, which most results do not depend on.
core::TrialOptions with_nans_in(core::Role role);

/// Options with this alpha and beta.
core::TrialOptions blended(float alpha = 0.5F, float beta = -2);

}  // namespace clconv::test
