#include "network.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

namespace {

using clconv::Activation;

constexpr float kNormEpsilon = 1e-5F;

// A work-item for each element of y: its column, its row and its channel.
constexpr const char* kPooling = R"(
kernel void max_pool(global const float* x, global float* y, int side) {
  const int column = get_global_id(0), row = get_global_id(1), channel = get_global_id(2);
  float largest = -INFINITY;
  for (int h = max(2 * row - 1, 0); h <= min(2 * row + 1, side - 1); ++h)
    for (int w = max(2 * column - 1, 0); w <= min(2 * column + 1, side - 1); ++w)
      largest = fmax(largest, x[(channel * side + h) * side + w]);
  y[(channel * get_global_size(1) + row) * get_global_size(0) + column] = largest;
}

kernel void average_pool(global const float* x, global float* y, int side) {
  const int channel = get_global_id(2), pixels = side * side;
  float sum = 0;
  for (int i = 0; i < pixels; ++i) sum += x[channel * pixels + i];
  y[channel] = sum / pixels;
})";

}  // namespace

ResNet18::ResNet18(const cl::Device& device, std::map<std::string, Weights> weights)
    : weights_(std::move(weights)),
      context_(device),
      queue_(context_, device),
      pooling_(context_, kPooling, true),
      engine_(context_(), device()),
      recording_(engine_),
      input_(allocate(3, kSide)) {
  Features x = conv_norm(input_, "conv1", "bn1", 2, Activation::relu);
  x = pool(x, "max_pool", x.side / 2);
  for (int stage = 1; stage <= 4; ++stage) {
    const std::string name = "layer" + std::to_string(stage);
    x = block(x, name + ".0", stage == 1 ? 1 : 2);
    x = block(x, name + ".1", 1);
  }
  x = pool(x, "average_pool", 1);

  // The classifier is a 1x1 convolution of one pixel.
  const Weights& classifier = tensor("fc.weight");
  output_ =
      convolve(x, clconv::Problem().k(classifier.shape.at(0)).filter(1), classifier.values, tensor("fc.bias").values);
  end_sequence();
  workspace_ = cl::Buffer(context_, CL_MEM_READ_WRITE, workspace_bytes_);
  weights_.clear();
}

std::vector<float> ResNet18::logits(const std::vector<float>& image) {
  queue_.enqueueWriteBuffer(input_.buffer, CL_TRUE, 0, image.size() * sizeof(float), image.data());
  for (const auto& step : steps_) step();
  std::vector<float> result(output_.channels);
  queue_.enqueueReadBuffer(output_.buffer, CL_TRUE, 0, result.size() * sizeof(float), result.data());
  return result;
}

ResNet18::Features ResNet18::block(const Features& x, const std::string& name, int stride) {
  const Features shortcut =
      stride == 1 ? x : conv_norm(x, name + ".downsample.0", name + ".downsample.1", stride, Activation::none);
  const Features inner = conv_norm(x, name + ".conv1", name + ".bn1", stride, Activation::relu);
  return conv_norm(inner, name + ".conv2", name + ".bn2", 1, Activation::relu, &shortcut);
}

// Batch norm is gamma * (sum - mean) / sqrt(variance + epsilon) + beta: a factor on each filter, and a bias.
ResNet18::Features ResNet18::conv_norm(const Features& x, const std::string& conv, const std::string& norm, int stride,
                                       Activation act, const Features* residual) {
  Weights filters = tensor(conv + ".weight");
  const int64_t count = filters.shape.at(0), window = filters.shape.at(2);
  const std::vector<float>&gamma = tensor(norm + ".weight").values, &mean = tensor(norm + ".running_mean").values;
  const std::vector<float>& variance = tensor(norm + ".running_var").values;
  std::vector<float> bias = tensor(norm + ".bias").values;
  for (int64_t k = 0; k < count; ++k) {
    const float factor = gamma.at(k) / std::sqrt(variance.at(k) + kNormEpsilon);
    const size_t length = filters.values.size() / count;
    for (size_t i = 0; i < length; ++i) filters.values[k * length + i] *= factor;
    bias.at(k) -= mean.at(k) * factor;
  }
  const auto problem = clconv::Problem().name(conv).k(count).filter(window).pad(window / 2).stride(stride).act(act);
  return convolve(x, problem, std::move(filters.values), std::move(bias), residual);
}

// One call does the convolution, the bias, the residual and the activation.
ResNet18::Features ResNet18::convolve(const Features& x, clconv::Problem problem, std::vector<float> filters,
                                      std::vector<float> bias, const Features* residual) {
  problem.c(x.channels).in({x.side, x.side}).bias(true);
  if (residual != nullptr) problem.residual(clconv::Residual::pre);

  const std::vector<int64_t> sizes = problem.tensor(clconv::Role::y).sizes;
  Features y = allocate(sizes[1], sizes[2]);
  const cl::Buffer w(context_, filters.begin(), filters.end(), true), b(context_, bias.begin(), bias.end(), true);
  clconv::Tensors tensors{x.buffer(), w(), y.buffer(), b()};
  if (residual != nullptr) tensors.residual = residual->buffer();
  recording_.add(problem, tensors);  // which retains the buffers
  return y;
}

void ResNet18::end_sequence() {
  const clconv::Sequence sequence(std::exchange(recording_, clconv::Recording(engine_)));
  workspace_bytes_ = std::max(workspace_bytes_, sequence.workspace_bytes());
  steps_.emplace_back([this, sequence] { sequence.submit(queue_(), workspace_()); });
}

ResNet18::Features ResNet18::pool(const Features& x, const char* kernel_name, int64_t side) {
  end_sequence();
  Features y = allocate(x.channels, side);
  steps_.emplace_back(
      [this, x, y, kernel = cl::KernelFunctor<cl::Buffer, cl::Buffer, cl_int>(pooling_, kernel_name)]() mutable {
        kernel(cl::EnqueueArgs(queue_, cl::NDRange(y.side, y.side, y.channels)), x.buffer, y.buffer,
               static_cast<cl_int>(x.side));
      });
  return y;
}

ResNet18::Features ResNet18::allocate(int64_t channels, int64_t side) const {
  return {cl::Buffer(context_, CL_MEM_READ_WRITE, sizeof(float) * channels * side * side), channels, side};
}

const Weights& ResNet18::tensor(const std::string& name) const {
  const auto found = weights_.find(name);
  if (found == weights_.end())
    throw std::runtime_error("the weights have no float32 " + name + ": is this a ResNet-18?");
  return found->second;
}
