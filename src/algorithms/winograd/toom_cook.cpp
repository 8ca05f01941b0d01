#include "algorithms/winograd/toom_cook.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "base/arithmetic.hpp"

namespace clconv::core {
namespace {

using Row = std::vector<double>;

/// Zero and pairs of opposite points; an even count also has infinity. They are evenly spaced angles' tangents, drawn
/// towards 1 by the power that minimises error_growth() for 4 to 10 points. For F(4x4, 3x3) that leaves 44% of the
/// error of the usual 0, 1 and 2. Short binary fractions keep the matrices' zeros exact.
Row finite_points(int count) {
  constexpr double kPower = 0.77, kSteps = 32;
  Row points = {0};
  for (int pair = 1; 2 * pair < count; ++pair) {
    const double point = std::round(std::pow(std::tan(std::numbers::pi * pair / count), kPower) * kSteps) / kSteps;
    points.insert(points.end(), {point, -point});
  }
  return points;
}

/// The coefficients of the product of (x - root), lowest first, padded to `length`.
Row polynomial(const Row& roots, int length) {
  Row coefficients(length, 0.0);
  coefficients[0] = 1;
  for (const double root : roots) {
    for (int i = length - 1; i >= 0; --i) coefficients[i] = (i > 0 ? coefficients[i - 1] : 0) - root * coefficients[i];
  }
  return coefficients;
}

/// The powers of a point, divided by the largest, by which `weight` is multiplied: no transform then nears overflow.
Row powers(double point, int count, double& weight) {
  const double largest = std::pow(std::max(std::abs(point), 1.0), count - 1);
  Row row;
  for (int power = 0; power < count; ++power) row.push_back(std::pow(point, power) / largest);
  weight *= largest;
  return row;
}

Row highest_only(int count) {
  Row row(count, 0.0);
  row.back() = 1;
  return row;
}

double squared_norm(const Row& row) { return std::inner_product(row.begin(), row.end(), row.begin(), 0.0); }

}  // namespace

double ToomCook::error_growth() const {
  double variance = 0;
  for (size_t point = 0; point < window.size(); ++point) {
    variance += squared_norm(tile[point]) * squared_norm(filter[point]) * squared_norm(window[point]);
  }
  return std::sqrt(variance / product(tile[0].size(), filter[0].size()));
}

// A and G evaluate polynomials at the points, and B holds the Lagrange polynomials that interpolate their product.
ToomCook toom_cook(int tile, int filter) {
  const int count = tile + filter - 1;
  const Row points = finite_points(count);
  ToomCook matrices;
  for (const double point : points) {
    Row others = points;
    std::erase(others, point);
    double weight = 1;
    for (const double other : others) weight /= point - other;
    matrices.tile.push_back(powers(point, tile, weight));
    matrices.filter.push_back(powers(point, filter, weight));
    matrices.window.push_back(polynomial(others, count));
    for (double& coefficient : matrices.window.back()) coefficient *= weight;
  }
  if (count % 2 == 0) {
    matrices.tile.push_back(highest_only(tile));
    matrices.filter.push_back(highest_only(filter));
    matrices.window.push_back(polynomial(points, count));
  }
  return matrices;
}

}  // namespace clconv::core
