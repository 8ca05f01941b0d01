// clconv._core: engines, plans and sequences for Python, typed in clconv/_core.pyi. OpenCL handles cross as integers.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <cstdint>
#include <exception>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "base/opencl.hpp"
#include "clconv/clconv.hpp"
#include "problem/problem_text.hpp"

namespace nb = nanobind;

namespace clconv {
namespace {

using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

template <typename Handle>
Handle handle_at(uintptr_t address) {
  return reinterpret_cast<Handle>(address);  // NOLINT(performance-no-int-to-ptr): as PyOpenCL gives them
}

template <typename Handle>
uintptr_t address_of(Handle handle) {
  return reinterpret_cast<uintptr_t>(handle);
}

template <typename Byte>
using Bytes = nb::ndarray<Byte, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

/// A context and an in-order queue of our own. The driver refuses a transfer that leaves its buffer.
class Queue {
 public:
  explicit Queue(uintptr_t device)
      : context_(core::create_context(handle_at<cl_device_id>(device))),
        queue_(core::create_queue(context_.get(), handle_at<cl_device_id>(device))),
        memory_bytes_(core::cl_info<cl_ulong>(handle_at<cl_device_id>(device), CL_DEVICE_GLOBAL_MEM_SIZE)),
        stated_limit_(core::cl_info<cl_ulong>(handle_at<cl_device_id>(device), CL_DEVICE_MAX_MEM_ALLOC_SIZE)) {}

  uintptr_t context() const { return address_of(context_.get()); }
  uintptr_t address() const { return address_of(queue_.get()); }

  core::ClBuffer allocate(size_t bytes) const { return create_buffer(bytes, nullptr); }
  core::ClBuffer upload(const Bytes<const uint8_t>& from) const { return create_buffer(from.size(), from.data()); }

  void read(const core::ClBuffer& from, size_t offset, const Bytes<uint8_t>& to) const {
    if (to.size() == 0) return;
    core::check_cl(
        clEnqueueReadBuffer(queue_.get(), from.get(), CL_TRUE, offset, to.size(), to.data(), 0, nullptr, nullptr),
        "clEnqueueReadBuffer");
  }

  void write(const core::ClBuffer& to, size_t offset, const Bytes<const uint8_t>& from) const {
    if (from.size() == 0) return;
    core::check_cl(
        clEnqueueWriteBuffer(queue_.get(), to.get(), CL_TRUE, offset, from.size(), from.data(), 0, nullptr, nullptr),
        "clEnqueueWriteBuffer");
  }

  void flush() const { core::check_cl(clFlush(queue_.get()), "clFlush"); }
  void finish() const { core::check_cl(clFinish(queue_.get()), "clFinish"); }

 private:
  static void require_within(size_t bytes, cl_ulong limit) {
    if (bytes > limit)
      core::fail(core::Status::out_of_memory, "an array of ", bytes, " bytes is over the device's limit of ", limit);
  }

  /// OpenCL has no buffer of 0 bytes, so that is a null one. Some drivers grant more than their stated limit, and
  /// NVIDIA's even more than the card has.
  core::ClBuffer create_buffer(size_t bytes, const void* contents) const {
    require_within(bytes, memory_bytes_);
    try {
      return bytes == 0 ? core::ClBuffer() : core::create_buffer(context_.get(), bytes, contents);
    } catch (const core::Error&) {
      require_within(bytes, stated_limit_);
      throw;
    }
  }

  core::ClContext context_;
  core::ClQueue queue_;
  cl_ulong memory_bytes_;
  cl_ulong stated_limit_;  // of one buffer
};

/// Where some work is enqueued, what it waits for, and afterwards its event.
struct Submission {
  Submission(uintptr_t queue_address, uintptr_t workspace_address, const std::vector<uintptr_t>& events)
      : queue(handle_at<cl_command_queue>(queue_address)), workspace(handle_at<cl_mem>(workspace_address)) {
    for (const uintptr_t event : events) wait_for.push_back(handle_at<cl_event>(event));
  }

