#include "algorithms/common/cost_model.hpp"
#include "algorithms/common/refusal.hpp"
#include "algorithms/igemm/unit.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core::igemm {
namespace {

constexpr int kWarp = 32;
constexpr int kFragmentBytes = 32;  // of one line

void require_support(const Conv& conv, const DeviceInfo& device) {
  require_path(device, Path::nvidia_mma);
  require(conv.operand_type() != Type::f32 || conv.math == Math::tf32, "takes f32 only with math=tf32");
}

std::vector<Tiling> tilings(const Conv& conv, const DeviceInfo& device) {
  require_support(conv, device);
  const int shallow = 2 * kFragmentBytes / bytes_of(conv.operand_type()), deep = 2 * shallow;
  return {{128, 128, shallow, 64, 64, 4}, {128, 128, deep, 64, 64, 3},   {128, 128, shallow, 64, 32, 4},
          {128, 128, shallow, 64, 32, 2}, {256, 128, deep, 64, 64, 3},   {128, 256, deep, 64, 64, 3},
          {96, 128, deep, 48, 64, 3},     {192, 128, deep, 48, 64, 4},   {128, 160, shallow, 64, 80, 4},
          {256, 64, shallow, 64, 64, 4},  {192, 64, deep, 48, 64, 3},    {128, 64, shallow, 64, 32, 4},
          {64, 128, shallow, 32, 64, 4},  {128, 64, deep, 64, 32, 3},    {64, 64, shallow, 32, 32, 4},
          {64, 64, deep, 32, 32, 4},      {256, 32, shallow, 64, 32, 3}, {128, 32, shallow, 32, 32, 4},
          {96, 64, deep, 48, 16, 4},      {32, 32, deep, 16, 16, 4},     {128, 16, shallow, 32, 16, 3}};
}

Mapping map(const Conv& conv, const DeviceInfo& device, const Tiling& tiling) {
  require_support(conv, device);
  const Type type = conv.operand_type();
  const int line_bytes = tiling.terms * bytes_of(type), part_lines = tiling.part_rows + tiling.part_columns;
  require(tiling.part_rows % 16 == 0 && tiling.part_columns % 16 == 0 && line_bytes % kFragmentBytes == 0,
          "mma needs parts that are multiples of 16, and terms that are a multiple of ", kFragmentBytes, " bytes");

  const double byte_rate = 2 * mma_sync_fmas(device);
  const double fragments = ratio(line_bytes, kFragmentBytes);
  const double loads = part_lines / 16.0 * (type == Type::f32 ? 7 : 1);
  return {.group_size = tiling.parts() * kWarp,
          .staged = type,
          .order = type == Type::i8 ? TileOrder::terms : TileOrder::as_read,  // ldmatrix cannot transpose bytes
          .lines_padding = 8,
          .terms_padding = 16 / bytes_of(type),
          .copies_async = true,
          .row_period = tiling.rows / tiling.part_rows * 16,
          .truncates = !is_integer(type),
          .paths = {Path::nvidia_mma},
          .fragment_registers = part_lines / 2,
          .pipe_clocks = product(tiling.rows, tiling.columns, line_bytes) / byte_rate,
          .item_instructions = fragments * (product(tiling.part_rows, tiling.part_columns) / 64 + loads),
          .fragment_bytes = product(part_lines, line_bytes, tiling.parts())};
}

std::string_view shape_and_types(Type type) {
  switch (type) {
    case Type::f16: return "m16n8k16.row.col.f32.f16.f16.f32";
    case Type::bf16: return "m16n8k16.row.col.f32.bf16.bf16.f32";
    case Type::i8: return "m16n8k32.row.col.s32.s8.s8.s32";
    default: return "m16n8k8.row.col.f32.tf32.tf32.f32";
  }
}

void include(const Conv& conv, const DeviceInfo& device, const Tiling& /*tiling*/, KernelBuilder& kernel) {
  const Type type = conv.operand_type();
  kernel.define("MMA_INSTRUCTION", concat("\"mma.sync.aligned.", shape_and_types(type), '"'));
  kernel.define("SUM_CONSTRAINT", is_integer(type) ? "\"+r\"" : "\"+f\"");
  kernel.define("TF32_CONVERSION", device.architecture == "sm_90" ? "\"cvt.rn.tf32.f32\"" : "\"cvt.rna.tf32.f32\"");
  kernel.include("matrix/nvidia_mma_ptx.cl");
  kernel.include("matrix/nvidia_mma.cl");
}

}  // namespace

const Unit kNvidiaMmaUnit = {"mma", tilings, map, include};

}  // namespace clconv::core::igemm
