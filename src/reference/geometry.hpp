// Which products make up an element's sum. It reads the user's Problem and never the lowered form, so that the
// reference checks the lowering along with the kernels.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "problem/shapes.hpp"
#include "problem/tensor.hpp"

namespace clconv::core {

/// The roles of the tensors that a caller passes.
inline constexpr std::array kCallerRoles = {Role::x,         Role::w,      Role::y,        Role::bias,
                                            Role::scales,    Role::slopes, Role::residual, Role::in_scales,
                                            Role::in_shifts, Role::x_zero, Role::w_zero,   Role::y_zero};
static_assert(kCallerRoles.size() == kCallerRoleCount);

/// Nothing if the problem has no such tensor. A value per channel lies along kChannel.
std::optional<Tensor> tensor_of(const Problem& problem, Role role);

/// The two tensors that the pass multiplies.
std::array<Role, 2> operand_roles(const Problem& problem);

/// Where an element is, in the order of Tensor::dims.
using Index = std::array<int64_t, kDims>;

/// Element `position` of the tensor, counting along the last dimension first.
Index index_at(const Tensor& tensor, int64_t position);
int64_t offset_of(const Tensor& tensor, const Index& index);

/// Such as "y[1,0,7,7]", with the axes that the user sees.
std::string element_name(const Problem& problem, Role role, const Index& index);

/// An offset in each of the two operands, and then the position in x, which tells the prologue its image and channel.
using Offsets = std::array<int64_t, 3>;

/// Evenly spaced products: a nest of four loops through both operands.
struct Nest {
  struct Loop {
    int64_t count = 1;
    Offsets step{};
  };

  Offsets first{};
  std::array<Loop, 4> loops;

  int64_t count() const { return loops[0].count * loops[1].count * loops[2].count * loops[3].count; }
};

class Geometry {
 public:
  using Visitor = std::function<void(const Nest&)>;

  /// The problem must be valid. No `shifts` mean the default ones.
  Geometry(const Problem& problem, std::vector<int32_t> shifts);

  const Tensor& tensor(Role role) const { return tensors_.at(static_cast<size_t>(role)); }

  /// The channel that an element of the result has before any pixel shuffle.
  int64_t channel_of(const Index& index) const;

  /// Visits the products of one element of the result, whose operands are those of operand_roles.
  void visit_products(const Index& index, const Visitor& visit) const;

  /// The elements of dy that one channel's bias gradient sums, as a first operand.
  Nest bias_gradient_terms(int64_t channel) const;

  /// The length of the sum of one element of the result.
  int64_t terms(const Index& index) const;

 private:
  using Pixel = std::array<int64_t, 2>;

  /// An index into each of x, w and y. That into y counts before the pixel shuffle.
  using Meeting = std::array<Index, 3>;

  Index shuffled(Index index) const;
  Index unshuffled(Index index) const;
  Offsets offsets(const Meeting& meeting) const;
  Nest::Loop channel_loop(Meeting& meeting) const;
  void visit_from_axis(size_t axis, Meeting meeting, Nest nest, const Visitor& visit) const;
  std::optional<Pixel> shift_source(int64_t channel, const Pixel& output) const;
  void visit_shift_products(const Index& index, const Visitor& visit) const;

  Problem problem_;
  std::vector<Axis> axes_;
  std::vector<int32_t> shifts_;
  std::array<Tensor, kCallerRoles.size()> tensors_;
  Tensor x_positions_;  // x with the strides that index_at counts by
  size_t result_;
  std::array<size_t, 2> operands_{};
};

}  // namespace clconv::core
