#include "runtime/clblast.hpp"

#include <limits>
#include <vector>

#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "base/shared_library.hpp"
#include "runtime/launch_journal.hpp"

namespace clconv::core {
namespace {

constexpr int kRowMajor = 101, kColumnMajor = 102, kAsItIs = 111, kTransposed = 112;

size_t offset_in(const Bindings& bindings, const GemmMatrix& matrix) {
  const int64_t offset = bindings[matrix.role].offset_bytes / bytes_of(Type::f32) + matrix.offset;
  if (offset > std::numeric_limits<int32_t>::max() / 2) {
    fail(Status::invalid_argument, "CLBlast cannot reach ", name_of(matrix.role), " at element ", offset,
         ": pass a sub-buffer, or leave clblast off");
  }
  return static_cast<size_t>(offset);
}

}  // namespace

Clblast::Sgemm Clblast::load() {
#ifdef _WIN32
  const SharedLibrary library({"clblast.dll"});
#else
  const SharedLibrary library({"libclblast.so.1", "libclblast.1.dylib"});
#endif
  return reinterpret_cast<Sgemm>(library.find("CLBlastSgemmWithTempBuffer"));
}

Clblast::Clblast(const Site& site)
    : sgemm_(load()), origin_alignment_(cl_info<cl_uint>(site.device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8) {
  if (sgemm_ == nullptr) fail(Status::build_failed, "CLBlast is not installed");
  if (origin_alignment_ > Gemm::kScratchSlack) fail(Status::build_failed, "the device's sub-buffers are too coarse");
  try {
    warm_up(site);
  } catch (const Error& error) {
    fail(Status::build_failed, error.what());
  }
}

// All of its GEMM kernels are in one program, so the smallest product compiles them.
void Clblast::warm_up(const Site& site) const {
  const std::vector<float> zeros(1 << 16);
  const ClBuffer buffer = create_buffer(site.context, zeros.size() * sizeof(float), zeros.data());
  const ClQueue queue = create_queue(site.context, site.device);
  Bindings bindings;
  bindings[Role::workspace].buffer = buffer.get();
  constexpr int64_t kStart = kWorkspaceAlignment;
  const Gemm gemm{
      .c = {.offset = 1}, .scratch_offset = kStart, .scratch_bytes = std::ssize(zeros) * bytes_of(Type::f32) - kStart};
  enqueue(gemm, bindings, {queue.get()});
  check_cl(clFinish(queue.get()), "clFinish");
}

// CLBlast takes no offset for its temporaries, and a sub-buffer cannot be divided again.
ClBuffer Clblast::scratch_for(const Gemm& gemm, const BoundBuffer& workspace) const {
  auto* const parent = cl_info<cl_mem>(workspace.buffer, CL_MEM_ASSOCIATED_MEMOBJECT);
  const auto origin = static_cast<int64_t>(cl_info<size_t>(workspace.buffer, CL_MEM_OFFSET));
  const int64_t start = round_up(origin + workspace.offset_bytes + gemm.scratch_offset, origin_alignment_);
  const cl_buffer_region region{static_cast<size_t>(start),
                                static_cast<size_t>(gemm.scratch_bytes - Gemm::kScratchSlack)};
  return create_cl<ClBuffer>("clCreateSubBuffer", clCreateSubBuffer, parent != nullptr ? parent : workspace.buffer,
                             cl_mem_flags{0}, cl_buffer_create_type{CL_BUFFER_CREATE_TYPE_REGION}, &region);
}

void Clblast::enqueue(const Gemm& gemm, const Bindings& bindings, const Submission& submission) const {
  const GemmMatrix &a = gemm.a, &b = gemm.b, &c = gemm.c;
  const auto order_of = [&](const GemmMatrix& matrix) {
    return matrix.row_major == c.row_major ? kAsItIs : kTransposed;
  };
  const auto size = [](int64_t value) { return static_cast<size_t>(value); };
  const float alpha = gemm.blends ? bindings.alpha : 1;
  const float first_beta = gemm.blends ? bindings.beta : 0;
  const ClBuffer scratch = scratch_for(gemm, bindings[Role::workspace]);

  cl_command_queue queue = submission.queue;
  if (!submission.wait_list.empty()) {  // it takes no wait list
    check_cl(clEnqueueBarrierWithWaitList(queue, submission.wait_count(), submission.wait_events(), nullptr),
             "clEnqueueBarrierWithWaitList");
  }
  const int status =
      sgemm_(c.row_major ? kRowMajor : kColumnMajor, order_of(a), order_of(b), size(gemm.m), size(gemm.n), size(gemm.k),
             alpha, bindings[a.role].buffer, offset_in(bindings, a), size(a.pitch), bindings[b.role].buffer,
             offset_in(bindings, b), size(b.pitch), gemm.accumulates ? 1 : first_beta, bindings[c.role].buffer,
             offset_in(bindings, c), size(c.pitch), &queue, submission.event, scratch.get());
  check_cl(status, "CLBlastSgemm");
  if (LaunchJournal* journal = LaunchJournal::current()) {
    journal->entries.push_back({.kernel = "CLBlastSgemm", .event = ClEvent::retained(*submission.event)});
  }
}

}  // namespace clconv::core
