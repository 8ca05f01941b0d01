// How scripts/test_in_parallel.py deals a long test case over processes. Each runs the whole case with
// CLCONV_TEST_SHARD=I/N, and makes only its share of the checks.
#pragma once

#include <doctest/doctest.h>

#include <string_view>

namespace clconv::test {

/// Whether this process has the check of a kernel on a problem. Exactly one of the shards does.
bool in_shard(std::string_view words, std::string_view kernel);

/// Marks a case whose checks ask in_shard(), with roughly the programs that it compiles on a Hopper card:
/// `TEST_CASE("..." * sweeps(200))`. The number decides only how many processes share it.
doctest::description sweeps(int programs);

/// Marks a long case that cannot be shared, and so should start first.
inline doctest::description slow() { return {"slow"}; }

}  // namespace clconv::test
