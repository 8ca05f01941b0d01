// clconv._core: engines and plans for Python, typed in clconv/_core.pyi. OpenCL handles cross as integers.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cstdint>
#include <exception>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "base/opencl.hpp"
#include "clconv/clconv.hpp"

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

/// A context and a queue of our own, for arrays in host memory.
class HostQueue {
 public:
  template <typename Byte>
  using Arrays = std::map<Role, nb::ndarray<Byte, nb::ndim<1>, nb::c_contig, nb::device::cpu>>;

  explicit HostQueue(uintptr_t device)
      : context_(core::create_context(handle_at<cl_device_id>(device))),
        queue_(core::create_queue(context_.get(), handle_at<cl_device_id>(device))) {}

  uintptr_t context() const { return address_of(context_.get()); }

  /// Copies the arrays to the device, runs the plan and copies the results back.
  void run(const Plan& plan, const Arrays<const uint8_t>& operands, const Arrays<uint8_t>& results, float alpha,
           float beta) const {
    std::vector<core::ClBuffer> buffers;
    const auto make_buffer = [&](size_t bytes, const void* contents) {
      return bytes == 0 ? nullptr : buffers.emplace_back(core::create_buffer(context_.get(), bytes, contents)).get();
    };
    Tensors tensors;
    for (const auto& [role, array] : operands) tensors[role] = make_buffer(array.size(), array.data());
    for (const auto& [role, array] : results) {
      tensors[role] = make_buffer(array.size(), beta == 0 ? nullptr : array.data());
    }
    plan.enqueue(queue_.get(), tensors, make_buffer(plan.workspace_bytes(), nullptr), {}, {alpha, beta}).wait();
    for (const auto& [role, array] : results) {
      if (array.size() == 0) continue;
      core::check_cl(clEnqueueReadBuffer(queue_.get(), tensors[role].buffer, CL_TRUE, 0, array.size(), array.data(), 0,
                                         nullptr, nullptr),
                     "clEnqueueReadBuffer");
    }
  }

 private:
  core::ClContext context_;
  core::ClQueue queue_;
};

/// Takes a buffer and an offset for each role, and returns an event that the caller owns.
uintptr_t enqueue(const Plan& plan, uintptr_t queue, const std::map<Role, std::pair<uintptr_t, size_t>>& places,
                  uintptr_t workspace, const std::vector<uintptr_t>& wait_for, float alpha, float beta) {
  Tensors tensors;
  for (const auto& [role, place] : places) tensors[role] = {handle_at<cl_mem>(place.first), place.second};
  std::vector<cl_event> events;
  events.reserve(wait_for.size());
  for (const uintptr_t event : wait_for) events.push_back(handle_at<cl_event>(event));
  Event done =
      plan.enqueue(handle_at<cl_command_queue>(queue), tensors, handle_at<cl_mem>(workspace), events, {alpha, beta});
  return address_of(done.release());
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
      .value("residual", Role::residual);
  nb::enum_<Type>(module, "Type")
      .value("f32", Type::f32)
      .value("f16", Type::f16)
      .value("bf16", Type::bf16)
      .value("i8", Type::i8)
      .value("i32", Type::i32);
  nb::class_<TensorInfo>(module, "TensorInfo")
      .def_ro("type", &TensorInfo::type)
      .def_ro("sizes", &TensorInfo::sizes)
      .def_ro("strides", &TensorInfo::strides);
  module.def("tensor_info", [](const std::string& words, Role role) { return Problem(words).tensor(role); });
}

void bind_plans(nb::module_& module) {
  const auto make_engine = [](Engine* self, uintptr_t context, uintptr_t device) {
    new (self) Engine(handle_at<cl_context>(context), handle_at<cl_device_id>(device));
  };
  const auto make_plan = [](Plan* self, const Engine& engine, const std::string& words, const std::string& kernel,
                            const std::vector<int32_t>& shifts) {
    new (self) Plan(engine, Problem(words), {.kernel = kernel, .shifts = shifts});
  };
  nb::class_<Engine>(module, "Engine").def("__init__", make_engine, WithoutGil());
  nb::class_<Plan>(module, "Plan")
      .def("__init__", make_plan, WithoutGil())
      .def_prop_ro("workspace_bytes", &Plan::workspace_bytes)
      .def("enqueue", enqueue, WithoutGil());
  nb::class_<HostQueue>(module, "HostQueue")
      .def(nb::init<uintptr_t>(), WithoutGil())
      .def_prop_ro("context", &HostQueue::context)
      .def("run", &HostQueue::run, WithoutGil());
}

}  // namespace
}  // namespace clconv

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param): nanobind's signature
  nb::register_exception_translator(clconv::translate);
  module.def("version", clconv::version);
  module.def("find_device", [](const std::string& name) { return clconv::address_of(clconv::find_device(name)); });
  clconv::bind_problems(module);
  clconv::bind_plans(module);
}
