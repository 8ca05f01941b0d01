// The copies of a problem's two operands, with their channels last, and the one launch that makes them.
#pragma once

#include <optional>

#include "problem/conv.hpp"
#include "recipe/recipe.hpp"

namespace clconv::core::repack {

inline constexpr int kPlaces = 3;  // of a triple; see repack/triple.cl

/// How a copy holds triples of bf16 for the elements of an f32 tensor.
struct Tripling {
  int low_place = 0;
  int64_t groups = 0;  // of the channels, each of which has its places side by side; or 0 where images are tripled
};

/// One operand's copy. If it needs none, `to` is `from`, and there are no tiles.
struct Copy {
  int contiguous = kChannel;
  bool needed = false;
  std::optional<Tripling> tripling{};
  int group_size = 1;
  Tensor from{}, to{};

  bool is_prepared() const { return to.role == Role::prepared_w; }

  /// For the launch that leaves this copy to the other. It keeps the program the same.
  Copy skipped() const;

  int64_t channels() const { return from.dims[contiguous].size; }
  int64_t pixels() const { return from.elements() / channels(); }

  /// The channels, filled up to whole vectors of the copy.
  int64_t padded_channels() const;
  int64_t pitch() const { return padded_channels() * (tripling && tripling->groups > 0 ? kPlaces : 1); }
  int64_t bytes() const;
};

/// Redirects `tensor` to its copy if that is `needed`. It lies in the workspace, unless the tensor `is_constant`.
Copy plan_copy(Tensor& tensor, Copy wanted, bool is_constant, const DeviceInfo& device, Recipe& recipe);

/// Of a call, which does not make a prepared filter.
double copy_seconds(const Conv& conv, const DeviceInfo& device, const Copy& source, const Copy& factor);

void append_copies(const Conv& conv, const DeviceInfo& device, const Copy& source, Copy factor, Recipe& recipe);

}  // namespace clconv::core::repack
