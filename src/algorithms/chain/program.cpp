#include "algorithms/chain/program.hpp"

#include <algorithm>

#include "algorithms/chain/piece.hpp"
#include "algorithms/common/conv_kernel.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core::chain {
namespace {

constexpr int kLargestGroup = 256, kSmallestGroup = 128;
constexpr int kStageBytesPerItem = 2 * kItemVectors * 16;
constexpr int kMostTerms = 2048;
constexpr int64_t kTermBytes = 16;
constexpr int kManyBuffers = 256, kFewBuffers = 32;
constexpr int64_t kEmulatedLocalBytes = 56 << 10;
constexpr int kEmulatedMailboxBytes = 32;

/// The sizes of Bench and Agenda, and a little for their padding.
int64_t local_bytes_of(const Room& room, const DeviceInfo& device) {
  constexpr int64_t kRowBytes = 16, kColumnBytes = 24, kOtherBytes = 256;
  const int64_t item_bytes = kRowBytes + (emulates_counters(device) ? kEmulatedMailboxBytes : 0);
  return int64_t{kStages} * room.stage_bytes + item_bytes * room.group_size + kColumnBytes * room.most_n +
         kTermBytes * room.most_terms + int64_t{2 * sizeof(Piece)} + int64_t{8} * room.most_buffers + kOtherBytes;
}

void describe_unit(const Kind& kind, const DeviceInfo& device, KernelBuilder& kernel, Recipe& recipe) {
  kernel.define("UNIT", kind.has_matrix_unit ? "chain/unit_mma.cl" : "chain/unit_fma.cl");
  if (!kind.has_matrix_unit) {
    kernel.define("WAVE_SIZE", kWaveSize);
    kernel.define("IS_EMULATED", false);
    return;
  }
  kernel.define("IS_TF32", kind.operand == Type::f32);
  if (kind.operand == Type::f32) kernel.define("TF32_TIES_TO_EVEN", device.architecture == "sm_90");
  describe(nvidia_matrix_unit(device, kind.operand), kernel, recipe);
}

/// How many the kernel takes that lists so many. Each costs the host time at every launch, even if it is null.
int buffer_parameters(int64_t buffers) { return buffers > kFewBuffers ? kManyBuffers : kFewBuffers; }

}  // namespace

Kind kind_of(const Conv& conv, const DeviceInfo& device) {
  if (!emulates_counters(device)) require_path(device, Path::nvidia_chain);
  const bool suits_matrix_unit = conv.operand_type() != Type::f32 || conv.math == Math::tf32;
  const bool has_one =
      emulates_counters(device) || has_matrix_instruction(device, Path::nvidia_mma, conv.operand_type());
  return {conv.operand_type(), conv.result().type, suits_matrix_unit && has_one};
}

Room room_on(const DeviceInfo& device) {
  const int64_t limit = device.is_cpu ? kEmulatedLocalBytes : device.most_local_bytes();
  const int buffers = device.is_cpu ? kFewBuffers : kManyBuffers;
  Room room;
  for (int items = kLargestGroup; items >= kSmallestGroup; items /= 2) {
    room = {items, kStageBytesPerItem * items, 2 * items, items / 2, buffers / 2, buffers};
    if (local_bytes_of(room, device) <= limit) break;
  }
  room.most_terms += static_cast<int>(std::max<int64_t>(limit - local_bytes_of(room, device), 0) / kTermBytes);
  room.most_terms = std::min(room.most_terms, kMostTerms) / kWaveSize * kWaveSize;
  return room;
}

AsyncCopy copy_of(const Kind& kind, const DeviceInfo& device) {
  return kind.has_matrix_unit ? async_copy(nvidia_matrix_unit(device, kind.operand), device) : async_copy(device);
}

Recipe recipe_of(const Kind& kind, const Extent& extent, const DeviceInfo& device) {
  const Room room = room_on(device);
  const Footprint footprint{room.group_size, device.item_registers, local_bytes_of(room, device)};
  const AsyncCopy copy = copy_of(kind, device);
  Recipe recipe;
  claim(footprint, device, recipe);
  recipe.reserve(kCounterBytes + extent.partial_bytes);

  KernelBuilder kernel("chain", "chain/chain.cl");
  kernel.define("OPERAND_TYPE", file_of(kind.operand));
  kernel.define("SUM_TYPE", file_of(Type::f32));
  kernel.define("HAS_NVIDIA_MATH", device.can_use(Path::nvidia_ptx));
  kernel.define("HAS_NVIDIA_PAIRS", false);       // only a prologue asks
  kernel.define("HAS_NVIDIA_BYTE_PAIRS", false);  // links take no bytes
  kernel.define("RESULT_TYPE", file_of(kind.result));
  kernel.define("HAS_RARE_ACTIVATIONS", extent.last_activation > Activation::tanh);
  describe_counters(Path::nvidia_chain, device, kernel, recipe);
  describe_unit(kind, device, kernel, recipe);
  describe(copy, kernel, recipe);
  kernel.define("COPIES_VECTORS_AHEAD", copy != AsyncCopy::none);
  kernel.define("COPIES_ELEMENTS_AHEAD", can_copy(copy, bytes_of(kind.operand)));
  kernel.define("ITEM_VECTORS", kItemVectors);
  kernel.define("TERMS_AT_ONCE", kTermsAtOnce);
  kernel.define("SPLIT_TILES", kMostSplitTiles);
  kernel.define("STAGES", kStages);
  kernel.define("STAGE_BYTES", room.stage_bytes);
  kernel.define("MOST_TERMS", room.most_terms);
  kernel.define("MOST_N", room.most_n);
  kernel.define("MOST_PIECES", room.most_pieces);
  kernel.define("HAS_MANY_BUFFERS", buffer_parameters(extent.buffers) == kManyBuffers);
  kernel.define("PIECE_BYTES", int64_t{sizeof(Piece)});
  kernel.size("PIECES", extent.pieces);
  kernel.size("TILES", extent.tiles);

  kernel.argument(BufferArgument{Role::workspace, Type::i32});
  kernel.argument(Ticket{});
  kernel.argument(ListedBuffers{1 + buffer_parameters(extent.buffers)});
  // An emulation launches more groups than can be resident, which must do no harm.
  const int64_t groups = int64_t{device.compute_units} * (emulates_counters(device) ? 2 : 1);
  kernel.launch(recipe, std::min(groups, extent.tiles), room.group_size);
  return recipe;
}

}  // namespace clconv::core::chain
