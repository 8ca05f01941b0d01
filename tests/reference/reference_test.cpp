#include "reference/reference.hpp"

#include <doctest/doctest.h>

#include <map>

#include "problem/problem_text.hpp"
#include "support/random_problem.hpp"

namespace clconv::core {
namespace {

using Numbers = std::vector<double>;

Inputs given(const std::map<Role, std::vector<float>>& tensors, float alpha = 1, float beta = 0) {
  Inputs inputs;
  for (const auto& [role, values] : tensors) inputs[role].stored = values;
  inputs.alpha = alpha;
  inputs.beta = beta;
  return inputs;
}

/// The result, or the tensor with this role, in the order of its memory.
Numbers compute(const Problem& problem, const Inputs& inputs, std::optional<Role> role = {}) {
  const Tensor tensor = tensor_of(problem, role.value_or(result_role(problem))).value_or(Tensor{});
  const Reference reference(problem, inputs);
  Numbers values(static_cast<size_t>(tensor.span()));
  for (int64_t position = 0; position < tensor.elements(); ++position) {
    const Index index = index_at(tensor, position);
    values[offset_of(tensor, index)] = reference.element(tensor.role, index).value;
  }
  return values;
}

Numbers compute(const std::string& words, const Inputs& inputs, std::optional<Role> role = {}) {
  return compute(parse_problem("c=1 k=1 " + words), inputs, role);
}

// Weights that are powers of ten let each digit of a result name the input that it came from.
TEST_CASE("the reference agrees with forward sums worked by hand") {
  const Inputs line = given({{Role::x, {1, 2, 3, 4, 5}}, {Role::w, {10, 1}}});
  CHECK(compute("in=5 filter=2", line) == Numbers{12, 23, 34, 45});
  CHECK(compute("in=5 filter=2 stride=2 pad=1", line) == Numbers{1, 23, 45});
  CHECK(compute("in=5 filter=2 dilation=3 pad_end=1", line) == Numbers{14, 25, 30});
  CHECK(compute("in=5 filter=2 pad=-1", line) == Numbers{23, 34});
  CHECK(compute("in=3 filter=2 upsample=2", line) == Numbers{10, 2, 20, 3, 30});
  CHECK(compute("in=2 filter=2 stride=3 transposed=1 output_pad=1", line) == Numbers{10, 1, 0, 20, 2, 0});
  CHECK(compute("in=3 filter=2 transposed=1 pad=1", line) == Numbers{21, 32});

  const Inputs block = given({{Role::x, {1, 2, 3, 4, 5, 6, 7, 8}}, {Role::w, {1000, 100, 10, 1}}});
  CHECK(compute("in=2x4 filter=2x2", block) == Numbers{1256, 2367, 3478});
  CHECK(compute("in=2x2x2 filter=2x1x2", block) == Numbers{1256, 3478});
  CHECK(compute("c=2 k=2 in=2 filter=1", block) == Numbers{1300, 2400, 13, 24});
  CHECK(compute("c=2 k=2 in=2 filter=1 layout=nhwc", block) == Numbers{1200, 12, 3400, 34});
  CHECK(compute("c=2 k=2 in=1 filter=1 transposed=1", block) == Numbers{1020, 102});
  CHECK(compute("c=4 k=2 in=1 filter=1 groups=2 n=2", block) == Numbers{1200, 34, 5600, 78});
}

TEST_CASE("the reference agrees with gradients worked by hand") {
  const Inputs inputs = given({{Role::x, {1, 2, 3, 4, 5}}, {Role::w, {2, 3}}, {Role::y, {10, 1}}});
  CHECK(compute("in=5 filter=2 stride=2 pass=bwd-data", inputs) == Numbers{20, 30, 2, 3, 0});
  CHECK(compute("in=5 filter=2 stride=2 pass=bwd-weights", inputs) == Numbers{13, 24});
  CHECK(compute("in=5 filter=2 stride=2 pass=bwd-weights bias=1", inputs, Role::bias) == Numbers{11});
  CHECK(compute("in=1 filter=2 transposed=1 pass=bwd-weights bias=1", inputs, Role::bias) == Numbers{11});
}

TEST_CASE("the reference pads, repeats and shuffles as worked by hand") {
  const Inputs line = given({{Role::x, {1, 2, 3}}, {Role::w, {100, 10, 1}}});
  CHECK(compute("in=3 filter=3 pad=2 pad_mode=reflect", line) == Numbers{321, 212, 123, 232, 321});
  CHECK(compute("in=3 filter=3 pad=2 pad_mode=replicate", line) == Numbers{111, 112, 123, 233, 333});
  CHECK(compute("in=3 filter=3 pad=2 pad_mode=circular", line) == Numbers{231, 312, 123, 231, 312});
  CHECK(compute("in=3 filter=3 pad=-1 pad_end=2 pad_mode=reflect", line) == Numbers{232, 321});
  CHECK(compute("in=2 filter=3 pad=1 nearest=2", line) == Numbers{11, 112, 122, 220});
  CHECK(compute("in=2 filter=3 pad=2 nearest=2 stride=2 pad_mode=reflect", line) == Numbers{211, 112, 222});

  const Inputs block = given({{Role::x, {1, 2}},
                              {Role::w, {1, 10, 100, 1000}},
                              {Role::bias, {3, 4, 5, 6}},
                              {Role::y, {1, 2, 3, 4, 5, 6, 7, 8}}});
  const std::string shuffle = "k=4 in=1x2 filter=1 pixel_shuffle=2 ";
  CHECK(compute(shuffle + "bias=1", block) == Numbers{4, 14, 5, 24, 105, 1006, 205, 2006});
  CHECK(compute(shuffle + "pass=bwd-data", block) == Numbers{6521, 8743});
  CHECK(compute(shuffle + "pass=bwd-weights bias=1", block, Role::bias) == Numbers{4, 6, 12, 14});
}

TEST_CASE("the reference changes x by its image and channel, rounds it, and leaves the padding zero") {
  const Inputs inputs = given({{Role::x, {1, 2, 3, 4}},
                               {Role::w, {10, 1}},
                               {Role::y, {10, 1}},
                               {Role::in_scales, {2, -1, 1, 2}},
                               {Role::in_shifts, {1, 1, 2, 1}}});
  const std::string layer = "n=2 c=2 in=1 filter=1 in_affine=1 in_act=relu ";
  CHECK(compute(layer + "pad_end=1", inputs) == Numbers{30, 0, 59, 0});
  CHECK(compute(layer + "pad_end=1 pad_mode=replicate", inputs) == Numbers{30, 30, 59, 59});
  CHECK(compute(layer + "transposed=1", inputs) == Numbers{30, 59});
  CHECK(compute(layer + "op=shift in=1x1", inputs) == Numbers{30, 59});
  CHECK(compute(layer + "x_strides=0x0x0", inputs) == Numbers{30, 33});
  CHECK(compute(layer + "pass=bwd-weights", inputs) == Numbers{35, 9});
  CHECK(compute("in=1 filter=1 type=bf16 in_act=sigmoid", inputs) == Numbers{10 * 187 / 256.0});
}

TEST_CASE("the reference subtracts zero points, and takes the padding for that of x") {
  const Inputs inputs = given({{Role::x, {201, 203}},
                               {Role::w, {-4, 5}},
                               {Role::x_zero, {200}},
                               {Role::w_zero, {-5, -4}},
                               {Role::y_zero, {100}}});
  const std::string layer = "k=2 in=2 filter=1 pad_end=1 type=u8 w_type=i8 x_zero=1 ";
  CHECK(compute(layer + "w_zero=1", inputs) == Numbers{1, 3, 0, 10, 30, 0});
  CHECK(compute(layer + "w_zero=channel y_zero=1 out_type=u8 act=relu6", inputs) ==
        Numbers{101, 103, 100, 106, 106, 100});
  CHECK(compute(layer + "w_zero=channel", inputs) == Numbers{1, 3, 0, 9, 27, 0});
}

TEST_CASE("the reference agrees with shifts worked by hand") {
  Inputs inputs = given({{Role::x, {1, 2, 3, 4, 5, 6, 7, 8, 9}}, {Role::w, {100, 10, 1}}});
  CHECK(compute("op=shift c=3 in=1x3 filter=1x3", inputs) == Numbers{48, 159, 260});
  CHECK(compute("op=shift c=3 in=1x3 filter=1x3 edge=keep", inputs) == Numbers{147, 159, 369});
  inputs.shifts = {1, -1};
  CHECK(compute("op=shift in=3x3 filter=3x3 stride=2", inputs) == Numbers{0, 500, 0, 0});
  CHECK(compute("op=shift in=3x3 filter=3x3 edge=keep", inputs) ==
        Numbers{100, 200, 300, 400, 700, 600, 700, 800, 900});
}

TEST_CASE("the reference applies the epilogue in the documented order") {
  const Inputs inputs = given({{Role::x, {4, -4}},
                               {Role::w, {1}},
                               {Role::y, {100, 200}},
                               {Role::scales, {3}},
                               {Role::bias, {1}},
                               {Role::slopes, {0.25}},
                               {Role::residual, {2, 1}}},
                              0.5, -1);
  const std::string layer = "in=2 filter=1 scales=1 bias=1 ";
  CHECK(compute(layer + "act=prelu residual=pre", inputs) == Numbers{9 - 100, -1 - 200});
  CHECK(compute(layer + "act=relu6 residual=post", inputs) == Numbers{8 - 100, 1 - 200});
}

TEST_CASE("the reference's activations match tabulated values") {
  const Inputs inputs = given({{Role::x, {-1}}, {Role::w, {1}}});
  const std::map<std::string, double> at_minus_one = {{"relu", 0},
                                                      {"leaky_relu", -0.01},
                                                      {"gelu", -0.15865525},
                                                      {"gelu_tanh", -0.15880801},
                                                      {"silu", -0.26894142},
                                                      {"sigmoid", 0.26894142},
                                                      {"tanh", -0.76159416},
                                                      {"hardswish", -0.33333333},
                                                      {"hardsigmoid", 0.33333333},
                                                      {"mish", -0.30340146},
                                                      {"softplus", 0.31326169},
                                                      {"elu act_param=2", -1.26424112},
                                                      {"clip act_param=-0.5", -0.5},
                                                      {"clip act_param2=-2", -2}};
  for (const auto& [act, value] : at_minus_one) {
    CHECK(compute("in=1 filter=1 act=" + act, inputs).at(0) == doctest::Approx(value).epsilon(1e-8));
  }
}

// <conv(x, w), dy> = <x, dx> = <w, dw>, exactly, as the values are small integers.
TEST_CASE("the reference's three passes are adjoint") {
  for (uint64_t seed = 0; seed < 150; ++seed) {
    Problem problem = test::random_problem(seed);
    problem.bias = problem.scales = problem.constant_w = false;
    problem.residual = Residual::none;
    problem.residual_strides = {};
    problem.act = problem.in_act = Activation::none;
    problem.in_affine = problem.x_zero = problem.y_zero = false;
    problem.w_zero = FilterZero::none;
    INFO(text_of(problem));
    Inputs inputs;
    for (const Role role : {Role::x, Role::w, Role::y}) inputs[role].pattern = {seed + static_cast<uint64_t>(role), 9};

    Numbers products;
    for (const Pass pass : {Pass::fwd, Pass::bwd_data, Pass::bwd_weights}) {
      problem.pass = pass;
      const Numbers result = compute(problem, inputs);
      double& product = products.emplace_back();
      for (int64_t at = 0; at < std::ssize(result); ++at) product += result[at] * inputs[result_role(problem)].at(at);
    }
    CHECK(products[0] == products[1]);
    CHECK(products[0] == products[2]);
  }
}

}  // namespace
}  // namespace clconv::core
