// An algorithm is a stateless way to compute some problems. To add one, write its files and list it in algorithm.cpp.
#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "device/device_info.hpp"
#include "problem/conv.hpp"
#include "recipe/recipe.hpp"

namespace clconv::core {

/// A kernel id is "<algorithm>/<config>", such as "igemm/mma-128x128x32-w64x64-s3".
struct Candidate {
  std::string config;
  double seconds = 0;  // by the cost model
};

/// Both functions throw Status::unsupported, with a sentence for the user, where they do not apply.
struct Algorithm {
  std::string_view name;

  /// The configurations worth trying, in any order. One that needs too much workspace is dropped later.
  std::vector<Candidate> (*candidates)(const Conv& conv, const DeviceInfo& device);

  /// Appends the launches of one configuration, which need not be among the candidates and may be any text. For a
  /// dynamic problem, a configuration that is accepted must be accepted, with the same programs, at every size.
  void (*build)(const Conv& conv, const DeviceInfo& device, std::string_view config, Recipe& recipe);
};

/// The last one takes every problem.
std::span<const Algorithm> algorithms();

/// All that a call needs, the bias gradient included. Throws Status::unsupported if the id is unknown or does not
/// apply, or if the recipe would pass the problem's workspace limit.
Recipe make_recipe(const Conv& conv, const DeviceInfo& device, std::string_view kernel_id);

/// The workspace that candidates should stay within: the caller's limit, and never more than the three tensors and
/// 64 MiB. For a dynamic problem the tensors do not count.
int64_t workspace_budget(const Conv& conv);

template <typename... Parts>
void require(bool condition, const Parts&... reason) {
  if (!condition) fail(Status::unsupported, reason...);
}

/// Runs `attempt`, and goes on if it refuses.
template <typename Attempt>
void unless_refused(const Attempt& attempt) {
  try {
    attempt();
  } catch (const Error& error) {
    if (error.status() != Status::unsupported) throw;
  }
}

/// Refuses with the path's obstacle.
void require_path(const DeviceInfo& device, Path path);

/// Reads a configuration from left to right.
class ConfigReader {
 public:
  explicit ConfigReader(std::string_view config) : config_(config), rest_(config) {}

  /// Consumes `pattern` if it comes next. Each '#' in it stands for a positive number, which goes to the next target.
  bool accept(std::string_view pattern, std::initializer_list<int*> targets = {});

  /// As accept, but refuses anything else.
  void expect(std::string_view pattern, std::initializer_list<int*> targets = {});
  void expect_end() const;
  std::string_view rest() const { return rest_; }

 private:
  std::string_view config_, rest_;
};

}  // namespace clconv::core
