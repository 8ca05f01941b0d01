// Part of clconv.hpp: problems.
#ifndef CLCONV_CXX_PROBLEM_HPP
#define CLCONV_CXX_PROBLEM_HPP

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "clconv/cxx/common.hpp"

namespace clconv {

struct TensorInfo {
  bool used = false;     // false if the problem has no such tensor
  bool written = false;  // the result and the bias gradient
  Type type = Type::f32;
  std::vector<int64_t> sizes;    // N or K, then C, then the spatial axes, whatever the layout
  std::vector<int64_t> strides;  // in elements
  size_t bytes = 0;              // what the buffer must hold after the tensor's offset
};

/// A layer and a pass. Each key of the problem text is a setter that chains, and a getter:
/// `Problem().c(3).k(64).in({224, 224}).filter(7).stride(2)`. A getter gives what was set, and so nothing for an unset
/// field whose default depends on others. An empty list or std::nullopt restores a default.
class Problem {
 public:
  using Values = std::vector<int64_t>;

  Problem() : Problem(std::string()) {}
  explicit Problem(const std::string& words)
      : handle_(detail::create(clconv_problem_release, clconv_problem_create, words.c_str())) {}
  Problem(const Problem& other) : Problem(*other.get()) {}
  Problem(Problem&&) noexcept = default;
  Problem& operator=(Problem other) noexcept {
    handle_.swap(other.handle_);
    return *this;
  }
  ~Problem() = default;

  /// Applies further words. If one is wrong, the problem stays as it was.
  Problem& parse(const std::string& words) { return checked(clconv_problem_parse(handle_.get(), words.c_str())); }
  std::string text() const { return detail::text(clconv_problem_text, get()); }
  void validate() const { detail::check(clconv_problem_validate(get())); }
  const clconv_problem* get() const noexcept { return handle_.get(); }

  /// The type, shape and size of one tensor: this is how to learn the output's shape.
  TensorInfo tensor(Role role) const {
    const auto found = detail::info<clconv_tensor_info>(clconv_problem_tensor, get(), static_cast<clconv_role>(role));
    const auto axes = [&](const int64_t* values) { return Values(values, values + found.axes); };
    return {found.used != 0,   found.written != 0,  static_cast<Type>(found.type),
            axes(found.sizes), axes(found.strides), found.bytes};
  }

  Problem& name(const std::string& name) { return checked(clconv_problem_set_name(handle_.get(), name.c_str())); }
  std::string name() const { return detail::text(clconv_problem_get_name, get()); }

