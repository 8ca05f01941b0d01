#include "reference/expectation.hpp"

#include <algorithm>
#include <future>
#include <thread>

#include "base/arithmetic.hpp"
#include "problem/shapes.hpp"
#include "reference/random_inputs.hpp"
#include "reference/sampling.hpp"

namespace clconv::core {
namespace {

constexpr double kWholeProducts = 5e8;         // the most that automatic coverage checks whole
constexpr int64_t kWholeElements = 1LL << 22;  // and the largest tensor
constexpr int64_t kSampledProducts = 1LL << 24;
constexpr int64_t kFewestSamples = 64;
constexpr double kProductsPerThread = 1e6;
constexpr int64_t kElementCost = 50;  // in products, of finding an element's terms and of its epilogue

/// The mean length of the sums that have any terms.
int64_t typical_terms(const Geometry& geometry, const Tensor& result) {
  int64_t total = 0;
  int64_t reached = 0;
  for (const int64_t position : sample_positions(result, kFewestSamples, 0)) {
    const int64_t terms = geometry.terms(index_at(result, position));
    total += terms;
    reached += terms > 0 ? 1 : 0;
  }
  return total / std::max<int64_t>(reached, 1);
}

bool is_small(const Geometry& geometry, const Tensor& result, int64_t terms) {
  return product(result.elements(), terms) <= kWholeProducts &&
         std::ranges::all_of(kCallerRoles, [&](Role role) { return geometry.tensor(role).span() <= kWholeElements; });
}

void store(Values& values, int64_t span) {
  values.stored.resize(static_cast<size_t>(span));
  for (int64_t offset = 0; offset < span; ++offset) values.stored[offset] = values.pattern.at(offset);
}

ExpectedTensor expect(const Reference& reference, const Tensor& tensor, std::vector<int64_t> positions, int64_t terms) {
  std::vector<Expected> elements(positions.size());
  const double cores = std::max(std::thread::hardware_concurrency(), 1U);
  const double work = product(positions.size(), terms + kElementCost);
  const auto parts = static_cast<size_t>(std::clamp(work / kProductsPerThread, 1.0, cores));
  const auto compute = [&](size_t part) {
    for (size_t at = elements.size() * part / parts; at < elements.size() * (part + 1) / parts; ++at) {
      elements[at] = reference.element(tensor.role, index_at(tensor, positions[at]));
    }
  };
  std::vector<std::future<void>> others;
  for (size_t part = 1; part < parts; ++part) others.push_back(std::async(compute, part));
  compute(0);
  for (std::future<void>& other : others) other.get();
  return {tensor, std::move(positions), std::move(elements)};
}

}  // namespace

Data data_for(const Problem& problem, Data wanted) {
  return wanted == Data::same_sign && !has_f32_bound(problem) ? Data::rounded : wanted;
}

Expectation::Expectation(const Problem& problem, const CheckOptions& options) {
  const Geometry geometry(problem, options.shifts);
  const Tensor& result = geometry.tensor(result_role(problem));
  const int64_t terms = typical_terms(geometry, result);
  sampled_ = !options.edit && options.coverage != Coverage::whole &&
             (options.coverage == Coverage::sampled || !is_small(geometry, result, terms));

  inputs_ = random_inputs(problem, options, terms);
  if (!sampled_) {
    for (const Role role : kCallerRoles) store(inputs_[role], geometry.tensor(role).span());
  }
  if (options.edit) options.edit(inputs_);
  if (options.residual_in_place) inputs_[result.role] = inputs_[Role::residual];

  const Reference reference(problem, inputs_);
  const auto add = [&](const Tensor& tensor, int64_t length) {
    const int64_t affordable = std::max(kSampledProducts / (length + 1), kFewestSamples);
    const int64_t count = sampled_ ? std::min(options.samples, affordable) : tensor.elements();
    written_.push_back(expect(reference, tensor, sample_positions(tensor, count, options.seed), length));
  };
  add(result, terms);
  if (problem.bias && result.role == Role::w) add(geometry.tensor(Role::bias), geometry.bias_gradient_terms(0).count());
}

}  // namespace clconv::core
