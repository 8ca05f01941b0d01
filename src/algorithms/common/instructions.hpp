// The instructions under cl_kernels/arch/ that kernels may choose, and their emulations.
#pragma once

#include <algorithm>
#include <limits>
#include <optional>
#include <string_view>

#include "codegen/kernel_builder.hpp"

namespace clconv::core {

/// A wave's D[m, n] += A[m, k] * B[k, n].
struct MatrixInstruction {
  Path path;
  AmdFamily amd_family;
  int wave_size;
  Type type;  // of the operands; f32 stands for tf32 on NVIDIA
  int m, n, k;
  double rate;                      // of its multiply-adds, relative to those of f16
  std::string_view wrapper;         // its file
  std::string_view name;            // what that file needs to tell it from its relatives
  std::string_view a_bits, b_bits;  // the OpenCL types in which a lane holds its part of A and of B
  int a_bytes, b_bytes;             // their sizes
  std::string_view lane_map;        // the file that says which elements those are
  int generation = 0;               // of NVIDIA's cards: 75 for Turing, and 80 for all since
};

/// An instruction as a kernel gets it.
struct MatrixUnit {
  const MatrixInstruction& instruction;
  bool emulated = false;
  bool a_is_unsigned = false, b_is_unsigned = false;  // for NVIDIA's instructions on bytes

  Path path() const { return emulated ? Path::emulation : instruction.path; }

  /// The least local memory that each work-item must set aside for the emulation.
  int mailbox_bytes() const { return emulated ? 2 * std::max(instruction.a_bytes, instruction.b_bytes) : 0; }
};

/// Enough for any instruction.
inline constexpr int kLargestMailboxBytes = 64;

bool has_matrix_instruction(const DeviceInfo& device, Path path, Type type);

/// The deepest instruction of `path` for `type`, of at most `most_k`. Refuses a device or a type that has none.
const MatrixInstruction& matrix_instruction(const DeviceInfo& device, Path path, Type type,
                                            int most_k = std::numeric_limits<int>::max());

/// NVIDIA's instruction; or its emulation, where the device has none but Path::emulation is on.
MatrixUnit nvidia_matrix_unit(const DeviceInfo& device, Type type, int most_k = std::numeric_limits<int>::max());

/// The multiply-adds a clock that a compute unit reaches through it.
double matrix_fmas(const MatrixInstruction& instruction, const DeviceInfo& device);

/// Sets the parameters of arch/mma.cl and arch/wave.cl, and notes the path.
void describe(const MatrixUnit& unit, KernelBuilder& kernel, Recipe& recipe);

/// The nominal products of a compute unit in a clock, whether or not their path is on. 0 where no instruction takes the
/// type.
double peak_matrix_fmas(const DeviceInfo& device, Type type);

/// Sets those of arch/wave.cl, for a kernel that emulates nothing.
void describe_wave(const DeviceInfo& device, KernelBuilder& kernel);

/// Of four i8, as a device does it best.
struct DotProduct {
  const char* file;
  std::optional<Path> path;
  double issue_slots;  // of an f32 multiply-add, for four terms
};

DotProduct dot_product_of(const DeviceInfo& device);

/// Whether a copy to local memory can go on while the work-item computes.
enum class AsyncCopy { none, native, emulated };

AsyncCopy async_copy(const DeviceInfo& device);

/// For a kernel on `unit`: where that is emulated, so are the copies that its card would make.
AsyncCopy async_copy(const MatrixUnit& unit, const DeviceInfo& device);

/// Whether `copy` can move vectors of so many bytes.
constexpr bool can_copy(AsyncCopy copy, int64_t bytes) { return copy != AsyncCopy::none && bytes >= 4; }

/// Sets the parameter of arch/async_copy.cl, and notes the path.
void describe(AsyncCopy copy, KernelBuilder& kernel, Recipe& recipe);

/// Whether the counters through which work-groups see each other are emulated, which only a CPU can do.
bool emulates_counters(const DeviceInfo& device);

/// Sets the parameter of arch/counters.cl, and notes `path` or the emulation.
void describe_counters(Path path, const DeviceInfo& device, KernelBuilder& kernel, Recipe& recipe);

}  // namespace clconv::core
