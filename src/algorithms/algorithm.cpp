#include "algorithms/algorithm.hpp"

#include <algorithm>
#include <charconv>

namespace clconv::core {

void require_path(const DeviceInfo& device, Path path) {
  require(device.can_use(path), "needs ", name_of(path), ", but ", device.state(path).obstacle);
}

}  // namespace clconv::core
