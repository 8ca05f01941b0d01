#include "algorithms/common/long_sum.hpp"

#include <algorithm>

namespace clconv::core {
namespace {

constexpr int64_t kF32Terms = 1024;
constexpr int64_t kBlockParts = kPlainParts / 2;  // which leaves the other half to a part

}  // namespace

int64_t accurate_terms(const Conv& conv, bool truncates) {
  if (conv.has_f32_bound) return kF32Terms;
  const bool widens = conv.result().type == Type::f32 && conv.operand_type() != Type::f32;
  return truncates && widens ? 4096 : 32768;
}

Obstacle inaccuracy(int64_t terms, int64_t most_terms) {
  if (terms <= most_terms) return {};
  return concat("would sum ", terms, " terms in a row, and the error bound allows ", most_terms);
}

int64_t block_turns(int64_t most_terms, int64_t turn_terms, int64_t turns, bool may_grow) {
  const int64_t most = std::max<int64_t>(most_terms / std::max<int64_t>(turn_terms, 1), 1);
  return may_grow || turns > most ? most : 0;
}

int64_t block_parts(const Conv& conv, int64_t part_terms, int64_t parts) {
  const bool may_grow = conv.dynamic && conv.pass == Pass::bwd_weights;
  return conv.has_f32_bound && (may_grow || part_terms + parts > kF32Terms + kPlainParts) ? kBlockParts : 0;
}

Obstacle part_inaccuracy(int64_t part_terms, int64_t most_terms) {
  return inaccuracy(part_terms, most_terms + kPlainParts - kBlockParts);
}

}  // namespace clconv::core
