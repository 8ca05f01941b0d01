#include "runtime/launcher.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <random>
#include <utility>

#include "base/error.hpp"
#include "recipe/parts.hpp"
#include "runtime/launch_journal.hpp"

namespace clconv::core {
namespace {

template <typename T>
void set_argument(const ClKernel& kernel, cl_uint index, const T& value) {
  // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a handle
  check_cl(clSetKernelArg(kernel.get(), index, sizeof(T), static_cast<const void*>(&value)), "clSetKernelArg");
}

template <typename T>
void update_argument(const ClKernel& kernel, cl_uint index, T value, std::optional<T>& held) {
  if (held == value) return;
  held.reset();
  set_argument(kernel, index, value);
  held = value;
}

/// Memory that other processes have used may come back to this one, so the first is random.
cl_ulong next_ticket() {
  static std::atomic<cl_ulong> next = [] {
    std::random_device entropy;
    return std::uniform_int_distribution<cl_ulong>()(entropy);
  }();
  return next++;
}

ClKernel create_kernel(cl_program program, const std::string& name) {
  cl_int code = CL_SUCCESS;
  ClKernel kernel(clCreateKernel(program, name.c_str(), &code));
  if (code == CL_INVALID_KERNEL_NAME) fail(Status::build_failed, "the program has no kernel named ", name);
  check_cl(code, "clCreateKernel");
  return kernel;
}

cl_uint parameter_count(const Launch& launch) {
  cl_uint count = 0;
  for (const Argument& argument : launch.arguments) {
    const bool is_pair =
        std::holds_alternative<BufferArgument>(argument) || std::holds_alternative<AbsentBuffer>(argument);
    const auto* listed = std::get_if<ListedBuffers>(&argument);
    count += listed != nullptr ? static_cast<cl_uint>(listed->count) : is_pair ? 2 : 1;
  }
  return count;
}

void check_parameters(const Launch& launch, cl_kernel kernel) {
  const auto count = query_cl<cl_uint>("clGetKernelInfo", clGetKernelInfo, kernel, cl_kernel_info{CL_KERNEL_NUM_ARGS});
  if (count != parameter_count(launch)) {
    fail(Status::build_failed, "the kernel ", launch.kernel, " has ", count, " parameters, but is given ",
         parameter_count(launch));
  }
}

void check_resources(const Launch& launch, cl_kernel kernel, cl_device_id id, const DeviceInfo& device) {
  // NVIDIA reports limits below what runs, and its assembler refuses a kernel that is really too large.
  if (device.real().vendor == Vendor::nvidia) return;
  if (const int items = allowed_group_size(kernel, id); items < launch.group_size) {
    throw Misfit({.group_size = items}, concat("the kernel ", launch.kernel, " needs groups of ", launch.group_size,
                                               " work-items, but the driver allows it ", items));
  }
  const auto limit = cl_info<cl_ulong>(id, CL_DEVICE_LOCAL_MEM_SIZE);
  if (const int64_t bytes = counted_local_bytes(kernel, id); std::cmp_greater(bytes, limit)) {
    throw Misfit(
        {.local_share = static_cast<double>(limit) / static_cast<double>(bytes)},
        concat("the kernel ", launch.kernel, " needs ", bytes, " bytes of local memory, but the device has ", limit));
  }
}

std::optional<Role> copied_role(const BufferArgument& buffer, std::span<const OperandCopy> copies) {
  const auto copy = std::ranges::find_if(copies, [&](const OperandCopy& one) { return one.holds(buffer); });
  return copy != copies.end() ? std::optional(copy->role) : std::nullopt;
}

}  // namespace

int allowed_group_size(cl_kernel kernel, cl_device_id device) {
  const auto items = query_cl<size_t>("clGetKernelWorkGroupInfo", clGetKernelWorkGroupInfo, kernel, device,
                                      cl_uint{CL_KERNEL_WORK_GROUP_SIZE});
  return static_cast<int>(std::min<size_t>(items, INT32_MAX));
}

int64_t counted_local_bytes(cl_kernel kernel, cl_device_id device) {
  return static_cast<int64_t>(query_cl<cl_ulong>("clGetKernelWorkGroupInfo", clGetKernelWorkGroupInfo, kernel, device,
                                                 cl_uint{CL_KERNEL_LOCAL_MEM_SIZE}));
}

Launcher::KernelStep::KernelStep(const Launch& launch, cl_program program, std::span<const OperandCopy> copies)
    : name(launch.kernel),
      kernel(create_kernel(program, launch.kernel)),
      groups(static_cast<size_t>(launch.groups)),
      part_groups(static_cast<size_t>(groups_at_once(launch))),
      group_size(static_cast<size_t>(launch.group_size)) {
  check_parameters(launch, kernel.get());
  cl_uint index = 0;
  for (const Argument& argument : launch.arguments) {
    if (const auto* buffer = std::get_if<BufferArgument>(&argument)) {
      buffers.push_back({index, *buffer, copied_role(*buffer, copies)});
      index += 2;
    } else if (const auto* blend = std::get_if<Blend>(&argument)) {
      blends.push_back({index++, *blend});
    } else if (const auto* sizes = std::get_if<SizesArgument>(&argument)) {
      if (const auto at = first_group_index(*sizes); at && part_groups < groups) part = {index, sizes->values, *at};
      const size_t bytes = sizes->values.size() * sizeof(cl_long);
      check_cl(clSetKernelArg(kernel.get(), index++, bytes, sizes->values.data()), "clSetKernelArg");
    } else if (std::holds_alternative<Ticket>(argument)) {
      ticket = index++;
    } else if (const auto* list = std::get_if<ListedBuffers>(&argument)) {
      first_listed = index;
      for (int i = 0; i < list->count; ++i) set_argument(kernel, index++, cl_mem{nullptr});
    } else {
      set_argument(kernel, index++, cl_mem{nullptr});
      set_argument(kernel, index++, cl_long{0});
    }
  }
}

void Launcher::KernelStep::bind(const Bindings& bindings) {
  for (auto& [index, argument, copy_of, held] : buffers) {
    // The buffer is set every time, since a new one may have the handle of one that was released.
    const BoundBuffer& bound = bindings[argument.role];
    set_argument(kernel, index, bound.buffer);
    const int64_t moved_by = copy_of ? bindings.copies[*copy_of].moved_by : 0;
    const cl_long offset = (bound.offset_bytes + argument.byte_offset + moved_by) / bytes_of(argument.type);
    update_argument(kernel, index + 1, offset, held);
  }
  for (auto& [index, blend, held] : blends) {
    update_argument(kernel, index, std::bit_cast<uint32_t>(blend == Blend::alpha ? bindings.alpha : bindings.beta),
                    held);
  }
  if (ticket) set_argument(kernel, *ticket, next_ticket());
  listed = std::max(listed, bindings.listed.size());
  for (size_t i = 0; i < listed; ++i) {
    set_argument(kernel, first_listed + static_cast<cl_uint>(i),
                 i < bindings.listed.size() ? bindings.listed[i] : nullptr);
  }
  listed = bindings.listed.size();
}

// All parts have one ticket, so the splits of a joined sum find each other's counts.
void Launcher::KernelStep::enqueue(Relay& relay, bool is_last) {
  if (!part) return enqueue_groups(groups, relay.next(is_last));
  auto& [index, sizes, first_group_at] = *part;
  for (size_t first = 0; first < groups; first += part_groups) {
    sizes[first_group_at] = static_cast<int64_t>(first);
    check_cl(clSetKernelArg(kernel.get(), index, sizes.size() * sizeof(cl_long), sizes.data()), "clSetKernelArg");
    const size_t count = std::min(part_groups, groups - first);
    const Submission submission = relay.next(is_last && first + count == groups);
    enqueue_groups(count, submission);
    check_cl(clFlush(submission.queue), "clFlush");  // or the driver could hand the device all parts as one task
  }
}

void Launcher::KernelStep::enqueue_groups(size_t count, const Submission& submission) const {
  const size_t items = count * group_size;
  check_cl(clEnqueueNDRangeKernel(submission.queue, kernel.get(), 1, nullptr, &items, &group_size,
                                  submission.wait_count(), submission.wait_events(), submission.event),
           "clEnqueueNDRangeKernel");
  if (LaunchJournal* journal = LaunchJournal::current()) {
    journal->entries.push_back({name, count, group_size, ClEvent::retained(*submission.event)});
  }
}

Launcher::Launcher(const Site& site, const DeviceInfo& device, const Recipe& recipe,
                   std::span<const SharedProgram> programs, bool prepares)
    : site_(site) {
  for (const Launch& launch : recipe.launches) {
    if (launch.prepares != prepares) continue;
    if (launch.gemm) {
      if (!clblast_) clblast_.emplace(site);
      steps_.emplace_back(*launch.gemm);
      continue;
    }
    KernelStep step(launch, programs[launch.program]->program.get(), recipe.copies);
    check_resources(launch, step.kernel.get(), site.device, device);
    if (launch.groups > 0) steps_.emplace_back(std::move(step));
  }
  if (prepares || recipe.copies.size() < 2) return;
  for (const OperandCopy& copy : recipe.copies) {
    lone_copies_.try_emplace(copy.role, copy.alone, programs[copy.alone.program]->program.get(), recipe.copies);
  }
}

void Launcher::enqueue(const Bindings& bindings, Relay& relay, bool is_last) const {
  const std::scoped_lock lock(mutex_);
  const bool reuses = bindings.copies.reused() > 0;
  for (auto& [role, kernel] : lone_copies_) {
    if (!reuses || bindings.copies[role].is_reused) continue;
    kernel.bind(bindings);
    kernel.enqueue(relay, false);
  }
  const size_t first_step = reuses ? 1 : 0;  // a recipe's first launch makes all its copies
  for (auto& step : std::span(steps_).subspan(first_step)) {
    const bool ends = is_last && &step == &steps_.back();
    if (auto* kernel = std::get_if<KernelStep>(&step)) {
      kernel->bind(bindings);
      kernel->enqueue(relay, ends);
    } else if (clblast_) {
      clblast_->enqueue(std::get<Gemm>(step), bindings, relay.next(ends));
    }
  }
}

}  // namespace clconv::core
