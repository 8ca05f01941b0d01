#include "algorithms/common/refusal.hpp"
#include "algorithms/igemm/unit.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core::igemm {
namespace {

constexpr int kRunTerms = 16;

struct DotProduct {
  const char* file;
  std::vector<Path> paths;
  double issue_slots;  // of an f32 multiply-add, for four terms
};

DotProduct choose(const Conv& conv, const DeviceInfo& device) {
  require(conv.operand_type() == Type::i8, "dot takes only i8");
  if (device.can_use(Path::nvidia_ptx)) return {"matrix/dot_nvidia.cl", {Path::nvidia_ptx}, device.unit_fmas / 64};
  // Intel's compiler finds its own instruction in the plain arithmetic.
  if (!device.can_use(Path::amd_dot))
    return {"matrix/dot_portable.cl", {}, device.vendor == Vendor::intel ? 2.0 : 10.0};
  const bool has_signs = device.amd_family == AmdFamily::rdna3 || device.amd_family == AmdFamily::rdna4;
  return {has_signs ? "matrix/dot_amd_rdna3.cl" : "matrix/dot_amd.cl", {Path::amd_dot}, has_signs ? 2.0 : 1.0};
}

std::vector<Tiling> tilings(const Conv& conv, const DeviceInfo& device) {
  choose(conv, device);
  if (device.is_cpu) return {{32, 16, 32, 4, 2}};  // larger parts take many seconds to compile there
  return {{128, 128, 32, 8, 8}, {128, 128, 64, 8, 8}, {128, 64, 32, 8, 4}, {64, 64, 64, 4, 4},
          {128, 32, 32, 8, 4},  {32, 32, 64, 4, 4},   {128, 8, 32, 4, 4}};
}

Mapping map(const Conv& conv, const DeviceInfo& device, const Tiling& tiling) {
  const DotProduct dot = choose(conv, device);
  require(tiling.terms % kRunTerms == 0, "dot needs terms that are a multiple of ", kRunTerms);
  const int part_lines = tiling.part_rows + tiling.part_columns;
  const double item_dots = product(tiling.part_rows, tiling.part_columns, tiling.terms) / 4;
  return {.group_size = tiling.parts(),
          .staged = Type::i8,
          .order = TileOrder::terms,
          .terms_padding = kRunTerms,
          .row_period = tiling.rows / tiling.part_rows,
          .paths = dot.paths,
          .fragment_registers = 4 * (tiling.part_columns + 2),
          .pipe_clocks = item_dots * dot.issue_slots * tiling.parts() * device.vector_floats / device.unit_fmas,
          .item_instructions = item_dots + product(part_lines, tiling.terms) / kRunTerms,
          .fragment_bytes = product(part_lines, tiling.terms, tiling.parts()) / 2};
}

void include(const Conv& conv, const DeviceInfo& device, const Tiling& /*tiling*/, KernelBuilder& kernel) {
  kernel.include(choose(conv, device).file);
  kernel.include("matrix/dot.cl");
}

}  // namespace

const Unit kDotUnit = {"dot", tilings, map, include};

}  // namespace clconv::core::igemm
