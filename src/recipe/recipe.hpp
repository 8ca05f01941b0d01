// A recipe is the work of one call as data: programs to compile, and launches to make in order. Algorithms write
// recipes without calling OpenCL, and the runtime follows them without knowing of convolution.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "base/element.hpp"
#include "device/device_info.hpp"
#include "recipe/estimate.hpp"

namespace clconv::core {

struct Program {
  std::string name;                // of its file in a dump
  std::string text{};              // which compiles by itself
  std::string options{};           // for the compiler, besides the language version
  bool retarget_to_sm90a = false;  // its PTX holds "//sm90a " comments that must become instructions

  bool operator==(const Program&) const = default;
};

/// Two kernel parameters: a global pointer, and a `long` offset in elements of `type`.
struct BufferArgument {
  Role role;
  Type type;
  int64_t byte_offset = 0;  // from the start of the workspace or of the caller's tensor

  bool operator==(const BufferArgument&) const = default;
};

/// A null pointer and a zero, for a buffer that a preparing launch, or a kernel from an old dump, does not use.
struct AbsentBuffer {
  bool operator==(const AbsentBuffer&) const = default;
};

/// A `float` that the caller gives to each enqueue.
enum class Blend { alpha, beta };

/// A struct of `long` members, by value.
struct SizesArgument {
  std::vector<std::string> names;
  std::vector<int64_t> values;

  bool operator==(const SizesArgument&) const = default;
};

/// A `ulong` that no earlier launch has had, and that memory holds by no likely accident.
struct Ticket {
  bool operator==(const Ticket&) const = default;
};

/// So many global pointers, which each enqueue lists. Those that it leaves out are null.
struct ListedBuffers {
  int count = 0;

  bool operator==(const ListedBuffers&) const = default;
};

using Argument = std::variant<BufferArgument, AbsentBuffer, Blend, SizesArgument, Ticket, ListedBuffers>;

/// An f32 matrix in one of a call's buffers.
struct GemmMatrix {
  Role role = Role::workspace;
  int64_t offset = 0, pitch = 1;  // in elements
  bool row_major = true;

  bool operator==(const GemmMatrix&) const = default;
};

/// c (m x n) = a (m x k) * b (k x n), by CLBlast.
struct Gemm {
  static constexpr int64_t kScratchSlack = 4096;  // bytes of the scratch that may be lost to aligning it

  int64_t m = 1, n = 1, k = 1;
  GemmMatrix a{}, b{}, c{};
  bool blends = false;                            // by the caller's alpha and beta
  bool accumulates = false;                       // onto an earlier product, which has applied beta
  int64_t scratch_offset = 0, scratch_bytes = 0;  // in the workspace

  bool operator==(const Gemm&) const = default;
};

struct Launch {
  size_t program = 0;  // in Recipe::programs
  std::string kernel;
  int64_t groups = 0;  // launches are one-dimensional; one with no groups is skipped, but its program is compiled
  int group_size = 1;
  std::vector<Argument> arguments;
  std::optional<Gemm> gemm{};    // in place of a kernel of the recipe's programs
  SizesArgument unread_sizes{};  // which are not passed, but which a kernel from an earlier release's dump may take
  bool prepares = false;  // it runs once, and makes Role::prepared_w of w. That is then the w of the other launches
  std::optional<Estimate> estimate{};  // unless the cost model has none for this launch alone
  int64_t part_groups = 0;             // unless 0, it is enqueued in parts of so many groups; see parts.hpp

  bool operator==(const Launch&) const = default;
};

/// A copy of x, w or y in the workspace, which the first launch of a call makes and the others only read.
struct OperandCopy {
  Role role;
  std::vector<int64_t> form;  // equal for copies that turn the same memory into the same bytes
  int64_t workspace_offset, bytes;
  Launch alone;  // the first launch without its other copy

  bool holds(const BufferArgument& buffer) const {
    return buffer.role == Role::workspace && buffer.byte_offset >= workspace_offset &&
           buffer.byte_offset < workspace_offset + bytes;
  }
};

inline constexpr int64_t kWorkspaceAlignment = 128;

struct Recipe {
  std::vector<Program> programs;
  std::vector<Launch> launches;
  int64_t workspace_bytes = 0;
  std::set<Path> paths;        // that the engine must prove first
  int64_t prepared_bytes = 0;  // that its preparing launches write; with none, a constant filter is simply copied

  std::vector<OperandCopy> copies{};  // all that the first launch writes, or none

  /// Of the launches that have an estimate.
  double modelled_seconds() const;

  /// Sets aside more workspace, and returns its offset.
  int64_t reserve(int64_t bytes);

  /// Makes the last launch one that prepares. It keeps no other buffers than the filter's two.
  void prepare_with_last_launch(int64_t bytes);

  /// Returns the program's index, adding it unless an equal one is there.
  size_t add(Program program);
};

}  // namespace clconv::core
