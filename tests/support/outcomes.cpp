#include "support/outcomes.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <set>
#include <vector>

#include "base/text.hpp"
#include "support/quiet_reporter.hpp"

namespace clconv::test {
namespace {

constexpr int kAllSkipped = 77;

enum class Outcome { passed, skipped_in_part, skipped, failed, checked_nothing };

struct Case {
  std::string name;
  std::set<std::string> skips{};
  bool is_shared = false;
  Outcome outcome = Outcome::failed;
};

std::vector<Case>& cases() {
  static std::vector<Case> that_ran;
  return that_ran;
}

Outcome outcome_of(const Case& ended, const doctest::CurrentTestCaseStats& stats) {
  const bool asserted = stats.numAssertsCurrentTest > 0;
  if (!stats.testCaseSuccess) return Outcome::failed;
  if (!ended.skips.empty()) return asserted ? Outcome::skipped_in_part : Outcome::skipped;
  return asserted || ended.is_shared ? Outcome::passed : Outcome::checked_nothing;
}

struct Recorder : QuietReporter {
  explicit Recorder(const doctest::ContextOptions& /*options*/) {}

  void test_case_start(const doctest::TestCaseData& data) override { cases().push_back({data.m_name}); }
  void test_case_end(const doctest::CurrentTestCaseStats& stats) override {
    cases().back().outcome = outcome_of(cases().back(), stats);
  }
};

REGISTER_LISTENER("outcomes", 0, Recorder);

/// Returns how many there are.
ptrdiff_t list(Outcome outcome, std::string_view label) {
  for (const Case& each : cases()) {
    if (each.outcome != outcome) continue;
    const std::string reasons = each.skips.empty() ? "" : core::concat(" (", core::join(each.skips, "; "), ')');
    std::cout << "[clconv] " << label << ": " << each.name << reasons << '\n';
  }
  return std::ranges::count(cases(), outcome, &Case::outcome);
}

}  // namespace

void skip(const std::string& reason) { cases().back().skips.insert(reason); }

void leave_to_other_shards() { cases().back().is_shared = true; }

int report_outcomes(int doctest_status) {
  if (cases().empty()) return doctest_status;
  const ptrdiff_t in_part = list(Outcome::skipped_in_part, "skipped in part");
  const ptrdiff_t skipped = list(Outcome::skipped, "skipped");
  const ptrdiff_t empty = list(Outcome::checked_nothing, "FAILED, since it makes no assertion");
  const ptrdiff_t failed = empty + list(Outcome::failed, "FAILED");
  const ptrdiff_t passed = std::ssize(cases()) - skipped - failed;
  std::cout << core::concat("[clconv] ", passed, " passed", in_part > 0 ? core::concat(" (", in_part, " in part)") : "",
                            ", ", failed, " failed, ", skipped, " skipped\n");
  if (doctest_status != EXIT_SUCCESS || failed > 0) return EXIT_FAILURE;
  return passed == 0 ? kAllSkipped : EXIT_SUCCESS;
}

}  // namespace clconv::test
