// A tour of the C++ API. docs/api.md and docs/migrating.md quote it.
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <clconv/clconv.hpp>
#include <exception>
#include <iostream>
#include <string_view>
#include <vector>

namespace {

using clconv::Role;

/// A buffer of at least that many bytes, full of ones.
cl::Buffer allocate(const cl::Context& context, size_t bytes) {
  std::vector<float> ones(bytes / sizeof(float) + 1, 1);
  return {context, ones.begin(), ones.end(), false};
}

void run_a_layer(const cl::Context& context, const cl::Device& device, const cl::CommandQueue& queue) {
  const clconv::Engine engine(context(), device());
  const clconv::Problem problem("n=2 c=16 k=32 in=28x28 filter=3x3 pad=1 bias=1 act=relu");
  const clconv::Plan plan(engine, problem);  // chooses and compiles

  const cl::Buffer x = allocate(context, problem.tensor(Role::x).bytes);
  const cl::Buffer w = allocate(context, problem.tensor(Role::w).bytes);
  const cl::Buffer y = allocate(context, problem.tensor(Role::y).bytes);
  const cl::Buffer bias = allocate(context, problem.tensor(Role::bias).bytes);
  const cl::Buffer workspace = allocate(context, plan.workspace_bytes());

  plan.enqueue(queue(), {x(), w(), y(), bias()}, workspace()).wait();
  std::cout << "ran " << plan.kernel() << '\n';

  const clconv::Event first = plan.enqueue(queue(), {x(), w(), y(), bias()}, workspace());
  clconv::EnqueueOptions options;
  options.beta = 1;  // adds to y
  plan.enqueue(queue(), {x(), w(), y(), bias()}, workspace(), {first.get()}, options).wait();
}

void describe_by_fields() {
  auto stem = clconv::Problem().n(8).c(3).k(64).in({224, 224}).filter(7).stride(2).pad(3);
  stem.type(clconv::Type::f16).layout(clconv::Layout::nhwc);
  const clconv::TensorInfo y = stem.tensor(Role::y);  // y.sizes is {8, 64, 112, 112}
  std::cout << stem.text() << " writes " << y.bytes << " bytes\n";
}

void run_a_sequence(const cl::Context& context, const clconv::Engine& engine, const cl::CommandQueue& queue) {
  const clconv::Problem layer("n=2 c=16 k=16 in=28x28 filter=3x3 pad=1 act=relu");
  const auto make = [&](Role role) { return allocate(context, layer.tensor(role).bytes); };
  const cl::Buffer x = make(Role::x), next_x = make(Role::x), hidden = make(Role::y), y = make(Role::y);
  const cl::Buffer w1 = make(Role::w), w2 = make(Role::w);

  clconv::Recording recording(engine);
  recording.add(layer, {x(), w1(), hidden()});
  recording.add(layer, {hidden(), w2(), y()});
  const clconv::Sequence sequence(recording);  // chooses and compiles

  const cl::Buffer workspace = allocate(context, sequence.workspace_bytes());
  sequence.enqueue(queue(), workspace()).wait();

  clconv::Tensors changed;
  changed.x = next_x();
  sequence.rebound({{0, changed}}).enqueue(queue(), workspace()).wait();  // call 0 reads next_x
}

void write_into_a_view(const cl::Context& context, const clconv::Engine& engine, const cl::CommandQueue& queue) {
  const cl::Buffer w = allocate(context, sizeof(float) * 8 * 16);
  const cl::Buffer features = allocate(context, sizeof(float) * 2 * 24 * 10 * 10);

  // Reads channels 0 to 15 of a 2 x 24 x 10 x 10 tensor, and writes its channels 16 to 23.
  clconv::Problem slice("n=2 c=16 k=8 in=10x10 filter=1 workspace_limit=0");
  slice.x_strides({2400, 100, 10, 1}).y_strides({2400, 100, 10, 1});
  clconv::Plan(engine, slice).enqueue(queue(), {features(), w(), {features(), 1600}}).wait();
}

void resize(const clconv::Engine& engine) {
  const clconv::Plan plan(engine, clconv::Problem("c=16 k=16 in=64x64 filter=3 pad=1 dynamic=1"));
  const clconv::Plan larger = plan.resized(4, {96, 128});  // compiles nothing
  std::cout << larger.problem().text() << " needs " << larger.workspace_bytes() << " bytes of workspace\n";
}

void prepare_a_filter(const cl::Context& context, const clconv::Engine& engine, const cl::CommandQueue& queue) {
  const cl::Buffer x = allocate(context, sizeof(float) * 16 * 28 * 28);
  const cl::Buffer w = allocate(context, sizeof(float) * 16 * 16);
  const cl::Buffer y = allocate(context, sizeof(float) * 16 * 28 * 28);

  const clconv::Plan plan(engine, clconv::Problem("c=16 k=16 in=28x28 filter=1 constant_w=1 workspace_limit=0"));
  const cl::Buffer filter = allocate(context, plan.prepared_w_bytes());
  const clconv::Plan ready = plan.prepared(queue(), w(), filter());
  ready.enqueue(queue(), {x(), {}, y()}).wait();  // without w
}

void choose_a_kernel(const clconv::Engine& engine) {
  const clconv::Problem problem("c=8 k=8 in=14x14 filter=3");
  for (const clconv::Candidate& candidate : engine.explain(problem).candidates) {
    std::cout << candidate.kernel << ": about " << candidate.modelled_us << " us\n";
  }

  clconv::PlanOptions options;
  options.kernel = "direct";
  const clconv::Plan forced(engine, problem, options);

  engine.tune(problem, {0.5});  // seconds
  const clconv::Plan tuned(engine, problem);
  std::cout << "forced " << forced.kernel() << ", tuned " << tuned.kernel() << '\n';
}

void handle_an_error(const clconv::Engine& engine) {
  try {
    const clconv::Plan plan(engine, clconv::Problem("c=10 k=16 groups=4 in=8x8 filter=3"));
  } catch (const clconv::Error& error) {
    if (error.status() != clconv::Status::invalid_problem) throw;
    std::cout << error.what() << '\n';
  }
}

void tour() {
  const cl::Device device(clconv::find_device());
  const cl::Context context(device);
  const cl::CommandQueue queue(context, device);
  run_a_layer(context, device, queue);
  describe_by_fields();

  clconv::EngineOptions options;
  options.cache_dir = "";  // keeps nothing on disk
  options.log = [](clconv::LogLevel, std::string_view line) { std::clog << line << '\n'; };
  const clconv::Engine engine(context(), device(), options);
  run_a_sequence(context, engine, queue);
  write_into_a_view(context, engine, queue);
  resize(engine);
  prepare_a_filter(context, engine, queue);
  choose_a_kernel(engine);
  handle_an_error(engine);
}

}  // namespace

int main() {
  try {
    tour();
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
