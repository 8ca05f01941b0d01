// What doctest does not keep: which test cases were skipped as they ran, and which checked nothing.
#pragma once

#include <string>

namespace clconv::test {

/// Reports that the running case is left out. If it makes assertions all the same, it is skipped in part.
void skip(const std::string& reason);

/// Lets the running case end without an assertion, since other processes have its checks.
void leave_to_other_shards();

/// Prints the skipped cases and the totals. Turns doctest's exit status into 1 if a case neither asserted nor skipped,
/// and into 77 if every case was skipped.
int report_outcomes(int doctest_status);

}  // namespace clconv::test
