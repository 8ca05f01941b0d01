#include "support/shards.hpp"

#include <deque>
#include <iostream>
#include <span>
#include <string>

#include "base/error.hpp"
#include "reference/pattern.hpp"
#include "runtime/files.hpp"
#include "support/outcomes.hpp"
#include "support/quiet_reporter.hpp"

namespace clconv::test {
namespace {

struct Shard {
  uint64_t index, count;
};

Shard own_shard() {
  const std::string text = core::environment("CLCONV_TEST_SHARD").value_or("");
  if (text.empty()) return {0, 1};
  const std::vector<std::string_view> parts = core::split(text, '/');
  const int64_t number = core::parse_integer(parts.front()).value_or(0);
  const int64_t count = core::parse_integer(parts.back()).value_or(0);
  if (parts.size() != 2 || number < 1 || number > count) {
    core::refuse_argument("CLCONV_TEST_SHARD=", text, " is not I/N with I from 1 to N");
  }
  return {static_cast<uint64_t>(number - 1), static_cast<uint64_t>(count)};
}

/// With --list-test-cases --reporters=marks, prints each case's mark, a tab and its name.
struct MarkLister : QuietReporter {
  explicit MarkLister(const doctest::ContextOptions& /*options*/) {}

  void report_query(const doctest::QueryData& query) override {
    for (const doctest::TestCaseData* each : std::span(query.data, query.num_data)) {
      std::cout << (each->m_description != nullptr ? each->m_description : "") << '\t' << each->m_name << '\n';
    }
  }
};

REGISTER_REPORTER("marks", 0, MarkLister);

}  // namespace

// By a hash and not in turn, so that checks that differ only in their data compile in the same process.
bool in_shard(std::string_view words, std::string_view kernel) {
  static const Shard shard = own_shard();
  uint64_t hash = 0;
  for (const char letter : core::concat(words, kernel)) hash = core::random_bits(hash, static_cast<uint8_t>(letter));
  if (hash % shard.count == shard.index) return true;
  leave_to_other_shards();
  return false;
}

doctest::description sweeps(int programs) {
  static std::deque<std::string> marks;  // doctest borrows the text
  return {marks.emplace_back(core::concat("sweeps ", programs, " programs")).c_str()};
}

}  // namespace clconv::test
