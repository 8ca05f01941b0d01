#include "select/roofline.hpp"

#include <algorithm>

#include "algorithms/common/instructions.hpp"
#include "base/arithmetic.hpp"
#include "problem/conv.hpp"
#include "problem/shapes.hpp"

namespace clconv::core {
namespace {

double fmas_per_clock(const Conv& conv, const DeviceInfo& device) {
  const Type type = is_byte(conv.operand_type()) ? Type::i8 : conv.operand_type();
  const bool is_ruled_out = device.vendor == Vendor::nvidia && type == Type::f32 && conv.math != Math::tf32;
  const double in_triples = conv.math == Math::bf16x3 ? peak_matrix_fmas(device, Type::bf16) / 3 : 0;
  return device.compute_units *
         std::max({device.unit_fmas, in_triples, is_ruled_out ? 0 : peak_matrix_fmas(device, type)});
}

}  // namespace

Roofline roofline_of(const Problem& problem, const DeviceInfo& device) {
  const Conv conv = lower(problem);
  Roofline roofline{2 * product(conv.n, conv.k, conv.group_c())};
  for (const Axis& axis : conv.axes) roofline.flops *= ratio(product(axis.out, axis.filter), axis.upsample);
  for (size_t role = 0; role < kRoleNames.size(); ++role) {
    const std::optional<TensorShape> shape = shape_of(problem, static_cast<Role>(role));
    if (shape) roofline.bytes += product(shape->elements, bytes_of(shape->type));
  }
  roofline.seconds = std::max(roofline.flops / (2 * fmas_per_clock(conv, device) * device.clock_hz),
                              roofline.bytes / device.memory_bytes_per_second);
  return roofline;
}

}  // namespace clconv::core
