#include "engine/signature.hpp"

#include <algorithm>
#include <bitset>
#include <cstring>
#include <utility>

#include "base/error.hpp"
#include "problem/shapes.hpp"

namespace clconv::core {
namespace {

Region region_of(int64_t bytes) {
  Region region;
  region.runs[0] = {1, bytes - 1};
  return region;
}

Region region_of(const TensorShape& shape) {
  Region region = region_of(bytes_of(shape.type));
  for (size_t axis = 0; axis < shape.sizes.size(); ++axis) {
    if (shape.sizes[axis] <= 1) continue;
    region.runs.at(axis + 1) = {shape.strides[axis] * bytes_of(shape.type), shape.sizes[axis] - 1};
  }
  return region;
}

}  // namespace

size_t role_number(const clconv_tensor& tensor) {
  std::underlying_type_t<clconv_role> number{};
  std::memcpy(&number, &tensor.role, sizeof number);
  return static_cast<size_t>(number);
}

Signature::Signature(int64_t workspace_bytes, cl_context context, const DeviceInfo& device)
    : context_(context), uses_host_memory_(device.real().is_cpu) {
  need(Role::workspace) = plain_bytes(workspace_bytes, true);
}

Signature::Signature(const Problem& problem, int64_t workspace_bytes, cl_context context, const DeviceInfo& device)
    : Signature(workspace_bytes, context, device) {
  result_ = result_role(problem);
  blends_ = result_type(problem) != Type::i32;
  for (size_t role = 0; role < kCallerRoleCount; ++role) {
    const std::optional<TensorShape> shape = shape_of(problem, static_cast<Role>(role));
    if (!shape) continue;
    const int64_t element = bytes_of(shape->type);
    const Region region = shape->bytes > 0 ? region_of(*shape) : Region{};
    needs_[role] = {true, shape->written, element, shape->bytes, std::max(problem.align, element), region};
  }
}

Signature::Need Signature::plain_bytes(int64_t bytes, bool written) {
  return {true, written, 1, bytes, kWorkspaceAlignment, region_of(bytes)};
}

Signature Signature::preparing(int64_t bytes) const {
  Signature other = *this;
  other.needs_ = {};
  other.need(Role::w) = need(Role::w);
  other.need(Role::w).region = region_of(need(Role::w).bytes);  // a copy takes a view's gaps along
  other.need(Role::prepared_w) = plain_bytes(bytes, true);
  return other;
}

Signature Signature::prepared(int64_t bytes) const {
  Signature other = *this;
  other.need(Role::w) = {};
  other.need(Role::prepared_w) = plain_bytes(bytes, false);
  return other;
}

bool Signature::needs_tensors() const {
  return std::any_of(needs_.begin(), needs_.begin() + kCallerRoleCount, [](const Need& one) { return one.bytes > 0; });
}

void Signature::check_blend(float alpha, float beta) const {
  if (blends_ || (alpha == 1 && beta == 0)) return;
  refuse_argument("alpha=", alpha, " and beta=", beta,
                  " cannot apply to an i32 result, which is exact: leave them at 1 and 0, or set out_type=f32");
}

BoundCall Signature::bind(const CallArguments& call) const {
  check_blend(call.alpha, call.beta);
  check_roles(call.tensors);

  BoundCall bound{{.alpha = call.alpha, .beta = call.beta}};
  const auto place = [&](Role role, cl_mem buffer, size_t offset) {
    if (need(role).bytes == 0) return;
    bound.extents[static_cast<size_t>(role)] = locate(role, buffer, offset);
    bound.bindings[role] = {buffer, static_cast<int64_t>(offset) * need(role).unit_bytes};
  };
  for (const clconv_tensor& tensor : call.tensors) place(static_cast<Role>(tensor.role), tensor.buffer, tensor.offset);
  place(Role::workspace, call.workspace, call.workspace_offset);
  place(Role::prepared_w, call.prepared_w.buffer, call.prepared_w.offset);
  check_overlaps(bound.extents);
  if (reads_prepared_w()) {  // to the kernels and the chains, that is simply the filter
    std::swap(bound.bindings[Role::w], bound.bindings[Role::prepared_w]);
    std::swap(bound.extents[static_cast<size_t>(Role::w)], bound.extents[static_cast<size_t>(Role::prepared_w)]);
  }
  return bound;
}

void Signature::check_roles(std::span<const clconv_tensor> tensors) const {
  std::bitset<kCallerRoleCount> given;
  for (const clconv_tensor& tensor : tensors) {
    const size_t role = role_number(tensor);
    if (role >= kCallerRoleCount) refuse_argument("a tensor has the role ", role, ", which is not a clconv_role");
    if (static_cast<Role>(role) == Role::w && reads_prepared_w()) {
      refuse_argument("the tensor w is given, but the filter is prepared: omit it, or prepare the new one");
    }
    if (!needs_[role].used) {
      refuse_argument("the tensor ", kRoleNames[role],
                      " is given, but the problem has none: add it to the problem, or omit it");
    }
    if (given[role]) refuse_argument("the tensor ", kRoleNames[role], " is given twice");
    given[role] = true;
  }
  for (size_t role = 0; role < kCallerRoleCount; ++role) {
    if (needs_[role].bytes > 0 && !given[role])
      refuse_argument("the tensor ", kRoleNames[role], " is missing from the call");
  }
}

Extent Signature::locate(Role role, cl_mem buffer, size_t offset) const {
  const Need& wanted = need(role);
  const std::string_view name = name_of(role);
  const bool is_tensor = static_cast<size_t>(role) < kCallerRoleCount;
  if (buffer == nullptr) refuse_argument("the buffer of ", name, " is null, but must hold ", wanted.bytes, " bytes");
  if (cl_info<cl_context>(buffer, CL_MEM_CONTEXT) != context_) {
    refuse_argument("the buffer of ", name, " belongs to another context than the plan");
  }

  const auto size = static_cast<int64_t>(cl_info<size_t>(buffer, CL_MEM_SIZE));
  if (size < wanted.bytes || offset > static_cast<size_t>((size - wanted.bytes) / wanted.unit_bytes)) {
    refuse_argument("the buffer of ", name, " has ", size, " bytes, but must hold ", wanted.bytes,
                    " after its offset of ", offset, is_tensor ? " elements" : " bytes");
  }

  const auto flags = cl_info<cl_mem_flags>(buffer, CL_MEM_FLAGS);
  const bool is_unwritable = wanted.written && (flags & CL_MEM_READ_ONLY) != 0;
  const bool is_unreadable = (!wanted.written || role == Role::prepared_w) && (flags & CL_MEM_WRITE_ONLY) != 0;
  if (is_unwritable || is_unreadable) {
    refuse_argument("the buffer of ", name, " is ", is_unwritable ? "CL_MEM_READ_ONLY" : "CL_MEM_WRITE_ONLY",
                    ": create it with CL_MEM_READ_WRITE");
  }

  Extent place{buffer, static_cast<int64_t>(offset) * wanted.unit_bytes, &wanted.region, wanted.written};
  if (auto* const parent = cl_info<cl_mem>(buffer, CL_MEM_ASSOCIATED_MEMOBJECT)) {
    place.allocation = parent;
    place.byte += static_cast<int64_t>(cl_info<size_t>(buffer, CL_MEM_OFFSET));
  }
  auto address = static_cast<uintptr_t>(place.byte);
  const bool in_host_memory = uses_host_memory_ && (flags & CL_MEM_USE_HOST_PTR) != 0;
  if (in_host_memory) address += reinterpret_cast<uintptr_t>(cl_info<void*>(place.allocation, CL_MEM_HOST_PTR));
  if (const uintptr_t excess = address % static_cast<uintptr_t>(wanted.align); excess != 0) {
    refuse_argument(name, " at offset ", offset, in_host_memory ? " in its host memory" : "", " starts ", excess,
                    " bytes past a multiple of ", wanted.align, ": move it",
                    is_tensor ? ", or lower the problem's align" : "");
  }
  return place;
}

void Signature::check_overlaps(const Extents& extents) const {
  for (size_t written = 0; written < extents.size(); ++written) {
    if (!extents[written].written) continue;
    for (size_t other = 0; other < extents.size(); ++other) {
      const Extent &a = extents[written], &b = extents[other];
      if (other == written || !a.overlaps(b)) continue;
      const bool is_residual = static_cast<Role>(written) == result_ && static_cast<Role>(other) == Role::residual;
      if (is_residual && a.byte == b.byte && *a.region == *b.region) continue;
      refuse_argument(kRoleNames[written], " is written, but shares memory with ", kRoleNames[other],
                      ": give each its own", is_residual ? ", or the very same elements" : "");
    }
  }
}

}  // namespace clconv::core
