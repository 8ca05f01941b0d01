// A patch is a block of x or y in local memory, as cl_kernels/tiled/stage.cl puts it there.
#pragma once

#include <optional>
#include <string_view>

#include "algorithms/common/conv_kernel.hpp"
#include "algorithms/common/matrix_cores.hpp"

namespace clconv::core::tiled {

struct Patch {
  Type type = Type::f32;  // in local memory
  int64_t channels = 1, images = 1, rows = 1, width = 1;
  int64_t read_unit = 1;  // neighbouring elements of a row that are copied at once
  int64_t skew = 0;       // columns before the first that is needed, which align the reads
  int64_t piles = 1;      // a row is dealt into this many
  int64_t fold = 0;       // for a one-dimensional tensor, how far apart the pieces are that stand in for rows
  int64_t merged = 1;     // channels of a pixel that count as columns, and are read as one row
  int64_t column_pitch = 1, row_pitch = 0, plane_pitch = 0;
  bool is_held = false;  // it waits in registers while the tile before it is multiplied
  int64_t bundle = 1;    // images of one staged element, if it is held. `images` and the pitches count those elements
  bool repeats = false;  // the tensor's elements in its padding
  std::optional<double> change_instructions{};  // for each element, if it goes through a prologue

  /// Notes that it is of the layer's input. This comes before its vectors are chosen.
  void read_input(const Conv& conv);

  /// Rounded up to 16 bytes.
  int64_t elements() const;

  /// Widens it to the longest whole vectors that the tensor allows. Its first column is `first_column` plus a multiple
  /// of `step`.
  void read_vectors(const Conv& conv, const Tensor& tensor, int64_t first_column, int64_t step);

  /// Sets the pitches so that a pixel's channels lie side by side, `pitch` from the next pixel's. If they lie so in the
  /// tensor too, it reads them as vectors. Its first column is `first_column` plus a multiple of 8.
  void interleave(const Conv& conv, const Tensor& tensor, int64_t pitch, int64_t first_column);
};

/// What a work-group spends on staging a patch once.
struct StagingCost {
  double instructions = 0;  // of all its work-items
  double bytes = 0;         // from the cache
  double round_trips = 0;   // to the cache, for which it waits
};

StagingCost staging_cost(const Patch& patch, const Tensor& whole, int64_t group_size, const DeviceInfo& device);

/// The registers of a work-item in which a patch waits, with those of its addresses.
int64_t held_registers(const Patch& patch, const Tensor& whole, int64_t group_size);

/// Describes how one kernel copies its operands to local memory.
class Stager {
 public:
  /// Sets the parameters of common/staged.cl and arch/tile_copies.cl.
  Stager(Type operand, Type staged, AsyncCopy copy, const DeviceInfo& device, KernelBuilder& kernel, Recipe& recipe);
  Stager(const MatrixCores& cores, KernelBuilder& kernel, Recipe& recipe);

  /// Sets those of an instance of tiled/copy.cl.
  void copy(std::string_view instance, int64_t read_unit) const;

  /// Sets those of an instance of tiled/stage.cl, and adds the tensor as an argument.
  void patch(std::string_view instance, const Patch& patch, const Tensor& whole, int64_t group_size) const;

 private:
  Type staged_;
  AsyncCopy copy_;
  const DeviceInfo& device_;
  KernelBuilder& kernel_;
};

/// Whether there are several, side by side at every size.
bool channels_are_fastest(const Tensor& tensor);

/// The longest vectors along `dim`, of at most 16 bytes, that are whole and aligned at every multiple of `step`.
int vector_along(const Conv& conv, const Tensor& tensor, int dim, int64_t step);

/// The least divisor of `number` from `least` up, or the number itself.
int64_t divisor_from(int64_t least, int64_t number);

/// The least pitch that holds `elements` in an odd number of 16-byte vectors, so that neighbours meet in no bank.
int64_t odd_vector_pitch(int64_t elements, Type type);

}  // namespace clconv::core::tiled
