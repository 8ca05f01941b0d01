#include "algorithms/common/conv_kernel.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <limits>
#include <numeric>
#include <utility>

#include "algorithms/common/correlation.hpp"
#include "algorithms/common/quantised.hpp"
#include "base/arithmetic.hpp"
#include "base/text.hpp"
#include "device/architectures.hpp"
#include "problem/fields.hpp"

namespace clconv::core {
namespace {

/// The farthest that an offset into the source strays while it points into the padding.
double farthest_offset(const Conv& conv) {
  const Tensor& source = conv.pass == Pass::bwd_data ? conv.y : conv.x;
  const int64_t shuffle = conv.pass == Pass::bwd_data ? conv.pixel_shuffle : 1;
  double offset = product(source.span());
  for (int index = 0; index < 3; ++index) {
    const CorrelationAxis axis = sliding_axis(conv, index);
    const int64_t halo = axis.margin + std::abs(axis.reach()) + conv.axes[index].window - 1;
    offset += product(halo, source.dims[kDepth + index].stride, shuffle);
  }
  return offset;
}

}  // namespace

Value4 digits_of(const Tensor& tensor, int last_dim, Value (*read)(const Dim&)) {
  const auto& dims = tensor.dims;
  return {read(dims[kWidth]), read(dims[kHeight]), read(dims[kDepth]), read(dims[last_dim])};
}

Value4 digits_of(const AxisValues& values, int64_t last) {
  return {Value{values[2]}, Value{values[1]}, Value{values[0]}, Value{last}};
}

int vector_along(const Tensor& tensor, int dim, int64_t count) {
  constexpr int kWidestAccessBytes = 16;
  const Dim& along = tensor.dims[dim];
  if (along.stride != 1 || along.stride_varies) return 1;
  int64_t vector = std::min<int64_t>(tensor.align, kWidestAccessBytes) / bytes_of(tensor.type);
  vector = std::gcd(std::max<int64_t>(vector, 1), std::gcd(count, along.size));
  for (int other = 0; other < kDims; ++other) {
    const Dim& across = tensor.dims[other];
    if (other != dim && (across.size > 1 || across.size_varies)) vector = std::gcd(vector, across.stride);
  }
  return static_cast<int>(vector);
}

std::string file_of(Type type) { return concat("common/types/", name_of(type), ".cl"); }

std::string vectors_file_of(Type type) { return concat("common/vectors/", name_of(type), ".cl"); }

std::string call_of(const Nonlinearity& act) {
  const auto exactly = [](float value) {
    return value == 0 ? "0" : concat("as_float(", std::bit_cast<uint32_t>(value), "u)");
  };
  std::string parameters = act.kind == Activation::prelu ? "s" : exactly(act.params[0]);
  if (parameter_count(act.kind) == 2) parameters += ", " + exactly(act.params[1]);
  return concat("act_", name_of(act.kind), "(v, ", parameters, ')');
}

KernelBuilder start_kernel(std::string name, std::string path, const Conv& conv, const DeviceInfo& device,
                           std::optional<Type> sums) {
  KernelBuilder kernel(std::move(name), std::move(path));
  kernel.keep_limits_of(device);
  if (conv.dynamic) kernel.expect_any_size();
  for (const Tensor* tensor : {&conv.x, &conv.w, &conv.y, &conv.residual}) {
    kernel.cover(product(std::max(tensor->span(), tensor->elements())));
  }
  const bool covers_any_size = conv.dynamic && !device.miscompares_longs;
  kernel.cover(covers_any_size ? std::numeric_limits<double>::infinity() : farthest_offset(conv));
  kernel.define("OPERAND_TYPE", file_of(carried_type(conv)));
  kernel.define("SUM_TYPE", file_of(sums.value_or(sum_type(conv.operand_type()))));
  kernel.define("HAS_NVIDIA_MATH", device.can_use(Path::nvidia_ptx));
  const bool rounds_pairs = device.can_use(Path::nvidia_ptx) && compute_capability(device.architecture) >= 80;
  kernel.define("HAS_NVIDIA_PAIRS", rounds_pairs && bytes_of(conv.operand_type()) == 2);
  kernel.define("HAS_NVIDIA_BYTE_PAIRS", rounds_pairs && is_byte(conv.result().type));

  // Footprints count registers for 16 lanes. Given the choice, Intel's compiler takes 32 even if half of them spill.
  if (device.vendor == Vendor::intel && device.wave_size == 16) kernel.attribute("intel_reqd_sub_group_size(16)");
  return kernel;
}

void add_buffer(const Tensor& tensor, KernelBuilder& kernel) {
  kernel.cover(product(tensor.span()));
  kernel.argument(BufferArgument{tensor.role, tensor.type, tensor.byte_offset});
}

void describe_staged(Type operand, Type staged, KernelBuilder& kernel) {
  kernel.define("STAGED_TYPE", file_of(staged));
  kernel.define("STAGES_SUMS", staged != operand);
}

}  // namespace clconv::core
