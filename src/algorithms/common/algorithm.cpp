#include "algorithms/common/algorithm.hpp"

#include <algorithm>

namespace clconv::core {

void build_kernel(std::span<const Algorithm> algorithms, const Conv& conv, const DeviceInfo& device,
                  std::string_view kernel_id, Recipe& recipe) {
  const size_t slash = std::min(kernel_id.find('/'), kernel_id.size());
  const auto algorithm = std::ranges::find(algorithms, kernel_id.substr(0, slash), &Algorithm::name);
  require(algorithm != algorithms.end(), "there is no algorithm called '", kernel_id.substr(0, slash), "'");
  algorithm->build(conv, device, kernel_id.substr(std::min(slash + 1, kernel_id.size())), recipe);
}

}  // namespace clconv::core
