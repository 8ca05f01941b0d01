#include "problem/fields.hpp"

#include <optional>
#include <utility>

#include "problem/keys.hpp"
#include "problem/words.hpp"

namespace clconv::core {
namespace {

template <size_t Count>
using Names = std::array<std::string_view, Count>;

constexpr Names<2> kFlags = {"0", "1"};
constexpr Names<3> kPasses = {"fwd", "bwd-data", "bwd-weights"};
constexpr Names<3> kLayouts = {"nchw", "nhwc", "chwn"};
constexpr Names<4> kFilterLayouts = {"kcrs", "krsc", "crsk", "rsck"};
constexpr Names<3> kResiduals = {"none", "pre", "post"};
constexpr Names<16> kActivations = {"none",      "relu",     "relu6",   "leaky_relu", "prelu",     "gelu",
                                    "gelu_tanh", "silu",     "sigmoid", "tanh",       "hardswish", "hardsigmoid",
                                    "mish",      "softplus", "elu",     "clip"};
constexpr Names<4> kMaths = {"default", "strict", "tf32", "bf16x3"};
constexpr Names<2> kOps = {"conv", "shift"};
constexpr Names<2> kEdges = {"zero", "keep"};
constexpr Names<4> kPadModes = {"zeros", "reflect", "replicate", "circular"};
constexpr Names<3> kFilterZeros = {"0", "1", "channel"};

constexpr size_t kMaxAxes = 3;
constexpr size_t kMaxStrides = 2 + kMaxAxes;

template <typename T>
void assign(T& member, std::span<const int64_t> values) {
  member = static_cast<T>(values.front());
}
template <typename T>
void assign(std::optional<T>& member, std::span<const int64_t> values) {
  member = static_cast<T>(values.front());
}
void assign(std::vector<int64_t>& member, std::span<const int64_t> values) {
  member.assign(values.begin(), values.end());
}

template <typename T>
std::vector<int64_t> values_of(const T& member) {
  return {static_cast<int64_t>(member)};
}
template <typename T>
std::vector<int64_t> values_of(const std::optional<T>& member) {
  return member ? values_of(*member) : std::vector<int64_t>();
}
std::vector<int64_t> values_of(const std::vector<int64_t>& member) { return member; }

template <auto Member>
constexpr Key numbers(std::string_view name, size_t max_values, std::string_view other_names = "") {
  return {
      .name = name,
      .other_names = other_names,
      .choices = {},
      .max_values = max_values,
      .store =
          [](Problem& problem, std::span<const int64_t> values) {
            problem.*Member = Problem().*Member;
            if (!values.empty()) assign(problem.*Member, values);
          },
      .load = [](const Problem& problem) { return values_of(problem.*Member); },
      .is_default = [](const Problem& problem) { return problem.*Member == Problem().*Member; },
  };
}

template <auto Member>
constexpr Key choice(std::string_view name, std::span<const std::string_view> choices,
                     std::string_view other_names = "") {
  Key key = numbers<Member>(name, 1, other_names);
  key.choices = choices;
  return key;
}

constexpr std::array<Key, kFieldCount> kKeys = {
    numbers<&Problem::n>("n", 1, "batch batch_size batchsize mb"),
    numbers<&Problem::c>("c", 1, "channels in_channels ic cin"),
    numbers<&Problem::k>("k", 1, "filters out_channels oc cout"),
    numbers<&Problem::groups>("groups", 1, "g group_count"),
    numbers<&Problem::in>("in", kMaxAxes, "input image size h w height width"),
    numbers<&Problem::filter>("filter", kMaxAxes, "kernel kernel_size ksize window r s"),
    numbers<&Problem::stride>("stride", kMaxAxes),
    numbers<&Problem::dilation>("dilation", kMaxAxes, "dilate rate"),
    numbers<&Problem::upsample>("upsample", kMaxAxes, "lhs_dilation"),
    numbers<&Problem::pad>("pad", kMaxAxes, "padding p"),
    numbers<&Problem::pad_end>("pad_end", kMaxAxes),
    choice<&Problem::transposed>("transposed", kFlags, "deconv trans"),
    numbers<&Problem::output_pad>("output_pad", kMaxAxes, "output_padding"),
    choice<&Problem::op>("op", kOps),
    choice<&Problem::edge>("edge", kEdges),
    choice<&Problem::pass>("pass", kPasses, "dir direction"),
    choice<&Problem::type>("type", kTypeNames, "dtype dt precision"),
    choice<&Problem::out_type>("out_type", kTypeNames, "output_type"),
    choice<&Problem::layout>("layout", kLayouts, "format data_format"),
    choice<&Problem::filter_layout>("filter_layout", kFilterLayouts, "weight_layout"),
    numbers<&Problem::x_strides>("x_strides", kMaxStrides),
    numbers<&Problem::w_strides>("w_strides", kMaxStrides),
    numbers<&Problem::y_strides>("y_strides", kMaxStrides),
    numbers<&Problem::residual_strides>("residual_strides", kMaxStrides),
    numbers<&Problem::align>("align", 1, "alignment"),
    choice<&Problem::bias>("bias", kFlags),
    choice<&Problem::bias_type>("bias_type", kTypeNames),
    choice<&Problem::scales>("scales", kFlags),
    choice<&Problem::residual>("residual", kResiduals),
    choice<&Problem::act>("act", kActivations, "activation"),
    choice<&Problem::math>("math", kMaths),
    choice<&Problem::deterministic>("deterministic", kFlags),
    numbers<&Problem::workspace_limit>("workspace_limit", 1, "workspace"),
    numbers<&Problem::work_groups>("work_groups", 1),
    choice<&Problem::dynamic>("dynamic", kFlags),
    choice<&Problem::constant_w>("constant_w", kFlags, "constant const_w constant_weights"),
    choice<&Problem::pad_mode>("pad_mode", kPadModes, "padding_mode"),
    numbers<&Problem::nearest>("nearest", kMaxAxes, "scale_factor interpolate resize"),
    numbers<&Problem::pixel_shuffle>("pixel_shuffle", 1, "upscale_factor depth_to_space"),
    choice<&Problem::in_affine>("in_affine", kFlags),
    choice<&Problem::in_act>("in_act", kActivations),
    choice<&Problem::w_type>("w_type", kTypeNames, "weight_type filter_type"),
    choice<&Problem::x_zero>("x_zero", kFlags, "x_zero_point"),
    choice<&Problem::w_zero>("w_zero", kFilterZeros, "w_zero_point"),
    choice<&Problem::y_zero>("y_zero", kFlags, "y_zero_point"),
};

}  // namespace

void Key::set(Problem& problem, std::span<const int64_t> values) const {
  if (values.size() > max_values) {
    reject_problem(name, " has ", values.size(), " values: give ", max_values == 1 ? "" : "at most ", max_values);
  }
  if (!choices.empty() && !values.empty() && (values[0] < 0 || std::cmp_greater_equal(values[0], choices.size()))) {
    reject_problem(name, '=', values[0], " is out of range: give 0 to ", choices.size() - 1);
  }
  store(problem, values);
}

std::string Key::word(const Problem& problem) const {
  const std::vector<int64_t> values = load(problem);
  if (!choices.empty() && !values.empty()) return concat(name, '=', choices[static_cast<size_t>(values[0])]);
  return concat(name, '=', join(values, max_values == kMaxStrides ? "," : "x"));
}

const std::array<Key, kFieldCount>& all_keys() { return kKeys; }

const Key& key_for(Field field) {
  const int index = static_cast<int>(field);
  if (index < 0 || index >= kFieldCount) {
    fail(Status::invalid_argument, "field ", index, " is unknown: give a clconv_field, from 0 to ", kFieldCount - 1);
  }
  return kKeys[static_cast<size_t>(index)];
}

void set_field(Problem& problem, Field field, std::span<const int64_t> values) { key_for(field).set(problem, values); }
std::vector<int64_t> get_field(const Problem& problem, Field field) { return key_for(field).load(problem); }

std::string_view name_of(Field field) { return key_for(field).name; }
std::string_view name_of(Pass pass) { return kPasses.at(static_cast<size_t>(pass)); }
std::string_view name_of(Layout layout) { return kLayouts.at(static_cast<size_t>(layout)); }
std::string_view name_of(FilterLayout layout) { return kFilterLayouts.at(static_cast<size_t>(layout)); }
std::string_view name_of(Residual residual) { return kResiduals.at(static_cast<size_t>(residual)); }
std::string_view name_of(Activation act) { return kActivations.at(static_cast<size_t>(act)); }
std::string_view name_of(Math math) { return kMaths.at(static_cast<size_t>(math)); }
std::string_view name_of(Op op) { return kOps.at(static_cast<size_t>(op)); }
std::string_view name_of(Edge edge) { return kEdges.at(static_cast<size_t>(edge)); }
std::string_view name_of(PadMode mode) { return kPadModes.at(static_cast<size_t>(mode)); }

}  // namespace clconv::core