  cl_command_queue queue;
  cl_mem workspace;
  std::vector<cl_event> wait_for;
  Event done;
};

/// A buffer, and an offset in elements.
using Place = std::pair<uintptr_t, size_t>;
using Places = std::map<Role, Place>;

Tensor tensor_at(const Place& place) { return {handle_at<cl_mem>(place.first), place.second}; }

Tensors tensors_at(const Places& places) {
  Tensors tensors;
  for (const auto& [role, place] : places) tensors[role] = tensor_at(place);
  return tensors;
}

/// Of a valid problem, without the value for each axis that the functions write.
std::string short_text(const Problem& problem) {
  core::Problem parsed = core::parse_problem(problem.text());
  core::shorten_axes(parsed);
  return core::text_of(parsed);
}

template <typename Work>
std::string dump(const Work& work, const std::string& dir, bool force) {
  return force ? work.force_dump(dir) : work.dump(dir);
}

PyObject* exception_for(Status status) {
  switch (status) {
    case Status::invalid_argument:
    case Status::invalid_problem:
    case Status::unsupported: return PyExc_ValueError;
    case Status::out_of_memory: return PyExc_MemoryError;
    case Status::file_error: return PyExc_OSError;
    default: return PyExc_RuntimeError;
  }
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    PyErr_SetString(exception_for(error.status()), error.what());
  } catch (const core::Error& error) {
    PyErr_SetString(exception_for(static_cast<Status>(error.status())), error.what());
  }
}

void bind_problems(nb::module_& module) {
  nb::enum_<Role>(module, "Role")
      .value("x", Role::x)
      .value("w", Role::w)
      .value("y", Role::y)
      .value("bias", Role::bias)
      .value("scales", Role::scales)
      .value("slopes", Role::slopes)
      .value("residual", Role::residual)
      .value("in_scales", Role::in_scales)
      .value("in_shifts", Role::in_shifts)
      .value("x_zero", Role::x_zero)
      .value("w_zero", Role::w_zero)
      .value("y_zero", Role::y_zero);
  nb::enum_<Type>(module, "Type")
      .value("f32", Type::f32)
      .value("f16", Type::f16)
      .value("bf16", Type::bf16)
      .value("i8", Type::i8)
      .value("i32", Type::i32)
      .value("u8", Type::u8);
  nb::class_<TensorInfo>(module, "TensorInfo")
      .def_ro("used", &TensorInfo::used)
      .def_ro("written", &TensorInfo::written)
      .def_ro("type", &TensorInfo::type)
      .def_ro("sizes", &TensorInfo::sizes)
      .def_ro("strides", &TensorInfo::strides);
  nb::class_<Problem>(module, "Problem")
      .def(nb::init<std::string>())
      .def_prop_ro("text", short_text)
      .def("tensor", &Problem::tensor);
  const auto make_options = [](PlanOptions* self, std::string kernel, std::vector<int32_t> shifts) {
    new (self) PlanOptions{.kernel = std::move(kernel), .shifts = std::move(shifts)};
  };
  nb::class_<PlanOptions>(module, "PlanOptions").def("__init__", make_options);
}

void bind_queues(nb::module_& module) {
  module.def("find_device", [](const std::string& name) { return address_of(find_device(name)); });
  module.def("list_devices", [] {
    std::vector<uintptr_t> devices;
    for (auto* const device : list_devices()) devices.push_back(address_of(device));
    return devices;
  });
  nb::class_<core::ClBuffer>(module, "Buffer").def_prop_ro("address", [](const core::ClBuffer& self) {
    return address_of(self.get());
  });
  nb::class_<Queue>(module, "Queue")
      .def(nb::init<uintptr_t>(), WithoutGil())
      .def_prop_ro("context", &Queue::context)
      .def_prop_ro("address", &Queue::address)
      .def("allocate", &Queue::allocate, WithoutGil())
      .def("upload", &Queue::upload, WithoutGil())
      .def("read", &Queue::read, WithoutGil())
      .def("write", &Queue::write, WithoutGil())
      .def("flush", &Queue::flush, WithoutGil())
      .def("finish", &Queue::finish, WithoutGil());
  nb::class_<Submission>(module, "Submission")
      .def(nb::init<uintptr_t, uintptr_t, const std::vector<uintptr_t>&>())
      .def("take_event", [](Submission& self) { return address_of(self.done.release()); });
}

void bind_engines(nb::module_& module) {
  nb::enum_<Origin>(module, "Origin")
      .value("modelled", Origin::modelled)
      .value("tuned", Origin::tuned)
      .value("forced", Origin::forced);
  nb::class_<Candidate>(module, "Candidate")
      .def_ro("kernel", &Candidate::kernel)
      .def_ro("modelled_us", &Candidate::modelled_us)
      .def_ro("workspace_bytes", &Candidate::workspace_bytes);
  nb::class_<Explanation>(module, "Explanation")
      .def_ro("origin", &Explanation::origin)
      .def_ro("candidates", &Explanation::candidates)
      .def_ro("refusals", &Explanation::refusals)
      .def_ro("flops", &Explanation::flops)
      .def_ro("bytes", &Explanation::bytes)
      .def_ro("roofline_us", &Explanation::roofline_us);

  const auto make_engine = [](Engine* self, uintptr_t context, uintptr_t device) {
    new (self) Engine(handle_at<cl_context>(context), handle_at<cl_device_id>(device));
  };
  // Calling into Python after each candidate also lets it raise KeyboardInterrupt, which ends the tuning.
  const auto tune = [](const Engine& self, const Problem& problem, double seconds, size_t top,
                       const std::function<bool(std::string, double, std::string)>& report) {
    const auto progress = [&](const TuneProgress& now) { return report(now.kernel, now.measured_us, now.failure); };
    self.tune(problem, {.seconds = seconds, .progress = progress, .top = top});
  };
  const auto export_bundle = [](const Engine& self) {
    std::string bundle;
    {
      const nb::gil_scoped_release others_run;
      bundle = self.export_bundle();
    }
    return nb::bytes(bundle.data(), bundle.size());
  };
  const auto import_bundle = [](const Engine& self, const nb::bytes& bundle) {
    const std::string_view bytes(bundle.c_str(), bundle.size());
    const nb::gil_scoped_release others_run;
    const BundleInfo info = self.import_bundle(bytes);
    return std::tuple(info.programs, info.verdicts, info.tuned_problems, info.passed_over);
  };
  nb::class_<Engine>(module, "Engine")
      .def("__init__", make_engine, WithoutGil())
      .def_static(
          "for_target", [](const std::string& target) { return Engine::for_target(target); }, WithoutGil())
      .def_prop_ro("device", [](const Engine& self) { return self.info().device; })
      .def("explain", &Engine::explain, WithoutGil())
      .def("export_bundle", export_bundle)
      .def("import_bundle", import_bundle)
      .def("tune", tune, WithoutGil());
}

void bind_plans(nb::module_& module) {
  const auto enqueue = [](const Plan& self, Submission& to, const Places& places, float alpha, float beta) {
    to.done = self.enqueue(to.queue, tensors_at(places), to.workspace, to.wait_for, {alpha, beta});
  };
  const auto prepared = [](const Plan& self, Submission& to, const Place& w, uintptr_t buffer) {
    return self.prepared(to.queue, tensor_at(w), handle_at<cl_mem>(buffer), 0, to.wait_for, &to.done);
  };
  nb::class_<Plan>(module, "Plan")
      .def(nb::init<const Engine&, const Problem&, const PlanOptions&>(), WithoutGil())
      .def_prop_ro("kernel", &Plan::kernel)
      .def_prop_ro("origin", &Plan::origin)
      .def_prop_ro("launches", &Plan::launches)
      .def_prop_ro("workspace_bytes", &Plan::workspace_bytes)
      .def_prop_ro("prepared_w_bytes", &Plan::prepared_w_bytes)
      .def("enqueue", enqueue, WithoutGil())
      .def("prepared", prepared, WithoutGil())
      .def("dump", dump<Plan>, WithoutGil());
}

void bind_sequences(nb::module_& module) {
  nb::class_<CallInfo>(module, "CallInfo")
      .def_ro("kernel", &CallInfo::kernel)
      .def_ro("first_launch", &CallInfo::first_launch)
      .def_ro("launches", &CallInfo::launches)
      .def_ro("chained", &CallInfo::chained)
      .def_ro("chain_refusal", &CallInfo::chain_refusal)
      .def_ro("modelled_us", &CallInfo::modelled_us);

  const auto add = [](Recording& self, const Problem& problem, const PlanOptions& options, const Places& places,
                      float alpha, float beta) { self.add(problem, tensors_at(places), {alpha, beta, options}); };
  nb::class_<Recording>(module, "Recording").def(nb::init<const Engine&>()).def("add", add);

  const auto enqueue = [](const Sequence& self, Submission& to) {
    to.done = self.enqueue(to.queue, to.workspace, to.wait_for);
  };
  const auto prepared = [](const Sequence& self, Submission& to, uintptr_t buffer) {
    return self.prepared(to.queue, handle_at<cl_mem>(buffer), 0, to.wait_for, &to.done);
  };
  nb::class_<Sequence>(module, "Sequence")
      .def(nb::init<const Recording&>(), WithoutGil())
      .def_prop_ro("calls", &Sequence::calls)
      .def_prop_ro("launches", &Sequence::launches)
      .def_prop_ro("workspace_bytes", &Sequence::workspace_bytes)
      .def_prop_ro("prepared_w_bytes", &Sequence::prepared_w_bytes)
      .def("enqueue", enqueue, WithoutGil())
      .def("prepared", prepared, WithoutGil())
      .def("dump", dump<Sequence>, WithoutGil());
}

}  // namespace
}  // namespace clconv

NB_MODULE(_core, module) {       // NOLINT(performance-unnecessary-value-param): nanobind's signature
  nb::set_leak_warnings(false);  // a program may well hold arrays and plans until it exits
  nb::register_exception_translator(clconv::translate);
  module.def("version", clconv::version);
  clconv::bind_problems(module);
  clconv::bind_queues(module);
  clconv::bind_engines(module);
  clconv::bind_plans(module);
  clconv::bind_sequences(module);
}
