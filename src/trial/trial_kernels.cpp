#include "trial/trial_kernels.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <string>

#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "codegen/listing.hpp"
#include "reference/convert.hpp"
#include "reference/geometry.hpp"
#include "runtime/launcher.hpp"

namespace clconv::core {
namespace {

constexpr int64_t kLanes = 64;
constexpr int64_t kItemElements = 128;

ClProgram build_program(cl_context context, cl_device_id device) {
  const ParameterValues values = {{"LANES", concat(kLanes)}, {"ITEM_ELEMENTS", concat(kItemElements)}};
  const std::string source = Listing("trial/trial.cl", values).text();
  const char* text = source.data();
  const size_t length = source.size();
  auto program =
      create_cl<ClProgram>("clCreateProgramWithSource", clCreateProgramWithSource, context, 1U, &text, &length);
  check_cl(clBuildProgram(program.get(), 1, &device, "-w", nullptr, nullptr), "building the trial kernels");
  return program;
}

template <typename... Arguments>
void launch(cl_command_queue queue, const ClKernel& kernel, size_t group_size, int64_t items,
            const Arguments&... arguments) {
  cl_uint index = 0;
  // NOLINTNEXTLINE(bugprone-sizeof-expression, bugprone-multi-level-implicit-pointer-conversion): some are handles
  (check_cl(clSetKernelArg(kernel.get(), index++, sizeof(Arguments), &arguments), "clSetKernelArg"), ...);
  const auto global = static_cast<size_t>(round_up(items, kLanes));
  check_cl(clEnqueueNDRangeKernel(queue, kernel.get(), 1, nullptr, &global, &group_size, 0, nullptr, nullptr),
           "clEnqueueNDRangeKernel");
}

int64_t items_for(int64_t elements) { return ceil_div(elements, kLanes * kItemElements) * kLanes; }

}  // namespace

TrialKernels::TrialKernels(cl_context context, cl_device_id device, cl_command_queue queue)
    : context_(context), queue_(queue) {
  const ClProgram program = build_program(context, device);
  const auto kernel = [&](const char* name) {
    return create_cl<ClKernel>("clCreateKernel", clCreateKernel, program.get(), name);
  };
  fill_ = kernel("fill");
  gather_ = kernel("gather");
  survey_ = kernel("survey");

  // One size for all launches, since some drivers compile a kernel again for each. It must divide kLanes.
  size_t most = std::min<size_t>(kLanes, cl_info<std::vector<size_t>>(device, CL_DEVICE_MAX_WORK_ITEM_SIZES).at(0));
  for (const ClKernel* one : {&fill_, &gather_, &survey_}) {
    most = std::min(most, static_cast<size_t>(allowed_group_size(one->get(), device)));
  }
  group_size_ = std::bit_floor(most);
}

void TrialKernels::fill(cl_mem buffer, int64_t start, const Tensor& tensor, const Pattern& pattern) {
  std::array<int64_t, 8> sizes = {tensor.elements()};
  std::array<int64_t, 8> strides = {1};
  if (tensor.span() != tensor.elements()) {
    const DimOrder order = tensor.order();
    for (int place = 0; place < kDims; ++place) {
      const Dim& dim = tensor.dims[order[kDims - 1 - place]];
      sizes[place] = dim.size;
      strides[place] = dim.stride;
    }
  }
  const std::array<uint32_t, 8> fields = {pattern.largest,
                                          pattern.kept,
                                          pattern.exponent,
                                          pattern.fraction,
                                          static_cast<uint32_t>(pattern.centre),
                                          pattern.positive ? 1U : 0U,
                                          pattern.is_flat ? 1U : 0U};
  launch(queue_, fill_, group_size_, items_for(tensor.elements()), buffer, start, static_cast<cl_int>(tensor.type),
         tensor.elements(), sizes, strides, pattern.seed, fields);
}

std::vector<double> TrialKernels::gather(cl_mem buffer, int64_t start, const Tensor& tensor,
                                         std::span<const int64_t> positions) {
  std::vector<int64_t> words;
  for (const int64_t position : positions) words.push_back(start + offset_of(tensor, index_at(tensor, position)));
  const size_t bytes = words.size() * sizeof(int64_t);
  const ClBuffer exchange = create_buffer(context_, bytes, words.data());
  const auto count = static_cast<int64_t>(words.size());
  launch(queue_, gather_, group_size_, count, buffer, bytes_of(tensor.type), exchange.get(), count);
  check_cl(clEnqueueReadBuffer(queue_, exchange.get(), CL_TRUE, 0, bytes, words.data(), 0, nullptr, nullptr),
           "clEnqueueReadBuffer");

  std::vector<double> values(words.size());
  std::ranges::transform(words, values.begin(), [&](int64_t word) { return load_element(tensor.type, &word, 0); });
  return values;
}

Survey TrialKernels::survey(cl_mem buffer, int64_t start, const Tensor& tensor, uint8_t poison) {
  std::array<uint32_t, 3> totals{};
  const ClBuffer exchange = create_buffer(context_, sizeof totals, totals.data());
  const int bytes = bytes_of(tensor.type);
  const uint32_t poisoned = poison * 0x01010101U >> (32 - (8 * bytes));
  launch(queue_, survey_, group_size_, items_for(tensor.span()), buffer, start, bytes, tensor.span(), poisoned,
         exchange.get());
  check_cl(clEnqueueReadBuffer(queue_, exchange.get(), CL_TRUE, 0, sizeof totals, totals.data(), 0, nullptr, nullptr),
           "clEnqueueReadBuffer");
  return {(uint64_t{totals[1]} << 32U) | totals[0], totals[2]};
}

}  // namespace clconv::core
