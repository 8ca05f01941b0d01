#include "api/rig.hpp"

#include <thread>
#include <utility>

#include "base/arithmetic.hpp"
#include "base/text.hpp"
#include "problem/problem_text.hpp"
#include "reference/comparison.hpp"
#include "reference/convert.hpp"
#include "reference/geometry.hpp"

namespace clconv::app {
namespace {

constexpr char kNanByte = -1;

core::CheckOptions exact(core::CheckOptions options) {
  options.data = core::Data::exact;
  options.coverage = core::Coverage::whole;
  return options;
}

cl_uint count_of(List<cl_event> events) { return static_cast<cl_uint>(events.size()); }

}  // namespace

std::string refusal(Status status, const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    const std::string message = error.what();
    CHECK_MESSAGE(error.status() == status, message);
    return error.what();
  }
  FAIL_CHECK("nothing was refused");
  return "";
}

Log Journal::log() {
  return [this](LogLevel level, std::string_view line) {
    const std::scoped_lock lock(mutex_);
    (level == LogLevel::warning ? warnings_ : infos_) += core::concat(line, '\n');
  };
}

std::string Journal::warnings() const {
  const std::scoped_lock lock(mutex_);
  return warnings_;
}

std::string Journal::infos() const {
  const std::scoped_lock lock(mutex_);
  return infos_;
}

EngineOptions options_with(const std::string& cache_dir, Journal* journal) {
  return {.cache_dir = cache_dir, .dump_dir = "", .log = journal != nullptr ? journal->log() : Log()};
}

Rig::Rig()
    : device(test::device()), context(core::create_context(device)), queue(core::create_queue(context.get(), device)) {}

Job::Job(cl_context context, cl_command_queue queue, const Plan& plan, Packing packing, core::CheckOptions options)
    : plan_(plan),
      problem_(core::parse_problem(plan.problem().text())),
      expectation_(problem_, exact(std::move(options))) {
  const core::Inputs& inputs = expectation_.inputs();
  blend = {inputs.alpha, inputs.beta};
  for (const core::Role role : core::kCallerRoles) {
    const TensorInfo info = plan.problem().tensor(static_cast<Role>(role));
    const auto type = static_cast<core::Type>(info.type);
    std::vector<char>& contents = parts_.at(static_cast<size_t>(role)).contents;
    contents.assign(info.bytes, kNanByte);
    if (info.written && inputs.beta == 0) continue;
    for (int64_t at = 0; at < std::ssize(contents) / bytes_of(type); ++at) {
      store_element(type, contents.data(), at, inputs[role].at(at));
    }
  }
  parts_.back().contents.assign(plan.workspace_bytes(), kNanByte);

  allocate(context, queue, packing);
  for (size_t role = 0; role < parts_.size(); ++role) {
    const Part& part = parts_.at(role);
    if (part.buffer == nullptr) continue;
    upload(queue, static_cast<Role>(role));
    if (role >= core::kCallerRoles.size()) continue;
    const auto type = static_cast<core::Type>(plan.problem().tensor(static_cast<Role>(role)).type);
    tensors[static_cast<Role>(role)] = {part.buffer, part.byte / static_cast<size_t>(bytes_of(type))};
  }
  workspace = parts_.back().buffer;
  blend.workspace_offset = parts_.back().byte;
  core::check_cl(clFinish(queue), "clFinish");
}

