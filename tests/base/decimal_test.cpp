#include "base/decimal.hpp"

#include <doctest/doctest.h>

#include <bit>
#include <limits>
#include <random>

#include "base/text.hpp"

namespace clconv::core {
namespace {

/// The printed values that do not parse back to the same bits.
template <typename Real, typename Bits>
std::string lost_values() {
  using Limits = std::numeric_limits<Real>;
  std::vector<Real> values = {0, -Real{0}, Limits::denorm_min(), Limits::min(), Limits::max(), Limits::lowest()};
  std::mt19937_64 random(1);
  for (int count = 0; count < 20000; ++count) values.push_back(std::bit_cast<Real>(static_cast<Bits>(random())));
  std::string lost;
  for (const Real value : values) {
    if (!std::isfinite(value)) continue;
    const std::optional<Real> back = parse_decimal<Real>(real_text(value));
    if (!back || std::bit_cast<Bits>(*back) != std::bit_cast<Bits>(value)) lost += concat(value, ' ');
  }
  return lost;
}

}  // namespace

TEST_CASE("numbers: what is printed parses back, subnormal values too") {
  CHECK(lost_values<float, uint32_t>() == "");
  CHECK(lost_values<double, uint64_t>() == "");
}

TEST_CASE("numbers: a float is rounded once") {
  // The nearest double is halfway between two floats.
  CHECK(parse_decimal<float>("1.00000005960464478") == std::nextafter(1.0F, 2.0F));
}

TEST_CASE("numbers: every standard library takes and refuses the same texts") {
  for (const char* half : {".5", "0.5", "5.e-1", "0.05E+1", "00.50"}) CHECK_MESSAGE(parse_real(half) == 0.5, half);
  CHECK(parse_real("0e5") == 0);
  CHECK(parse_real("-INF") == -std::numeric_limits<double>::infinity());
  CHECK(std::isnan(parse_real("nan").value_or(0)));
  for (const std::string_view bad : {"", "-", ".", "e1", "1e", "1e+", "+1", "--1", " 1", "1 ", "0,5", "1.2.3", "0x10",
                                     "1f", "1e999", "1e-999", "1e-320-", "1e-320.5", "infinite"}) {
    CHECK_MESSAGE(!parse_real(bad), std::string(bad));
  }
  for (const std::string_view bad : {"1e39", "-1e39", "1e-50", "inf", "nan"}) {
    CHECK_MESSAGE(!parse_decimal<float>(bad), std::string(bad));
  }
}

}  // namespace clconv::core
