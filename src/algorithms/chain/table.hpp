// The table that tells the kernel what a chain does.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "algorithms/chain/link.hpp"

namespace clconv::core::chain {

/// A link with the tensors of a call.
struct BoundLink {
  struct Address {
    size_t buffer = 0;  // among those that the launch lists
    int64_t byte = 0;
  };

  const Link* link = nullptr;
  std::array<Address, kRoleNames.size()> tensors{};
  float alpha = 1, beta = 0;
  size_t calls_before_constants = 0;  // of the chain: after so many, none writes its factor, bias, scales or slopes
};

std::vector<uint32_t> table_of(std::span<const BoundLink> links, const Room& room);

}  // namespace clconv::core::chain
