// Trains two convolution layers to find the edges in an image, with all three passes. It fails unless the loss falls.
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <algorithm>
#include <clconv/clconv.hpp>
#include <cmath>
#include <cstdio>
#include <exception>
#include <numeric>
#include <random>
#include <vector>

namespace {

using clconv::Pass;
using clconv::Role;

constexpr int kBatch = 8, kSide = 16, kHidden = 16, kTaps = 3 * 3;
constexpr int kPixels = kBatch * kSide * kSide;
constexpr int kSteps = 200;
constexpr float kLearningRate = 0.1F;

constexpr const char* kReluGradient = R"(
kernel void relu_gradient(global const float* activated, global float* gradient) {
  if (activated[get_global_id(0)] <= 0) gradient[get_global_id(0)] = 0;
})";

std::vector<float> random_values(std::mt19937& generator, int count, float deviation) {
  std::normal_distribution<float> normal(0, deviation);
  std::vector<float> values(count);
  std::generate(values.begin(), values.end(), [&] { return normal(generator); });
  return values;
}

/// The target is |right - left|. Negated, it can be added as a residual, so that the last layer gives the error.
std::vector<float> negated_target(const std::vector<float>& images) {
  std::vector<float> target(images.size());
  for (int i = 0; i < kPixels; ++i) {
    const float left = i % kSide > 0 ? images[i - 1] : 0;
    const float right = i % kSide < kSide - 1 ? images[i + 1] : 0;
    target[i] = -std::abs(right - left);
  }
  return target;
}

bool train() {
  const cl::Device device(clconv::find_device());
  const cl::Context context(device);
  cl::CommandQueue queue(context, device);
  cl::KernelFunctor<cl::Buffer, cl::Buffer> relu_gradient(cl::Program(context, kReluGradient, true), "relu_gradient");

  // hidden = relu(conv(x, w1) + b1), and error = conv(hidden, w2) + b2 - target.
  const clconv::Engine engine(context(), device());
  const auto layer = [](int c, int k) {
    return clconv::Problem().n(kBatch).c(c).k(k).in({kSide, kSide}).filter(3).pad(1);
  };
  const clconv::Plan forward1(engine, layer(1, kHidden).bias(true).act(clconv::Activation::relu));
  const clconv::Plan forward2(engine, layer(kHidden, 1).bias(true).residual(clconv::Residual::post));
  const clconv::Plan backward2(engine, layer(kHidden, 1).pass(Pass::bwd_data));
  const clconv::Plan update2(engine, layer(kHidden, 1).bias(true).pass(Pass::bwd_weights));
  const clconv::Plan update1(engine, layer(1, kHidden).bias(true).pass(Pass::bwd_weights));

  // On an in-order queue no two calls overlap, so they can share a workspace. OpenCL has no empty buffer.
  const cl::Buffer workspace(
      context, CL_MEM_READ_WRITE,
      std::max({size_t{1}, forward1.workspace_bytes(), forward2.workspace_bytes(), backward2.workspace_bytes(),
                update2.workspace_bytes(), update1.workspace_bytes()}));

  std::mt19937 generator(1);
  const auto upload = [&](std::vector<float> values) {
    return cl::Buffer(context, values.begin(), values.end(), false);
  };
  const std::vector<float> images = random_values(generator, kPixels, 1);
  const cl::Buffer x = upload(images), target = upload(negated_target(images));
  const cl::Buffer w1 = upload(random_values(generator, kHidden * kTaps, 0.2F)), b1 = upload(std::vector(kHidden, 0.F));
  const cl::Buffer w2 = upload(random_values(generator, kHidden * kTaps, 0.05F)), b2 = upload({0});
  const cl::Buffer hidden(context, CL_MEM_READ_WRITE, forward1.problem().tensor(Role::y).bytes);
  const cl::Buffer hidden_gradient(context, CL_MEM_READ_WRITE, backward2.problem().tensor(Role::x).bytes);
  const cl::Buffer error(context, CL_MEM_READ_WRITE, forward2.problem().tensor(Role::y).bytes);

  // w = alpha * gradient + beta * w, so the weight gradient's pass is also the step of gradient descent.
  const clconv::EnqueueOptions descend{-kLearningRate / kPixels, 1};
  clconv::Tensors last_layer{hidden(), w2(), error(), b2()};
  last_layer.residual = target();

  std::vector<float> errors(kPixels), losses;
  for (int step = 0; step <= kSteps; ++step) {
    forward1.submit(queue(), {x(), w1(), hidden(), b1()}, workspace());
    forward2.submit(queue(), last_layer, workspace());
    backward2.submit(queue(), {hidden_gradient(), w2(), error()}, workspace());
    relu_gradient(cl::EnqueueArgs(queue, cl::NDRange(size_t{kHidden} * kPixels)), hidden, hidden_gradient);
    update2.submit(queue(), {hidden(), w2(), error(), b2()}, workspace(), {}, descend);
    update1.submit(queue(), {x(), w1(), hidden_gradient(), b1()}, workspace(), {}, descend);

    if (step % 20 != 0) continue;
    cl::copy(queue, error, errors.begin(), errors.end());
    losses.push_back(std::inner_product(errors.begin(), errors.end(), errors.begin(), 0.F) / kPixels);
    std::printf("step %3d  mean squared error %.4f\n", step, losses.back());
  }
  return losses.back() < losses.front() / 10;
}

}  // namespace

int main() {
  try {
    return train() ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
