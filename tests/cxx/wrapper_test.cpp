#include <doctest/doctest.h>

#include <array>
#include <limits>

#include "base/opencl.hpp"
#include "clconv/clconv.hpp"
#include "support/device.hpp"

namespace clconv::test {
namespace {

TEST_CASE("wrapper: each setter is the key of its name, and each getter reads it") {
  const Problem parsed(
      "name=a n=2 c=3 k=4 groups=5 in=6x7 filter=8 stride=9 dilation=10 upsample=11 pad=12x0 pad_end=13 transposed=1 "
      "output_pad=14 op=shift edge=keep pass=bwd-weights type=bf16 out_type=i32 layout=chwn filter_layout=rsck "
      "x_strides=1x2x3 w_strides=4x5x6 y_strides=7x8x9 residual_strides=3x2x1 align=64 bias=1 bias_type=f16 scales=1 "
      "residual=post act=tanh act_param=0.5 math=tf32 deterministic=0 workspace_limit=0 work_groups=15 dynamic=1 "
      "constant_w=1");
  Problem typed;
  typed.name("a").n(2).c(3).k(4).groups(5).in({6, 7}).filter(8).stride(9).dilation(10).upsample(11).pad({12, 0});
  typed.pad_end(13).transposed(true).output_pad(14).op(Op::shift).edge(Edge::keep).pass(Pass::bwd_weights);
  typed.type(Type::bf16).out_type(Type::i32).layout(Layout::chwn).filter_layout(FilterLayout::rsck);
  typed.x_strides({1, 2, 3}).w_strides({4, 5, 6}).y_strides({7, 8, 9}).residual_strides({3, 2, 1}).align(64);
  typed.bias(true).bias_type(Type::f16).scales(true).residual(Residual::post).act(Activation::tanh).act_param(0.5F);
  typed.math(Math::tf32).deterministic(false).workspace_limit(0).work_groups(15).dynamic(true).constant_w(true);
  CHECK(typed.text() == parsed.text());

  CHECK(parsed.name() == "a");
  CHECK(parsed.n() == 2);
  CHECK(parsed.in() == Problem::Values{6, 7});
  CHECK(parsed.layout() == Layout::chwn);
  CHECK(parsed.workspace_limit() == 0);
  CHECK(parsed.act_param() == 0.5F);
  CHECK(typed.workspace_limit(std::nullopt).workspace_limit() == std::nullopt);
  CHECK(typed.pad_end({}).pad_end().empty());
}

TEST_CASE("wrapper: so it is with the keys of neighbouring operators and of quantisation") {
  const Problem parsed(
      "pad_mode=circular nearest=2x3 pixel_shuffle=4 in_affine=1 in_act=elu in_act_param=5 in_act_param2=6 act=clip "
      "act_param2=7 type=u8 w_type=i8 x_zero=1 w_zero=channel y_zero=1");
  Problem typed;
  typed.pad_mode(PadMode::circular).nearest({2, 3}).pixel_shuffle(4).in_affine(true).in_act(Activation::elu);
  typed.in_act_param(5).in_act_param2(6).act(Activation::clip).act_param2(7);
  typed.type(Type::u8).w_type(Type::i8).x_zero(true).w_zero(FilterZero::channel).y_zero(true);
  CHECK(typed.text() == parsed.text());

  CHECK(parsed.pad_mode() == PadMode::circular);
  CHECK(parsed.nearest() == Problem::Values{2, 3});
  CHECK(parsed.w_zero() == FilterZero::channel);
  CHECK(parsed.in_act_param2() == 6);
  CHECK(typed.w_type(std::nullopt).w_type() == std::nullopt);

  const float open = parsed.act_param();
  CHECK(open == -std::numeric_limits<float>::infinity());
  CHECK(typed.act_param(open).act_param2(-open).text().find(" act_param") == std::string::npos);
  CHECK_THROWS_WITH(typed.act_param2(open), doctest::Contains("must be a finite number"));
}

TEST_CASE("wrapper: a problem is a value, and errors carry their status") {
  const Problem original("c=3 k=4 in=8x8 filter=3");
  Problem copy = original;
  CHECK(copy.stride(2).tensor(Role::y).sizes == Problem::Values{1, 4, 3, 3});
  CHECK(original.tensor(Role::y).sizes == Problem::Values{1, 4, 6, 6});
  try {
    copy.groups(2).validate();
    FAIL("groups=2 does not divide c=3");
  } catch (const Error& error) {
    CHECK(error.status() == Status::invalid_problem);
  }
}

TEST_CASE("wrapper: a plan keeps its engine's log alive, and passes offsets, events and blending on") {
  const auto token = std::make_shared<int>();
  const Plan plan(Engine(context(), device(), {.cache_dir = "", .log = [token](LogLevel, std::string_view) {}}),
                  Problem("c=1 k=1 in=2 filter=1 align=4"), {.kernel = "direct/general"});
  CHECK(token.use_count() == 2);

  std::array<float, 5> values = {1, 2, 10, 0, 0};  // x, w and y
  const core::ClBuffer buffer = core::create_buffer(context(), sizeof(values), values.data());
  const Tensors tensors = {buffer.get(), {buffer.get(), 2}, {buffer.get(), 3}};
  cl_command_queue queue = testbed().queue();
  const Event first = plan.enqueue(queue, tensors);
  plan.submit(queue, tensors, nullptr, first.get(), {.alpha = 2, .beta = 3});
  REQUIRE(clEnqueueReadBuffer(queue, buffer.get(), CL_TRUE, 0, sizeof(values), values.data(), 0, nullptr, nullptr) ==
          CL_SUCCESS);
  CHECK(values == std::array<float, 5>{1, 2, 10, 50, 100});
}

TEST_CASE("wrapper: an exception from a progress function reaches the caller of tune") {
  const auto progress = [](const TuneProgress&) -> bool { throw std::domain_error("from the caller"); };
  const Engine own(context(), device(), engine_options());
  CHECK_THROWS_AS(own.tune(Problem("c=1 k=1 in=8 filter=1"), {0.01, progress}), std::domain_error);
}

}  // namespace
}  // namespace clconv::test