  Problem& n(int64_t value) { return set(CLCONV_FIELD_N, value); }
  Problem& c(std::optional<int64_t> value) { return set(CLCONV_FIELD_C, value); }
  Problem& k(std::optional<int64_t> value) { return set(CLCONV_FIELD_K, value); }
  Problem& groups(int64_t value) { return set(CLCONV_FIELD_GROUPS, value); }
  Problem& in(List<int64_t> values) { return set_list(CLCONV_FIELD_IN, values); }
  Problem& filter(List<int64_t> values) { return set_list(CLCONV_FIELD_FILTER, values); }
  Problem& stride(List<int64_t> values) { return set_list(CLCONV_FIELD_STRIDE, values); }
  Problem& dilation(List<int64_t> values) { return set_list(CLCONV_FIELD_DILATION, values); }
  Problem& upsample(List<int64_t> values) { return set_list(CLCONV_FIELD_UPSAMPLE, values); }
  Problem& pad(List<int64_t> values) { return set_list(CLCONV_FIELD_PAD, values); }
  Problem& pad_end(List<int64_t> values) { return set_list(CLCONV_FIELD_PAD_END, values); }
  Problem& transposed(bool value) { return set(CLCONV_FIELD_TRANSPOSED, value); }
  Problem& output_pad(List<int64_t> values) { return set_list(CLCONV_FIELD_OUTPUT_PAD, values); }
  Problem& op(Op value) { return set(CLCONV_FIELD_OP, value); }
  Problem& edge(Edge value) { return set(CLCONV_FIELD_EDGE, value); }
  Problem& pass(Pass value) { return set(CLCONV_FIELD_PASS, value); }
  Problem& type(Type value) { return set(CLCONV_FIELD_TYPE, value); }
  Problem& out_type(std::optional<Type> value) { return set(CLCONV_FIELD_OUT_TYPE, value); }
  Problem& layout(Layout value) { return set(CLCONV_FIELD_LAYOUT, value); }
  Problem& filter_layout(std::optional<FilterLayout> value) { return set(CLCONV_FIELD_FILTER_LAYOUT, value); }
  Problem& x_strides(List<int64_t> values) { return set_list(CLCONV_FIELD_X_STRIDES, values); }
  Problem& w_strides(List<int64_t> values) { return set_list(CLCONV_FIELD_W_STRIDES, values); }
  Problem& y_strides(List<int64_t> values) { return set_list(CLCONV_FIELD_Y_STRIDES, values); }
  Problem& residual_strides(List<int64_t> values) { return set_list(CLCONV_FIELD_RESIDUAL_STRIDES, values); }
  Problem& align(int64_t value) { return set(CLCONV_FIELD_ALIGN, value); }
  Problem& bias(bool value) { return set(CLCONV_FIELD_BIAS, value); }
  Problem& bias_type(Type value) { return set(CLCONV_FIELD_BIAS_TYPE, value); }
  Problem& scales(bool value) { return set(CLCONV_FIELD_SCALES, value); }
  Problem& residual(Residual value) { return set(CLCONV_FIELD_RESIDUAL, value); }
  Problem& act(Activation value) { return set(CLCONV_FIELD_ACT, value); }
  Problem& math(Math value) { return set(CLCONV_FIELD_MATH, value); }
  Problem& deterministic(bool value) { return set(CLCONV_FIELD_DETERMINISTIC, value); }
  Problem& workspace_limit(std::optional<int64_t> value) { return set(CLCONV_FIELD_WORKSPACE_LIMIT, value); }
  Problem& work_groups(std::optional<int64_t> value) { return set(CLCONV_FIELD_WORK_GROUPS, value); }
  Problem& dynamic(bool value) { return set(CLCONV_FIELD_DYNAMIC, value); }
  Problem& constant_w(bool value) { return set(CLCONV_FIELD_CONSTANT_W, value); }
  Problem& pad_mode(PadMode value) { return set(CLCONV_FIELD_PAD_MODE, value); }
  Problem& nearest(List<int64_t> values) { return set_list(CLCONV_FIELD_NEAREST, values); }
  Problem& pixel_shuffle(int64_t value) { return set(CLCONV_FIELD_PIXEL_SHUFFLE, value); }
  Problem& in_affine(bool value) { return set(CLCONV_FIELD_IN_AFFINE, value); }
  Problem& in_act(Activation value) { return set(CLCONV_FIELD_IN_ACT, value); }
  Problem& w_type(std::optional<Type> value) { return set(CLCONV_FIELD_W_TYPE, value); }
  Problem& x_zero(bool value) { return set(CLCONV_FIELD_X_ZERO, value); }
  Problem& w_zero(FilterZero value) { return set(CLCONV_FIELD_W_ZERO, value); }
  Problem& y_zero(bool value) { return set(CLCONV_FIELD_Y_ZERO, value); }
  Problem& act_param(float value) { return set_real(CLCONV_REAL_ACT_PARAM, value); }
  Problem& act_param2(float value) { return set_real(CLCONV_REAL_ACT_PARAM2, value); }
  Problem& in_act_param(float value) { return set_real(CLCONV_REAL_IN_ACT_PARAM, value); }
  Problem& in_act_param2(float value) { return set_real(CLCONV_REAL_IN_ACT_PARAM2, value); }

