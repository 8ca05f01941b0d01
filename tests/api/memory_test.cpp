#include <array>
#include <limits>

#include "api/rig.hpp"

namespace clconv::app {
namespace {

struct Bench : Rig {
  Job job_for(const Plan& plan, Packing packing = Packing::separate, const core::CheckOptions& options = {}) const {
    return {context.get(), queue.get(), plan, packing, options};
  }

  std::string refusal_of(const Job& job) const {
    return refusal(Status::invalid_argument, [&] { job.submit(queue.get()); });
  }

  void copy(const Tensor& from, const Tensor& to, size_t floats) const {
    core::check_cl(clEnqueueCopyBuffer(queue.get(), from.buffer, to.buffer, from.offset * sizeof(float),
                                       to.offset * sizeof(float), floats * sizeof(float), 0, nullptr, nullptr),
                   "clEnqueueCopyBuffer");
  }

  Engine shared = engine();
};

constexpr size_t kResultFloats = size_t{2} * 4 * 6 * 5;

/// Its bias gradient is long enough to be split, which takes workspace.
constexpr const char* kWithWorkspace = "pass=bwd-weights bias=1 n=8 in=64x64";

}  // namespace

TEST_CASE_FIXTURE(Bench, "memory: exact buffers, sub-buffers and odd offsets in one buffer all work") {
  for (const std::string words : {"", kWithWorkspace}) {
    const Plan plan = plain_plan(shared, words + " align=4");
    for (const Packing packing : {Packing::separate, Packing::one_buffer, Packing::sub_buffers}) {
      CHECK(fault_of(*this, plan, packing) == "");
    }
  }
}

TEST_CASE_FIXTURE(Bench, "memory: a plan follows changes of buffers, offsets, alpha and beta") {
  const Plan plan = plain_plan(shared);
  for (const float beta : {0.0F, 2.0F, 0.0F}) {
    core::CheckOptions options;
    options.alpha = beta - 1;
    options.beta = beta;
    CHECK(job_for(plan, beta == 0 ? Packing::separate : Packing::one_buffer, options).run(queue.get()) == "");
  }
}

TEST_CASE_FIXTURE(Bench, "memory: a wrong set of tensors is refused") {
  const Plan plan = plain_plan(shared);
  Job job = job_for(plan);
  const clconv_tensor x{CLCONV_X, job.tensors.x.buffer, 0}, w{CLCONV_W, job.tensors.w.buffer, 0};
  const auto message_for = [&](const std::vector<clconv_tensor>& tensors) {
    CHECK(clconv_plan_enqueue(plan.get(), queue.get(), tensors.data(), tensors.size(), nullptr, nullptr, 0, nullptr,
                              nullptr) == CLCONV_INVALID_ARGUMENT);
    return std::string(clconv_last_error());
  };
  CHECK(has(message_for({x, w}), "y is missing"));
  CHECK(has(message_for({x, w, x}), "x is given twice"));
  CHECK(has(message_for({x, w, {CLCONV_BIAS, x.buffer, 0}}), "bias is given, but the problem has none"));
  CHECK(has(message_for({x, w, {CLCONV_Y, nullptr, 0}}), "y is null"));
  CHECK(has(message_for({x, w, {static_cast<clconv_role>(CLCONV_Y_ZERO + 1), nullptr, 0}}), "not a clconv_role"));
}

TEST_CASE_FIXTURE(Bench, "memory: an unfit buffer is refused, and nothing is launched") {
  Job job = job_for(plain_plan(shared));
  const Tensor y = job.tensors.y;
  const core::ClBuffer roomy = core::create_buffer(context.get(), 4096);

  job.tensors.y = {y.buffer, 4};
  CHECK(has(refusal_of(job), "y has 960 bytes, but must hold 960 after its offset of 4"));
  job.tensors.y = {roomy.get(), std::numeric_limits<size_t>::max() / 4 + 1};
  CHECK(has(refusal_of(job), "must hold 960"));
  job.tensors.y = {roomy.get(), 1};
  CHECK(has(refusal_of(job), "4 bytes past a multiple of 16"));

  const auto read_only = core::create_cl<core::ClBuffer>("clCreateBuffer", clCreateBuffer, context.get(),
                                                         cl_mem_flags{CL_MEM_READ_ONLY}, 4096U, nullptr);
  job.tensors.y = read_only.get();
  CHECK(has(refusal_of(job), "CL_MEM_READ_ONLY"));

  const Rig other;
  const core::ClBuffer foreign = core::create_buffer(other.context.get(), 4096);
  job.tensors.y = y;
  job.tensors.w = foreign.get();
  CHECK(has(refusal_of(job), "w belongs to another context"));
  CHECK(has(job.fault(queue.get()), "nan"));
}

TEST_CASE_FIXTURE(Bench, "memory: misaligned host memory is refused where the device would use it in place") {
  alignas(64) static std::array<float, 1024> host{};
  const auto buffer = core::create_cl<core::ClBuffer>("clCreateBuffer", clCreateBuffer, context.get(),
                                                      cl_mem_flags{CL_MEM_USE_HOST_PTR}, 2048U, &host[1]);
  Job job = job_for(plain_plan(shared));
  job.tensors.y = buffer.get();
  if ((core::cl_info<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0) {
    CHECK(has(refusal_of(job), "in its host memory"));
  } else {
    CHECK_NOTHROW(job.enqueue(queue.get()).wait());
  }
}

TEST_CASE_FIXTURE(Bench, "memory: the workspace is checked like a tensor") {
  const Plan plan = plain_plan(shared, kWithWorkspace);
  REQUIRE(plan.workspace_bytes() > 0);
  Job job = job_for(plan, Packing::one_buffer);
  job.blend.workspace_offset += CLCONV_WORKSPACE_ALIGNMENT;
  CHECK(has(refusal_of(job), "workspace has"));
  job.blend.workspace_offset = 64;
  CHECK(has(refusal_of(job), "past a multiple of 128"));
  job.blend.workspace_offset = 128;
  CHECK(has(refusal_of(job), "workspace is written, but shares memory with x"));
  job.workspace = nullptr;
  CHECK(has(refusal_of(job), "workspace is null"));
}

TEST_CASE_FIXTURE(Bench, "memory: a result that shares elements with an operand is refused") {
  Job job = job_for(plain_plan(shared, "align=4"), Packing::one_buffer);
  job.tensors.y.offset = job.tensors.w.offset + 107;  // the filter's last element
  CHECK(has(refusal_of(job), "y is written, but shares memory with w"));
  ++job.tensors.y.offset;
  CHECK_NOTHROW(job.enqueue(queue.get()).wait());

  Job divided = job_for(plain_plan(shared, "align=4"), Packing::sub_buffers);
  divided.tensors.y = {core::cl_info<cl_mem>(divided.tensors.x.buffer, CL_MEM_ASSOCIATED_MEMOBJECT),
                       core::cl_info<size_t>(divided.tensors.x.buffer, CL_MEM_OFFSET) / sizeof(float)};
  CHECK(has(refusal_of(divided), "shares memory with x"));
}

TEST_CASE_FIXTURE(Bench, "memory: the residual may be the result itself, but not a part of it") {
  Job job = job_for(plain_plan(shared, "residual=pre"), Packing::one_buffer);
  copy(job.tensors.residual, job.tensors.y, kResultFloats);
  job.tensors.residual = job.tensors.y;
  CHECK(job.run(queue.get()) == "");
  job.tensors.residual.offset += 4;
  CHECK(has(refusal_of(job), "shares memory with residual"));
}

TEST_CASE_FIXTURE(Bench, "memory: input and output may be channel slices of one buffer") {
  // Seven channels: three are read, and four written.
  Job job = job_for(plain_plan(shared, "x_strides=210x30x5x1 y_strides=210x30x5x1 align=4"));
  const core::ClBuffer both = core::create_buffer(context.get(), 420 * sizeof(float));
  const Tensor y = job.tensors.y;
  copy(job.tensors.x, both.get(), 300);
  job.tensors.x = both.get();
  job.tensors.y = {both.get(), 90};
  job.submit(queue.get());
  copy(job.tensors.y, y, 330);
  CHECK(job.fault(queue.get()) == "");
  job.tensors.y.offset = 89;
  CHECK(has(refusal_of(job), "shares memory with x"));
}

TEST_CASE_FIXTURE(Bench, "memory: an empty batch needs no buffers, and zeroes a weight gradient") {
  const Plan forward = plain_plan(shared, "n=0");
  CHECK(forward.launches() == 0);
  const Event marker = job_for(forward).enqueue(queue.get());
  CHECK(marker.get() != nullptr);
  marker.wait();
  CHECK(fault_of(*this, plain_plan(shared, "n=0 pass=bwd-weights bias=1")) == "");
}

TEST_CASE_FIXTURE(Bench, "memory: an exact result takes no alpha or beta") {
  Job job = job_for(plain_plan(shared, "type=i8"));
  CHECK(job.run(queue.get()) == "");
  job.blend.alpha = 2;
  CHECK(has(refusal_of(job), "alpha=2"));
}

}  // namespace clconv::app
