#include "algorithms/common/correlation.hpp"

#include <doctest/doctest.h>

#include <set>
#include <tuple>

#include "base/text.hpp"
#include "problem/problem_text.hpp"

namespace clconv::core {
namespace {

using Product = std::tuple<int64_t, int64_t, int64_t>;  // positions in x, w and y

std::set<Product> products_by_definition(const Axis& axis) {
  std::set<Product> products;
  for (int64_t out = 0; out < axis.out; ++out) {
    for (int64_t tap = 0; tap < axis.filter; ++tap) {
      const int64_t at = out * axis.stride + tap * axis.dilation - axis.pad;
      if (at >= 0 && at % axis.upsample == 0 && at / axis.upsample < axis.in)
        products.emplace(at / axis.upsample, tap, out);
    }
  }
  return products;
}

std::multiset<Product> products_by_phases(const Conv& conv) {
  const Correlation sum = correlation_of(conv);
  const CorrelationAxis& axis = sum.axes[2];
  std::multiset<Product> products;
  for (int64_t first_row = 0; first_row < axis.row_period(); ++first_row) {
    const Phase phase = axis.phase(first_row);
    for (int64_t index = 0; index < phase.rows * phase.terms; ++index) {
      const int64_t i = index / phase.terms, j = index % phase.terms;
      const int64_t row = first_row + i * axis.row_period(), term = phase.first_term + j * axis.term_period();
      const int64_t source = i * axis.phase_row_step() + j * axis.phase_term_step() + phase.origin;
      if (source < 0 || source >= sum.source.dims[kWidth].size) {
        REQUIRE(axis.padded);
      } else if (conv.pass == Pass::bwd_data) {
        products.emplace(row, term, source);
      } else {
        products.emplace(source, conv.pass == Pass::fwd ? term : row, conv.pass == Pass::fwd ? row : term);
      }
    }
  }
  return products;
}

TEST_CASE("correlation: the phases of every pass visit each product once, and no zero of a stride") {
  for (int mix = 0; mix < 4 * 3 * 3 * 4 * 4; ++mix) {
    const std::string layer =
        concat("c=1 k=1 in=17 stride=", 1 + mix % 4, " dilation=", 1 + mix / 4 % 3, " upsample=", 1 + mix / 12 % 3,
               " filter=", 1 + mix / 36 % 4, " pad=", mix / 144 * 3 - 2);
    for (const char* pass : {"fwd", "bwd-data", "bwd-weights"}) {
      INFO(layer, " pass=", std::string(pass));
      const Conv conv = lower(parse_problem(concat(layer, " pass=", pass)));
      const std::set<Product> expected = products_by_definition(conv.width());
      CHECK(products_by_phases(conv) == std::multiset<Product>(expected.begin(), expected.end()));
    }
  }
}

/// The source positions that some rows read through some terms, for an input without end.
std::set<int64_t> positions_of(const CorrelationAxis& axis, int64_t rows, int64_t first_term, int64_t terms) {
  std::set<int64_t> positions;
  for (int64_t index = 0; index < rows * terms; ++index) {
    const int64_t scaled = index / terms * axis.row_step + (first_term + index % terms) * axis.term_step + axis.origin;
    if (scaled % axis.divisor == 0) positions.insert(scaled / axis.divisor);
  }
  return positions;
}

TEST_CASE("correlation: a window holds what its rows read, and a reversed axis reads the same") {
  for (int mix = 0; mix < 3 * 3 * 2 * 3 * 2; ++mix) {
    const std::string layer =
        concat("c=1 k=1 in=17 filter=4 stride=", 1 + mix % 3, " dilation=", 1 + mix / 3 % 3,
               " upsample=", 1 + mix / 9 % 2, " pad=", mix / 18 % 3 * 2 - 1, mix < 54 ? " pass=fwd" : " pass=bwd-data");
    INFO(layer);
    const CorrelationAxis axis = sliding_axis(lower(parse_problem(layer)), 2);
    const std::set<int64_t> read = positions_of(axis, 6, 1, 2);
    const Span window = axis.window(6, 1, 2);
    CHECK(std::ranges::all_of(read, [&](int64_t at) { return at >= window.first && at < window.end; }));
    if (axis.divisor == 1) CHECK(window.slots() == *read.rbegin() - *read.begin() + 1);
    CHECK(positions_of(axis.reversed(), 6, 0, 1) == positions_of(axis, 6, 3, 1));
    CHECK(axis.counted_from(window.first).window(6, 1, 2).first == 0);
  }
}

}  // namespace
}  // namespace clconv::core
