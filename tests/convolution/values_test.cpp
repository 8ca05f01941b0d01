// Values that kernels tend to mishandle. Every check also starts from a result and a workspace full of NaN.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/text.hpp"
#include "problem/problem_text.hpp"
#include "reference/convert.hpp"
#include "support/checks.hpp"

namespace clconv::test {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

/// Sets `value` where `chosen` holds, in the operand that is an image: x, or dy in bwd-data.
core::TrialOptions planting(const std::string& words, float value, bool (*chosen)(const core::Index&)) {
  const core::Problem problem = core::parse_problem(words);
  const core::Tensor image = core::tensor_of(problem, core::operand_roles(problem)[1]).value_or(core::Tensor{});
  core::TrialOptions options;
  options.edit = [=](core::Inputs& inputs) {
    for (int64_t position = 0; position < image.elements(); ++position) {
      const core::Index index = core::index_at(image, position);
      if (chosen(index)) inputs[image.role].stored[core::offset_of(image, index)] = value;
    }
  };
  return options;
}

/// Whether the reference rounds any element of the result to `value`.
bool reaches(const std::string& words, const core::TrialOptions& options, double value) {
  const core::Expectation expectation(core::parse_problem(words), options);
  const core::ExpectedTensor& result = expectation.written().front();
  return std::ranges::any_of(result.elements, [&](const core::Expected& element) {
    return core::round_to(result.tensor.type, element.value) == value;
  });
}

TEST_CASE("an f16 result overflows to infinity") {
  const std::string words = "n=2 c=32 k=32 in=8x8 filter=3x3 pad=1 type=f16 layout=nhwc";
  const core::TrialOptions options = blended(32768, 0);
  REQUIRE(reaches(words, options, kInfinity));
  check_some_kernels(words, 1, options);
}

TEST_CASE("an i8 result saturates") {
  const std::string words = "n=2 c=32 k=32 in=8x8 filter=3x3 pad=1 type=i8 out_type=i8 layout=nhwc bias=1";
  const core::TrialOptions options = blended(4, 0);
  REQUIRE(reaches(words, options, -128));
  check_some_kernels(words, 1, options);
}

TEST_CASE("a result of bytes takes ties to even, and any excess to its limits") {
  core::TrialOptions options;
  options.edit = [](core::Inputs& inputs) {
    inputs[core::Role::scales].stored.assign(16, 0);
    inputs[core::Role::bias].stored = {-kInfinity, -1e10F, -128.5F, -127.5F, -1.5F,  -0.5F,  0.5F,  1.5F,
                                       2.5F,       2.6F,   126.5F,  127.5F,  254.5F, 255.5F, 1e10F, kInfinity};
  };
  for (const std::string type : {"i8", "u8"}) {
    check_some_kernels("n=2 c=32 k=16 in=8x8 filter=1 type=i8 layout=nhwc scales=1 bias=1 out_type=" + type, 1,
                       options);
  }
}

TEST_CASE("activations are right from the smallest arguments to the largest, and keep a NaN") {
  std::vector<float> arguments = {0, 3, 19.9F, 20.1F, 45, 89, 104, 3e38F, kInfinity, kNan};
  for (int exponent = -30; exponent <= 30; ++exponent) arguments.push_back(std::ldexp(1.37F, exponent));
  core::TrialOptions options;
  options.edit = [&](core::Inputs& inputs) {
    inputs[core::Role::x].stored = arguments;
    inputs[core::Role::w].stored = {1, -1};
  };
  for (const char* act : {"hardswish", "hardsigmoid", "mish", "softplus", "elu act_param=1.5", "clip act_param2=6"}) {
    const Problem problem(core::concat("c=1 k=2 filter=1 in=", arguments.size(), " act=", act));
    check_once(Plan(engine(), problem, {.kernel = "direct/general"}), options);
  }
}

TEST_CASE("infinity or NaN in one image or group never reaches another" * sweeps(120)) {
  for (const std::string layer : {"groups=1 pass=fwd", "groups=3 pass=bwd-data type=f16 layout=nhwc"}) {
    const std::string words = "n=3 c=24 k=24 in=5x7 filter=3x3 pad=1 " + layer;
    for (const float value : {kNan, kInfinity}) {
      check_some_kernels(words, 1, planting(words, value, [](const core::Index& at) { return at[core::kOuter] == 1; }));
    }
  }
  for (const std::string& words : each_pass("n=3 c=24 k=24 in=5x7 filter=3x3 pad=1 groups=3 type=f16 layout=nhwc")) {
    const auto second_group = [](const core::Index& at) { return at[core::kChannel] / 8 == 1; };
    check_some_kernels(words, 1, planting(words, kNan, second_group));
  }
}

TEST_CASE("with plain sums, one NaN reaches only the outputs that depend on it" * sweeps(35)) {
  for (const std::string& words : each_pass("n=2 c=8 k=8 in=9x10 filter=3x3 stride=2 pad=1 math=strict")) {
    const auto one_element = [](const core::Index& at) { return at == core::Index{1, 7, 0, 0, 4}; };
    check_some_kernels(words, 1, planting(words, kNan, one_element));
  }
}

TEST_CASE("a split reduction adds the bias once, and activates after the last partial sum") {
  const std::string words = "c=1024 k=16 in=4x4 filter=3x3 pad=1 bias=1 residual=pre act=relu work_groups=64";
  std::vector<std::string> split = candidates(words);
  std::erase_if(split, [](const std::string& id) { return id.find("split") == std::string::npos; });
  REQUIRE(!split.empty());
  if (!on_gpu()) split.resize(1);
  check_kernels(words, split, blended());
}

// Terms of one sign are the worst case, as the rounding error grows with the running sum.
TEST_CASE("a million-term sum stays within the bound, split or not" * slow()) {
  core::TrialOptions positive;
  positive.edit = [](core::Inputs& inputs) {
    for (core::Values& values : inputs.values) {
      for (float& value : values.stored) value = std::abs(value);
    }
  };
  const std::string gradient = "n=16 c=8 k=8 in=256x256 filter=1 pass=bwd-weights bias=1 ";
  check_some_kernels(gradient + "workspace_limit=0", 1, positive);
  check_some_kernels(gradient + "type=f16 out_type=f32 layout=nhwc");
  check_some_kernels("c=1048576 k=8 in=4 filter=1", 1, positive);
}

}  // namespace
}  // namespace clconv::test
