#include "problem/shapes.hpp"

#include <doctest/doctest.h>

#include "problem/problem_text.hpp"
#include "problem/refusals.hpp"

namespace clconv::core {
namespace {

Problem layer(std::string_view words) { return parse_problem(concat("n=2 c=4 k=6 in=8x10 filter=3x3 ", words)); }

/// Such as "f32 2x6/6,1 48 written": the type, the sizes, the strides and the bytes.
std::string describe(std::string_view words, Role role) {
  validate(layer(words));
  const std::optional<TensorShape> shape = shape_of(layer(words), role);
  if (!shape) return "none";
  return concat(name_of(shape->type), ' ', join(shape->sizes, "x"), '/', join(shape->strides, ","), ' ', shape->bytes,
                shape->written ? " written" : "");
}

/// Each dimension as size/stride, with a * after what varies.
std::string describe(const Tensor& tensor) {
  std::vector<std::string> dims;
  dims.reserve(kDims);
  for (const Dim& dim : tensor.dims) {
    dims.push_back(concat(dim.size, dim.size_varies ? "*/" : "/", dim.stride, dim.stride_varies ? "*" : ""));
  }
  return join(dims, " ");
}

TEST_CASE("shapes: the output's size") {
  const auto out = [](std::string_view words) { return join(sizes_of(layer(words), Role::y), "x"); };
  CHECK(out("") == "2x6x6x8");
  CHECK(out("stride=2x3 pad=1") == "2x6x4x4");
  CHECK(out("dilation=2 pad=0 pad_end=1x-1") == "2x6x5x5");
  CHECK(out("upsample=2 stride=3") == "2x6x5x6");
  CHECK(out("in=20 filter=5") == "2x6x16");
  CHECK(out("in=4x5x6 filter=2") == "2x6x3x4x5");
  CHECK(out("transposed=1 stride=2 pad=1 output_pad=1x0") == "2x6x16x19");
  CHECK(out("op=shift stride=3") == "2x6x3x4");
}

TEST_CASE("shapes: types, layouts and views") {
  CHECK(describe("", Role::y) == "f32 2x6x6x8/288,48,8,1 2304 written");
  CHECK(describe("layout=nhwc type=f16 out_type=f32", Role::x) == "f16 2x4x8x10/320,1,40,4 1280");
  CHECK(describe("layout=chwn type=i8 pass=bwd-data", Role::x) == "i32 2x4x8x10/1,160,20,2 2560 written");
  CHECK(describe("layout=nhwc groups=2", Role::w) == "f32 6x2x3x3/18,1,6,2 432");
  CHECK(describe("filter_layout=rsck in=9 filter=3", Role::w) == "f32 6x4x3/1,6,24 288");
  CHECK(describe("transposed=1 groups=2", Role::w) == "f32 4x3x3x3/27,9,3,1 432");
  CHECK(describe("op=shift layout=chwn", Role::w) == "f32 6x4/1,6 96");
  CHECK(describe("x_strides=1000,0,20,1", Role::x) == "f32 2x4x8x10/1000,0,20,1 4600");
  CHECK(describe("n=0", Role::x) == "f32 0x4x8x10/320,80,10,1 0");
  CHECK(describe("n=1000000 in=1000x1000", Role::x) == "f32 1000000x4x1000x1000/4000000,1000000,1000,1 16000000000000");
  CHECK(axis_order(parse_problem("in=1x1x1 layout=nhwc"), Role::x) == std::vector{0, 2, 3, 4, 1});
}

TEST_CASE("shapes: the epilogue's tensors follow the result") {
  for (const Role role : {Role::bias, Role::scales, Role::slopes, Role::residual, Role::workspace}) {
    CHECK(describe("", role) == "none");
  }
  CHECK(describe("bias=1 bias_type=f16", Role::bias) == "f16 6/1 12");
  CHECK(describe("act=prelu pass=bwd-data", Role::slopes) == "f32 4/1 16");
  CHECK(describe("bias=1 pass=bwd-weights transposed=1", Role::bias) == "f32 6/1 24 written");
  CHECK(describe("bias=1 pass=bwd-weights type=i8 bias_type=i32", Role::bias) == "i32 6/1 24 written");
  CHECK(describe("residual=pre y_strides=500,48,8,1", Role::residual) == "f32 2x6x6x8/500,48,8,1 3152");
  CHECK(describe("residual=post residual_strides=0,1,0,0", Role::residual) == "f32 2x6x6x8/0,1,0,0 24");
}

TEST_CASE("validation names the field and its value") {
  check_refusal([] { validate(Problem()); }, "c is missing");
  check_refusal([] { lower(parse_problem("c=1 k=1 in=4")); }, "filter is missing");
  const std::initializer_list<std::pair<const char*, const char*>> cases = {
      {"n=-1", "n=-1 is out of range"},
      {"n=2147483648", "give 0 to 2147483647"},
      {"stride=1x0", "stride=1x0 is out of range"},
      {"pad=-9223372036854775808", "is out of range"},
      {"pad=1x1x1", "pad=1x1x1 has 3 axes but in=8x10 has 2"},
      {"groups=4", "groups=4 does not divide k=6"},
      {"filter=9x3", "the filter spans 9 in height but the padded input only 8"},
      {"filter=3x11 stride=2", "the filter spans 11 in width"},
      {"transposed=1 pad=5", "transposed output of height 0"},
      {"in=1073741823x3 pad=1", "spans 1073741825 elements in height"},
      {"in=40000 filter=1 stride=40000 transposed=1", "the limit is 1073741823"},
      {"in=40000x40000 filter=20000", "taps times channels"},
      {"n=2000000000 in=1000000000x1000000000", "over the limit of 2^48 elements"},
      {"x_strides=1,1", "give 4, one for each axis of x"},
      {"x_strides=-1,1,1,1", "x_strides=-1,1,1,1 is out of range"},
      {"x_strides=1,1,1,281474976710656", "spans more than 2^48"},
      {"y_strides=288,47,8,1", "y_strides=288,47,8,1 makes the axes"},
      {"w_strides=0,9,3,1 pass=bwd-weights", "overlap"},
      {"residual_strides=1,1,1,1", "no residual"},
      {"align=24", "align=24 is not a power of two"},
      {"workspace_limit=-1", "workspace_limit=-1"},
      {"type=i32", "only for results"},
      {"out_type=f16", "out_type=f16 does not go with type=f32"},
      {"type=f16 out_type=bf16", "use f32 or f16"},
      {"type=i8 bias=1 act=relu", "bias=1 act=relu does not go with an exact i32 result"},
      {"type=i8 out_type=i8 bias=1 bias_type=i32", "bias_type=i32 does not apply"},
      {"pass=bwd-weights act=relu", "act=relu does not go with pass=bwd-weights"},
      {"output_pad=1", "set transposed=1"},
      {"transposed=1 upsample=2", "upsample=2 does not go with transposed=1"},
      {"edge=keep", "set op=shift"},
      {"op=shift pad=1", "pad=1 does not go with op=shift"},
      {"op=shift groups=2", "groups=2 does not go with op=shift"},
      {"op=shift transposed=1", "transposed=1 does not go with op=shift"},
      {"op=shift filter=3x2", "give odd sizes"},
      {"op=shift in=8 filter=3", "give in=HxW"},
  };
  for (const auto& entry : cases) check_refusal([&] { validate(layer(entry.first)); }, entry.second);
}

TEST_CASE("validation refuses neighbouring operators and quantisation where they have no meaning") {
  const std::initializer_list<std::pair<const char*, const char*>> cases = {
      {"pad=8 pad_mode=reflect", "is wider than the image, whose height is 8: pad by at most 7"},
      {"pad_end=0x21 nearest=2 pad_mode=circular", "whose width is 20: pad by at most 20"},
      {"pad=1 pad_end=-1 pad_mode=circular", "wraps around to an end of the height that it crops"},
      {"pad_mode=reflect transposed=1", "pad_mode=reflect does not go with transposed=1"},
      {"pad_mode=replicate upsample=2", "pad_mode=replicate does not go with upsample=2"},
      {"pad_mode=circular op=shift", "pad_mode=circular does not go with op=shift"},
      {"nearest=0", "nearest=0 is out of range"},
      {"nearest=2x2x2", "nearest=2x2x2 has 3 axes"},
      {"nearest=2 upsample=2", "either repeated or followed by zeros"},
      {"nearest=2 transposed=1", "nearest=2 does not go with transposed=1"},
      {"in=1073741823 filter=1 nearest=1073741823", "the limit is 1073741823"},
      {"pixel_shuffle=2", "turns 4 channels into one, which does not divide k=6"},
      {"pixel_shuffle=1073741823", "does not divide k=6"},
      {"k=8 pixel_shuffle=2 in=8 filter=3", "pixel_shuffle=2 is 2D"},
      {"k=8 pixel_shuffle=2 transposed=1", "pixel_shuffle=2 does not go with transposed=1"},
      {"k=8 pixel_shuffle=2 in=3x1000000000", "spans 1999999996 elements in width"},
      {"in_affine=1 pass=bwd-data", "that pass does not read x"},
      {"in_act=relu type=i8", "in_act=relu does not go with type=i8"},
      {"in_act=prelu", "use in_act=leaky_relu"},
      {"in_act=clip in_act_param=1 in_act_param2=0", "in_act_param=1 above its upper end in_act_param2=0"},
      {"in_act_param=0.2", "in_act_param=0.2 does not go with in_act=none"},
      {"act=softplus act_param=2", "act_param=2 does not go with act=softplus"},
      {"act=relu act_param2=6", "it is clip's upper end"},
      {"w_type=i8", "only i8 and u8 can be mixed"},
      {"type=f16 out_type=u8", "out_type=u8 does not go with type=f16"},
      {"w_zero=channel", "w_zero=channel does not go with type=f32"},
      {"type=u8 y_zero=1", "y_zero=1 does not go with a result of i32"},
      {"type=u8 out_type=u8 bias=1 bias_type=u8", "bias_type=u8 does not apply"},
      {"type=i8 w_type=u8 pass=bwd-data", "only for pass=fwd"},
      {"type=i8 x_zero=1 pass=bwd-weights", "only for pass=fwd"},
  };
  for (const auto& entry : cases) check_refusal([&] { validate(layer(entry.first)); }, entry.second);
  for (const char* words :
       {"pad=7 pad_mode=reflect", "pad=8 pad_mode=circular", "pad=99 pad_mode=replicate", "act=relu act_param=0.2"}) {
    CHECK_NOTHROW(validate(layer(words)));
  }
}

TEST_CASE("shapes: the prologue's tensors and zero points, and what a shuffle leaves per channel") {
  CHECK(describe("n=2 in_affine=1 layout=chwn", Role::in_shifts) == "f32 2x4/4,1 32");
  CHECK(describe("type=u8 w_type=i8 w_zero=channel transposed=1", Role::w_zero) == "i8 6/1 6");
  CHECK(describe("type=i8 out_type=u8 y_zero=1", Role::y_zero) == "u8 1/1 1");
  CHECK(describe("k=8 pixel_shuffle=2 bias=1", Role::bias) == "f32 8/1 32");
  CHECK(sizes_of(layer("n=1 k=8 pixel_shuffle=2 nearest=2x1"), Role::residual) == std::vector<int64_t>{1, 2, 28, 16});
}

TEST_CASE("lowering fills in five dimensions, and marks what a resize changes") {
  const Conv conv = lower(layer("layout=nhwc n=1 filter=1x3 stride=2x1 residual=pre align=2"));
  CHECK(describe(conv.x) == "1*/320* 4/1 1/0 8*/40* 10*/4");
  CHECK(describe(conv.w) == "6/12 4/1 1/0 1/0 3/4");
  CHECK(describe(conv.residual) == describe(conv.y));
  CHECK(conv.residual.role == Role::residual);
  CHECK(conv.x.align == 4);
  CHECK(conv.height().stride == 2);
  CHECK(conv.depth().out == 1);
  CHECK(describe(lower(layer("c=1 in=7 filter=3 x_strides=20,9,2")).x) == "2*/20 1/0 1/0 1/0 7*/2");
  CHECK_FALSE(lower(layer("type=i8")).epilogue.blends);
  CHECK(lower(layer("type=f16 math=tf32")).math == Math::standard);
}

TEST_CASE("a transposed layer lowers to the ordinary one from its output to its input") {
  const std::string transposed = "transposed=1 stride=2 pad=1 output_pad=1 groups=2 bias=1 ";
  const Conv conv = lower(layer(transposed));
  const Conv plain = lower(layer("c=6 k=4 in=16x20 stride=2 pad=1 pad_end=0 groups=2 pass=bwd-data"));
  CHECK(conv.pass == plain.pass);
  CHECK(conv.c == plain.c);
  CHECK(conv.width().in == plain.width().in);
  CHECK(conv.width().pad_end == plain.width().pad_end);
  CHECK(describe(conv.x) == describe(plain.x));
  CHECK(describe(conv.w) == describe(plain.w));
  CHECK(describe(conv.y) == describe(plain.y));
  CHECK(conv.result().role == Role::y);
  CHECK(conv.epilogue.bias == Type::f32);
  CHECK(lower(layer(transposed + "pass=bwd-data")).pass == Pass::fwd);
  CHECK(lower(layer(transposed + "pass=bwd-weights")).bias_gradient.value_or(BiasGradient()).of_x);
}

TEST_CASE("shifts: the window, the defaults and their range") {
  const Problem problem = layer("op=shift filter=1x3");
  const Conv conv = lower(problem);
  CHECK(conv.taps() == 1);
  CHECK(conv.width().window == 3);
  CHECK(describe(conv.w) == "6/4 4/1 1/0 1/0 1/0");
  CHECK(default_shifts(problem) == std::vector{0, -1, 0, 0, 0, 1, 0, -1});
  CHECK_NOTHROW(validate_shifts(problem, default_shifts(problem)));
  const auto refuses = [&](const std::vector<int32_t>& shifts, const std::string& part) {
    check_refusal([&] { validate_shifts(problem, shifts); }, part, Status::invalid_argument);
  };
  refuses({0, 0}, "give 8");
  refuses({0, 0, 0, 0, 1, 0, 0, 0}, "channel 2 has dh=1");
  refuses({0, 0, 0, 0, 0, 0, 0, INT32_MIN}, "channel 3 has dw=-2147483648");
}

}  // namespace
}  // namespace clconv::core
