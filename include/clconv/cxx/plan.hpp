// Part of clconv.hpp: plans, and how to enqueue them.
#ifndef CLCONV_CXX_PLAN_HPP
#define CLCONV_CXX_PLAN_HPP

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>

#include "clconv/cxx/engine.hpp"

namespace clconv {

/// Owns a cl_event.
class Event {
 public:
  Event() = default;
  explicit Event(cl_event event) noexcept : event_(event) {}

  void wait() const { detail::check(clconv_event_wait(get())); }
  cl_event get() const noexcept { return event_.get(); }
  cl_event release() noexcept { return event_.release(); }

 private:
  struct Release {
    void operator()(cl_event event) const noexcept { clconv_event_release(event); }
  };
  std::unique_ptr<std::remove_pointer_t<cl_event>, Release> event_;
};

/// A buffer, and an offset into it in elements.
struct Tensor {
  Tensor(cl_mem in_buffer = nullptr, size_t at_offset = 0) noexcept : buffer(in_buffer), offset(at_offset) {}
  cl_mem buffer;
  size_t offset;
};

/// A call's tensors: `{x, w, y}`, `{x, w, {y, offset}, bias}`, or each by name. A gradient takes the place of its
/// tensor, so bwd-data takes `{dx, w, dy}` and bwd-weights `{x, dw, dy}`.
struct Tensors {
  Tensor x{}, w{}, y{}, bias{}, scales{}, slopes{}, residual{};
  Tensor in_scales{}, in_shifts{}, x_zero{}, w_zero{}, y_zero{};

  Tensor& operator[](Role role) {
    const std::array all{&x,        &w,         &y,         &bias,   &scales, &slopes,
                         &residual, &in_scales, &in_shifts, &x_zero, &w_zero, &y_zero};
    return *all.at(static_cast<size_t>(role));
  }
};

namespace detail {

/// The tensors that have a buffer, as C takes them.
struct TensorList {
  explicit TensorList(Tensors tensors) {
    for (size_t role = 0; role < items.size(); ++role) {
      const Tensor& tensor = tensors[static_cast<Role>(role)];
      if (tensor.buffer != nullptr) items[count++] = {static_cast<clconv_role>(role), tensor.buffer, tensor.offset};
    }
  }

  std::array<clconv_tensor, CLCONV_Y_ZERO + 1> items{};
  size_t count = 0;
};

}  // namespace detail

/// result = act(alpha * scale * sum + bias + pre residual) + post residual + beta * result
struct EnqueueOptions {
  float alpha = 1;
  float beta = 0;               // with 0, the result is not read
  size_t workspace_offset = 0;  // in bytes, a multiple of CLCONV_WORKSPACE_ALIGNMENT
};

/// A problem with its kernels chosen and compiled. Many threads may enqueue it at once, and it may outlive its engine.
class Plan {
 public:
  Plan(const Engine& engine, const Problem& problem, const PlanOptions& options = {}) : log_(engine.log_) {
    const clconv_plan_options given = detail::to_c(options);
    handle_ = detail::create(clconv_plan_release, clconv_plan_create, engine.get(), problem.get(), &given);
  }

  /// The same layer at another batch and image size. With dynamic=1 this never compiles.
  Plan resized(int64_t n, List<int64_t> in) const {
    Plan other = *this;
    other.handle_ = detail::create(clconv_plan_release, clconv_plan_resized, get(), n, in.data(), in.size());
    return other;
  }

  /// For constant_w=1. Enqueues the work that writes prepared_w_bytes() to `buffer`, from the byte `offset` on, and
  /// returns a plan that is enqueued without w. `done`, unless null, receives the event of that work.
  Plan prepared(cl_command_queue queue, Tensor w, cl_mem buffer, size_t offset = 0, List<cl_event> wait_list = {},
                Event* done = nullptr) const {
    cl_event event = nullptr;
    Plan other = *this;
    other.handle_ =
        detail::create(clconv_plan_release, clconv_plan_prepared, get(), queue, w.buffer, w.offset, buffer, offset,
                       static_cast<cl_uint>(wait_list.size()), wait_list.data(), done != nullptr ? &event : nullptr);
    if (done != nullptr) *done = Event(event);
    return other;
  }

  /// Starts the work after the events in `wait_list`, and returns one that covers all of it. This never compiles,
  /// allocates or waits for the device. Calls that may overlap need a workspace each.
  Event enqueue(cl_command_queue queue, const Tensors& tensors, cl_mem workspace = nullptr,
                List<cl_event> wait_list = {}, const EnqueueOptions& options = {}) const {
    cl_event event = nullptr;
    start(queue, tensors, workspace, wait_list, options, &event);
    return Event(event);
  }

  /// The same without the cost of an event, which an in-order queue seldom needs.
  void submit(cl_command_queue queue, const Tensors& tensors, cl_mem workspace = nullptr, List<cl_event> wait_list = {},
              const EnqueueOptions& options = {}) const {
    start(queue, tensors, workspace, wait_list, options, nullptr);
  }

  Problem problem() const { return Problem(*info().problem); }
  std::string kernel() const { return info().kernel; }
  Origin origin() const { return static_cast<Origin>(info().origin); }
  size_t workspace_bytes() const { return info().workspace_bytes; }
  size_t launches() const { return info().launches; }
  size_t prepared_w_bytes() const { return info().prepared_w_bytes; }
  bool is_prepared() const { return info().is_prepared != 0; }

  /// Writes the sources, build logs, binaries and manifest to a subfolder of `dir`, and returns its path.
  /// If files of an earlier dump there were edited, it writes nothing and throws.
  std::string dump(const std::string& dir) const { return detail::text(clconv_plan_dump, get(), dir.c_str()); }

  /// The same, but it overwrites edits.
  std::string force_dump(const std::string& dir) const {
    return detail::text(clconv_plan_force_dump, get(), dir.c_str());
  }

  const clconv_plan* get() const noexcept { return handle_.get(); }

 private:
  clconv_plan_info info() const { return detail::info<clconv_plan_info>(clconv_plan_get_info, get()); }

  void start(cl_command_queue queue, const Tensors& tensors, cl_mem workspace, List<cl_event> wait_list,
             const EnqueueOptions& options, cl_event* event) const {
    const detail::TensorList listed(tensors);
    const clconv_enqueue_options given{sizeof(given), options.alpha, options.beta, options.workspace_offset};
    detail::check(clconv_plan_enqueue(get(), queue, listed.items.data(), listed.count, workspace, &given,
                                      static_cast<cl_uint>(wait_list.size()), wait_list.data(), event));
  }

  std::shared_ptr<Log> log_;  // the engine's, which the library may call for as long as a plan lives
  std::shared_ptr<clconv_plan> handle_;
};

}  // namespace clconv

#endif  // CLCONV_CXX_PLAN_HPP