  int64_t n() const { return one<int64_t>(CLCONV_FIELD_N); }
  std::optional<int64_t> c() const { return if_set<int64_t>(CLCONV_FIELD_C); }
  std::optional<int64_t> k() const { return if_set<int64_t>(CLCONV_FIELD_K); }
  int64_t groups() const { return one<int64_t>(CLCONV_FIELD_GROUPS); }
  Values in() const { return list(CLCONV_FIELD_IN); }
  Values filter() const { return list(CLCONV_FIELD_FILTER); }
  Values stride() const { return list(CLCONV_FIELD_STRIDE); }
  Values dilation() const { return list(CLCONV_FIELD_DILATION); }
  Values upsample() const { return list(CLCONV_FIELD_UPSAMPLE); }
  Values pad() const { return list(CLCONV_FIELD_PAD); }
  Values pad_end() const { return list(CLCONV_FIELD_PAD_END); }
  bool transposed() const { return one<bool>(CLCONV_FIELD_TRANSPOSED); }
  Values output_pad() const { return list(CLCONV_FIELD_OUTPUT_PAD); }
  Op op() const { return one<Op>(CLCONV_FIELD_OP); }
  Edge edge() const { return one<Edge>(CLCONV_FIELD_EDGE); }
  Pass pass() const { return one<Pass>(CLCONV_FIELD_PASS); }
  Type type() const { return one<Type>(CLCONV_FIELD_TYPE); }
  std::optional<Type> out_type() const { return if_set<Type>(CLCONV_FIELD_OUT_TYPE); }
  Layout layout() const { return one<Layout>(CLCONV_FIELD_LAYOUT); }
  std::optional<FilterLayout> filter_layout() const { return if_set<FilterLayout>(CLCONV_FIELD_FILTER_LAYOUT); }
  Values x_strides() const { return list(CLCONV_FIELD_X_STRIDES); }
  Values w_strides() const { return list(CLCONV_FIELD_W_STRIDES); }
  Values y_strides() const { return list(CLCONV_FIELD_Y_STRIDES); }
  Values residual_strides() const { return list(CLCONV_FIELD_RESIDUAL_STRIDES); }
  int64_t align() const { return one<int64_t>(CLCONV_FIELD_ALIGN); }
  bool bias() const { return one<bool>(CLCONV_FIELD_BIAS); }
  Type bias_type() const { return one<Type>(CLCONV_FIELD_BIAS_TYPE); }
  bool scales() const { return one<bool>(CLCONV_FIELD_SCALES); }
  Residual residual() const { return one<Residual>(CLCONV_FIELD_RESIDUAL); }
  Activation act() const { return one<Activation>(CLCONV_FIELD_ACT); }
  Math math() const { return one<Math>(CLCONV_FIELD_MATH); }
  bool deterministic() const { return one<bool>(CLCONV_FIELD_DETERMINISTIC); }
  std::optional<int64_t> workspace_limit() const { return if_set<int64_t>(CLCONV_FIELD_WORKSPACE_LIMIT); }
  std::optional<int64_t> work_groups() const { return if_set<int64_t>(CLCONV_FIELD_WORK_GROUPS); }
  bool dynamic() const { return one<bool>(CLCONV_FIELD_DYNAMIC); }
  bool constant_w() const { return one<bool>(CLCONV_FIELD_CONSTANT_W); }
  PadMode pad_mode() const { return one<PadMode>(CLCONV_FIELD_PAD_MODE); }
  Values nearest() const { return list(CLCONV_FIELD_NEAREST); }
  int64_t pixel_shuffle() const { return one<int64_t>(CLCONV_FIELD_PIXEL_SHUFFLE); }
  bool in_affine() const { return one<bool>(CLCONV_FIELD_IN_AFFINE); }
  Activation in_act() const { return one<Activation>(CLCONV_FIELD_IN_ACT); }
  std::optional<Type> w_type() const { return if_set<Type>(CLCONV_FIELD_W_TYPE); }
  bool x_zero() const { return one<bool>(CLCONV_FIELD_X_ZERO); }
  FilterZero w_zero() const { return one<FilterZero>(CLCONV_FIELD_W_ZERO); }
  bool y_zero() const { return one<bool>(CLCONV_FIELD_Y_ZERO); }
  float act_param() const { return real(CLCONV_REAL_ACT_PARAM); }
  float act_param2() const { return real(CLCONV_REAL_ACT_PARAM2); }
  float in_act_param() const { return real(CLCONV_REAL_IN_ACT_PARAM); }
  float in_act_param2() const { return real(CLCONV_REAL_IN_ACT_PARAM2); }

 private:
  friend class Plan;
  explicit Problem(const clconv_problem& other)
      : handle_(detail::create(clconv_problem_release, clconv_problem_copy, &other)) {}

  Problem& checked(clconv_status status) {
    detail::check(status);
    return *this;
  }
  Problem& set_list(clconv_field field, List<int64_t> values) {
    return checked(clconv_problem_set(handle_.get(), field, values.data(), values.size()));
  }
  template <typename T>
  Problem& set(clconv_field field, T value) {
    return set_list(field, static_cast<int64_t>(value));
  }
  template <typename T>
  Problem& set(clconv_field field, std::optional<T> value) {
    return value ? set(field, *value) : set_list(field, {});
  }
  Problem& set_real(clconv_real_field field, float value) {
    return checked(clconv_problem_set_real(handle_.get(), field, value));
  }

  float real(clconv_real_field field) const {
    float value = 0;
    detail::check(clconv_problem_get_real(get(), field, &value));
    return value;
  }
  Values list(clconv_field field) const {
    std::array<int64_t, CLCONV_MAX_AXES> values{};
    size_t count = 0;
    detail::check(clconv_problem_get(get(), field, values.data(), &count));
    return {values.data(), values.data() + count};
  }
  template <typename T>
  std::optional<T> if_set(clconv_field field) const {
    const Values values = list(field);
    return values.empty() ? std::nullopt : std::optional<T>(static_cast<T>(values[0]));
  }
  template <typename T>
  T one(clconv_field field) const {
    return if_set<T>(field).value_or(T{});
  }

  std::unique_ptr<clconv_problem, void (*)(clconv_problem*)> handle_;
};

}  // namespace clconv

#endif  // CLCONV_CXX_PROBLEM_HPP
