// The filter slides over an image, which is x, or y in a transposed layer. Tap r of window o lies at
//   o * stride + r * dilation - pad
// of that image after its elements are repeated or spread out. Positions beyond its ends are the padding.
#include "reference/axis_walk.hpp"

#include <algorithm>
#include <optional>

#include "problem/shapes.hpp"

namespace clconv::core {
namespace {

class Walk {
 public:
  Walk(const Problem& problem, const Axis& axis, const std::function<void(const AxisRun&)>& visit)
      : axis_(axis),
        pad_mode_(problem.pad_mode),
        transposed_(problem.transposed),
        windows_(transposed_ ? axis.in : axis.out),
        spacing_(axis.nearest * axis.upsample),
        extent_((transposed_ ? axis.out : axis.in) * spacing_),
        visit_(&visit) {}

  void of_window(int64_t window) {
    for (int64_t tap = 0; tap < axis_.filter; ++tap) meet(window, tap);
  }

  /// Windows that are `nearest` apart meet evenly spaced elements, and so make long runs.
  void of_tap(int64_t tap) {
    for (int64_t first = 0; first < std::min(axis_.nearest, windows_); ++first) {
      for (int64_t window = first; window < windows_; window += axis_.nearest) meet(window, tap);
    }
  }

  void of_element(int64_t element) {
    const auto search = [&](int64_t begin, int64_t end) {
      for (int64_t position = begin; position < end; ++position) {
        if (element_at(position) == element) of_position(position);
      }
    };
    search(element * spacing_, (element * spacing_) + axis_.nearest);
    if (pad_mode_ == PadMode::zeros) return;
    search(-axis_.pad, 0);
    search(extent_, extent_ + axis_.pad_end);
  }

  void end_run() {
    if (run_.count > 0) (*visit_)(run_);
    run_ = {};
  }

 private:
  /// Nothing for a zero.
  std::optional<int64_t> element_at(int64_t position) const {
    if (position < 0 || position >= extent_) {
      switch (pad_mode_) {
        case PadMode::zeros: return std::nullopt;
        case PadMode::reflect: position = position < 0 ? -position : (2 * (extent_ - 1)) - position; break;
        case PadMode::replicate: position = std::clamp<int64_t>(position, 0, extent_ - 1); break;
        case PadMode::circular: position += position < 0 ? extent_ : -extent_; break;
      }
    }
    if (position % axis_.upsample != 0) return std::nullopt;
    return position / spacing_;
  }

  void of_position(int64_t position) {
    for (int64_t tap = 0; tap < axis_.filter; ++tap) {
      const int64_t start = position + axis_.pad - (tap * axis_.dilation);
      if (start >= 0 && start % axis_.stride == 0 && start / axis_.stride < windows_) meet(start / axis_.stride, tap);
    }
  }

  void meet(int64_t window, int64_t tap) {
    const std::optional<int64_t> element = element_at((window * axis_.stride) + (tap * axis_.dilation) - axis_.pad);
    if (!element) return;
    const Places places = transposed_ ? Places{window, tap, *element} : Places{*element, tap, window};
    bool continues = true;
    for (size_t of = 0; of < places.size(); ++of) {
      if (run_.count == 1) run_.step[of] = places[of] - run_.first[of];
      continues = continues && places[of] == run_.first[of] + (run_.count * run_.step[of]);
    }
    if (!continues) end_run();
    if (run_.count++ == 0) run_.first = places;
  }

  Axis axis_;
  PadMode pad_mode_;
  bool transposed_;
  int64_t windows_;
  int64_t spacing_;  // the positions that an element takes
  int64_t extent_;   // those of the image
  const std::function<void(const AxisRun&)>* visit_;
  AxisRun run_;
};

}  // namespace

void walk_axis(const Problem& problem, const Axis& axis, int64_t place,
               const std::function<void(const AxisRun&)>& visit) {
  Walk walk(problem, axis, visit);
  const Role result = result_role(problem);
  if (result == Role::w) {
    walk.of_tap(place);
  } else if (result == (problem.transposed ? Role::y : Role::x)) {
    walk.of_element(place);
  } else {
    walk.of_window(place);
  }
  walk.end_run();
}

}  // namespace clconv::core
