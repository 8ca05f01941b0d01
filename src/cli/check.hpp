// What `check` does and prints, with or without --network.
#pragma once

#include <string>
#include <vector>

#include "cli/sweep.hpp"
#include "cli/table.hpp"

namespace clconv::cli {

/// Exact and same-sign data over a result full of NaN, then real data blended into an earlier result.
std::vector<core::TrialOptions> check_trials();

/// On the examinee's first three trials, which are those. Returns the verdict on real data, or throws.
core::Verdict check_thoroughly(const Examinee& examinee, int runs = 1);

/// Atomics add in any order, so they promise the same bits only where every sum is exact.
bool promises_same_bits(const Case& on, core::Data data);

/// The failure of a run, counted from 1, that breaks that promise.
std::string other_bits_in(int run);

std::vector<Column> verdict_columns(size_t label_width);

/// Of a case that has passed.
Cells verdict_cells(const Case& on, const core::Verdict& verdict, bool sampled, const std::string& kernel);

}  // namespace clconv::cli
