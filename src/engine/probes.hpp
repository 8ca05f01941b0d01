// Small products with known answers, which show whether a path works under a driver.
#pragma once

#include <chrono>
#include <functional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/opencl.hpp"
#include "problem/problem.hpp"
#include "recipe/recipe.hpp"

namespace clconv::core {

struct Probe {
  Path path;
  std::string_view words;   // on top of those that all probes share
  std::string_view kernel;  // an id or its beginning
};

/// A path with none needs no proof.
std::span<const Probe> standard_probes();

/// A probe with its kernel chosen. That of a chain is several calls, which together do the work of one.
struct ProbeCase {
  Problem problem;
  std::string kernel;
  Recipe recipe;
};

struct ProbeSet {
  DeviceInfo device;  // as the kernels were chosen for
  std::vector<ProbeCase> cases{};
  bool may_rank_again = false;  // where the driver cannot launch a case's kernel, as for a plan

  /// Adds the best kernel that `prefix` names and that uses all of `paths`. Throws Status::unsupported if none does.
  void add(std::string_view words, std::string_view prefix, const std::set<Path>& paths = {});
};

/// `chained` is the type of the chain that waits for the verdict. Its probe then compiles the program that it needs.
ProbeSet probe_set_for(Path path, const DeviceInfo& device, std::span<const Probe> probes, Type chained = Type::f16);

struct ProbeResult {
  std::string failure;  // a sentence, or empty
  bool lasting = true;  // another try with this driver would end the same way
};

/// Compiles and checks the cases in a context of their own, so that a faulty kernel cannot harm the caller's. If the
/// device has not answered after `patience`, that context is abandoned to it. `objection` is asked once all is
/// compiled, and any answer but "" is the failure, with nothing launched.
ProbeResult run_probes(cl_device_id device, const ProbeSet& set, std::chrono::milliseconds patience,
                       const std::function<std::string()>& objection = {});

}  // namespace clconv::core
