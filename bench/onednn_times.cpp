// Times oneDNN's native CPU convolution in f32. x and y have the problem's layout. The filters have the one that oneDNN
// prefers, as in an application that reorders them once.
#include <algorithm>
#include <dnnl.hpp>
#include <unordered_map>

#include "cli/sweep.hpp"
#include "harness.hpp"
#include "problem/shapes.hpp"
#include "reference/pattern.hpp"
#include "trial/trial.hpp"

namespace clconv::bench {
namespace {

using Dims = dnnl::memory::dims;
using Desc = dnnl::memory::desc;
constexpr auto kF32 = dnnl::memory::data_type::f32;
constexpr auto kAlgorithm = dnnl::algorithm::convolution_direct;

/// A layer in oneDNN's terms.
struct Layer {
  explicit Layer(const core::Problem& problem) {
    const auto shape = [&](core::Role role) { return core::shape_of(problem, role).value_or(core::TensorShape()); };
    x = Desc(shape(core::Role::x).sizes, kF32, shape(core::Role::x).strides);
    y = Desc(shape(core::Role::y).sizes, kF32, shape(core::Role::y).strides);
    Dims filters = shape(core::Role::w).sizes;
    if (problem.groups > 1) {
      filters.front() /= problem.groups;
      filters.insert(filters.begin(), problem.groups);
    }
    w = Desc(filters, kF32, dnnl::memory::format_tag::any);
    for (const core::Axis& axis : core::axes_of(problem)) {
      stride.push_back(axis.stride);
      gaps.push_back(axis.dilation - 1);
      pad.push_back(axis.pad);
      pad_end.push_back(axis.pad_end);
    }
  }

  Desc x, w, y;
  Dims stride, gaps, pad, pad_end;
};

/// `hint` is the forward pass, for a gradient.
template <typename Primitive, typename... Hint>
typename Primitive::primitive_desc describe(const dnnl::engine& engine, const Layer& layer, const Hint&... hint) {
  const auto with = [&](auto... kinds) -> typename Primitive::primitive_desc {
#if DNNL_VERSION_MAJOR >= 3
    return {engine, kinds..., layer.x, layer.w, layer.y, layer.stride, layer.gaps, layer.pad, layer.pad_end, hint...};
#else
    return {{kinds..., layer.x, layer.w, layer.y, layer.stride, layer.gaps, layer.pad, layer.pad_end}, engine, hint...};
#endif
  };
  if constexpr (sizeof...(Hint) == 0) {
    return with(dnnl::prop_kind::forward_training, kAlgorithm);
  } else {
    return with(kAlgorithm);
  }
}

dnnl::memory random_memory(const Desc& desc, const dnnl::engine& engine) {
  const core::Pattern pattern{.exponent = 126, .fraction = (1U << 23U) - 1};  // of size 1/16 to 1
  dnnl::memory memory(desc, engine);
  auto* values = static_cast<float*>(memory.get_data_handle());
  for (size_t i = 0; i < desc.get_size() / sizeof(float); ++i) values[i] = pattern.at(static_cast<int64_t>(i));
  return memory;
}

double time_primitive(const core::TimingOptions& method, const dnnl::primitive_desc& desc,
                      std::initializer_list<int> roles) {
  const dnnl::engine engine = desc.get_engine();
  std::unordered_map<int, dnnl::memory> arguments;
  for (const int role : roles) arguments[role] = random_memory(desc.query_md(dnnl::query::exec_arg_md, role), engine);
  const dnnl::primitive primitive(desc);
  dnnl::stream stream(engine);
  const auto run = [&](int calls) {
    for (int call = 0; call < calls; ++call) primitive.execute(stream, arguments);
    stream.wait();
  };
  run(2);
  const int calls = std::max(method.calls, static_cast<int>(method.batch_us / elapsed_us([&] { run(1); })));
  std::vector<double> times(method.batches);
  for (double& time : times) time = elapsed_us([&] { run(calls); }) / calls;
  return median(times);
}

double time_problem(const core::Problem& problem, const core::TimingOptions& method) {
  if (problem.type != core::Type::f32) throw std::runtime_error("only f32 is compared");
  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  const Layer layer(problem);
  const auto forward = describe<dnnl::convolution_forward>(engine, layer);
  if (problem.pass == core::Pass::bwd_data) {
    return time_primitive(method, describe<dnnl::convolution_backward_data>(engine, layer, forward),
                          {DNNL_ARG_DIFF_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DIFF_DST});
  }
  if (problem.pass == core::Pass::bwd_weights) {
    return time_primitive(method, describe<dnnl::convolution_backward_weights>(engine, layer, forward),
                          {DNNL_ARG_SRC, DNNL_ARG_DIFF_WEIGHTS, DNNL_ARG_DIFF_DST});
  }
  return time_primitive(method, forward, {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST});
}

void time_onednn(const cli::Options& options, cli::Console& console) {
  time_cases(cli::read_cases(options), "cpu", console,
             [&](const core::Problem& problem) { return time_problem(problem, cli::timing_of(options)); });
}

}  // namespace
}  // namespace clconv::bench

int main(int argc, char** argv) { return clconv::bench::run_program(argc, argv, clconv::bench::time_onednn); }