void Job::allocate(cl_context context, cl_command_queue queue, Packing packing) {
  auto* const device = core::cl_info<cl_device_id>(queue, CL_QUEUE_DEVICE);
  const int64_t origin_alignment = core::cl_info<cl_uint>(device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8;
  int64_t end = 0;
  for (Part& part : parts_) {
    if (part.contents.empty()) continue;
    int64_t align = &part == &parts_.back() ? CLCONV_WORKSPACE_ALIGNMENT : problem_.align;
    if (packing == Packing::sub_buffers) align = origin_alignment;
    part.byte = static_cast<size_t>((core::ceil_div(end, align) | 1) * align);
    end = static_cast<int64_t>(part.byte + part.contents.size());
  }

  if (packing != Packing::separate) buffers_.push_back(core::create_buffer(context, static_cast<size_t>(end)));
  for (Part& part : parts_) {
    if (part.contents.empty()) continue;
    const cl_buffer_region region{part.byte, part.contents.size()};
    if (packing == Packing::separate) buffers_.push_back(core::create_buffer(context, region.size));
    if (packing == Packing::sub_buffers) {
      buffers_.push_back(core::create_cl<core::ClBuffer>("clCreateSubBuffer", clCreateSubBuffer, buffers_[0].get(), 0U,
                                                         CL_BUFFER_CREATE_TYPE_REGION, &region));
    }
    part.buffer = buffers_.back().get();
    if (packing != Packing::one_buffer) part.byte = 0;
  }
}

Event Job::enqueue(cl_command_queue queue, List<cl_event> wait_list) const {
  return plan_.enqueue(queue, tensors, workspace, wait_list, blend);
}

void Job::submit(cl_command_queue queue) const { plan_.submit(queue, tensors, workspace, {}, blend); }

core::ClEvent Job::upload(cl_command_queue queue, Role role, List<cl_event> wait_list) const {
  const Part& part = parts_.at(static_cast<size_t>(role));
  core::ClEvent done;
  core::check_cl(clEnqueueWriteBuffer(queue, part.buffer, CL_FALSE, part.byte, part.contents.size(),
                                      part.contents.data(), count_of(wait_list), wait_list.data(), done.out()),
                 "clEnqueueWriteBuffer");
  return done;
}

void Job::spoil(cl_command_queue queue, Role role) const {
  const Part& part = parts_.at(static_cast<size_t>(role));
  const std::vector<char> nans(part.contents.size(), kNanByte);
  core::check_cl(
      clEnqueueWriteBuffer(queue, part.buffer, CL_TRUE, part.byte, nans.size(), nans.data(), 0, nullptr, nullptr),
      "clEnqueueWriteBuffer");
  core::check_cl(clFinish(queue), "clFinish");
}

std::string Job::fault(cl_command_queue queue, List<cl_event> wait_list) const {
  std::string found;
  for (const core::ExpectedTensor& expected : expectation_.written()) {
    const Part& part = parts_.at(static_cast<size_t>(expected.tensor.role));
    if (part.buffer == nullptr) continue;
    std::vector<char> bytes(part.contents.size());
    core::check_cl(clEnqueueReadBuffer(queue, part.buffer, CL_TRUE, part.byte, bytes.size(), bytes.data(),
                                       count_of(wait_list), wait_list.data(), nullptr),
                   "clEnqueueReadBuffer");
    std::vector<double> values;
    values.reserve(expected.positions.size());
    for (const int64_t position : expected.positions) {
      const int64_t at = offset_of(expected.tensor, index_at(expected.tensor, position));
      values.push_back(load_element(expected.tensor.type, bytes.data(), at));
    }
    found += compare(problem_, core::Data::exact, core::summation_of(plan_.kernel()), expected, values).failure;
  }
  return found;
}

std::string Job::run(cl_command_queue queue) const {
  submit(queue);
  return fault(queue);
}

std::string fault_of(const Rig& rig, const Plan& plan, Packing packing) {
  cl_command_queue queue = rig.queue.get();
  Job job(rig.context.get(), queue, plan, packing);
  if (!plan.problem().constant_w()) return job.run(queue);
  const core::ClBuffer filter = core::create_buffer(rig.context.get(), plan.prepared_w_bytes());
  plan.prepared(queue, std::exchange(job.tensors.w, {}), filter.get()).submit(queue, job.tensors, job.workspace);
  return job.fault(queue);
}

std::string on_threads(size_t count, const std::function<std::string(size_t)>& work) {
  std::vector<std::string> results(count);
  std::vector<std::thread> threads;
  threads.reserve(count);
  for (size_t index = 0; index < count; ++index) {
    threads.emplace_back([&, index] {
      try {
        results[index] = work(index);
      } catch (const std::exception& error) {
        results[index] = error.what();
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  return core::join(results, "");
}

Problem layer(const std::string& words) { return Problem(core::concat(kLayer, ' ', words)); }

Plan plain_plan(const Engine& engine, const std::string& words) {
  return {engine, layer(words), {.kernel = kPlainKernel}};
}

}  // namespace clconv::app
