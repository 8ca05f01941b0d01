#pragma once

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <clconv/clconv.hpp>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "safetensors.hpp"

/// ResNet-18 for one image: planned and uploaded once, then run as often as needed.
class ResNet18 {
 public:
  static constexpr int kSide = 224;

  ResNet18(const cl::Device& device, std::map<std::string, Weights> weights);
  ResNet18(const ResNet18&) = delete;  // the steps point to this object
  ResNet18& operator=(const ResNet18&) = delete;

  /// From 3 x kSide x kSide normalised pixels to a logit for each class.
  std::vector<float> logits(const std::vector<float>& image);

 private:
  /// A square image on the device, a channel after another.
  struct Features {
    cl::Buffer buffer;
    int64_t channels = 0, side = 0;
  };

  // Each records its work, and returns what that will write.
  Features block(const Features& x, const std::string& name, int stride);
  Features conv_norm(const Features& x, const std::string& conv, const std::string& norm, int stride,
                     clconv::Activation act, const Features* residual = nullptr);
  Features convolve(const Features& x, clconv::Problem problem, std::vector<float> filters, std::vector<float> bias,
                    const Features* residual = nullptr);
  Features pool(const Features& x, const char* kernel_name, int64_t side);

  /// Makes one step of the convolutions that were recorded since the last.
  void end_sequence();

  Features allocate(int64_t channels, int64_t side) const;
  const Weights& tensor(const std::string& name) const;

  std::map<std::string, Weights> weights_;
  cl::Context context_;
  cl::CommandQueue queue_;
  cl::Program pooling_;
  clconv::Engine engine_;
  clconv::Recording recording_;
  std::vector<std::function<void()>> steps_;
  size_t workspace_bytes_ = 1;  // OpenCL has no empty buffer
  cl::Buffer workspace_;        // one serves all sequences, since the queue is in order
  Features input_, output_;
};
