#include "reference/convert.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <limits>

namespace clconv::core {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// The finite positive values that do not come back as they are, or whose midpoint with the next rounds wrongly.
int rounding_faults(uint16_t (*to)(double), float (*from)(uint16_t), uint16_t infinity) {
  int faults = 0;
  for (uint16_t bits = 0; bits + 1 < infinity; ++bits) {
    const double value = from(bits);
    const double middle = (value + from(bits + 1)) / 2;
    const bool right = to(value) == bits && to(-value) == (bits | 0x8000U) && to(middle) == bits + (bits % 2) &&
                       to(std::nextafter(middle, 0)) == bits && to(std::nextafter(middle, kInfinity)) == bits + 1;
    faults += right ? 0 : 1;
  }
  return faults;
}

TEST_CASE("f16 and bf16 round to nearest even around each of their values") {
  CHECK(rounding_faults(to_f16, from_f16, 0x7C00) == 0);
  CHECK(rounding_faults(to_bf16, from_bf16, 0x7F80) == 0);
}

TEST_CASE("known bits have their known values") {
  CHECK(from_f16(0x3C00) == 1);
  CHECK(from_f16(0xC500) == -5);
  CHECK(from_f16(0x0001) == 0x1p-24F);
  CHECK(from_f16(0x7BFF) == 65504);
  CHECK(from_bf16(0xC0A0) == -5);
}

TEST_CASE("floating overflow gives infinity, and NaN stays NaN") {
  CHECK(round_to(Type::f16, 65519.9) == 65504);
  CHECK(round_to(Type::f16, 65520) == kInfinity);
  for (const Type type : {Type::f32, Type::f16, Type::bf16}) {
    CHECK(round_to(type, -1e39) == -kInfinity);
    CHECK(round_to(type, kInfinity) == kInfinity);
    CHECK(round_to(type, 1e-300) == 0);
    CHECK(std::isnan(round_to(type, std::nan(""))));
  }
}

TEST_CASE("integers round to nearest even and saturate") {
  CHECK(round_to(Type::i8, 2.5) == 2);
  CHECK(round_to(Type::i8, -3.5) == -4);
  CHECK(round_to(Type::i8, 2.51) == 3);
  CHECK(round_to(Type::i8, 127.5) == 127);
  CHECK(round_to(Type::i8, -kInfinity) == -128);
  CHECK(round_to(Type::i8, std::nan("")) == 0);
  CHECK(round_to(Type::i32, 3e9) == 2147483647);
}

}  // namespace
}  // namespace clconv::core
