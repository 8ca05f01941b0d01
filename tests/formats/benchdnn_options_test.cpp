#include "formats/lists.hpp"

namespace clconv::core {
namespace {

/// What the options make of a small layer, without its sizes.
std::string with(const std::string& options) {
  return replace_all(listed({options, "mb1ic2iw5oc3kw1"}), "c=2 k=3 in=5 filter=1 ", "");
}

TEST_CASE("benchdnn: descriptors") {
  check_readings(
      "--dir=FWD_D",
      {{"ic3ih224oc64kh7sh2ph3", "n=2 c=3 k=64 in=224x224 filter=7x7 stride=2 pad=3 pad_end=2 pass=fwd"},
       {"ic8ih14oc8oh7kh3sh2", "n=2 c=8 k=8 in=14x14 filter=3x3 stride=2 pad_end=1 pass=fwd"},
       {"ic8ih14oc8kh3dh1", "n=2 c=8 k=8 in=14x14 filter=3x3 dilation=2 pass=fwd"},
       {"ic8iw20oc8kw5", "n=2 c=8 k=8 in=20 filter=5 pass=fwd"},
       {"ic8id6oc8kd3", "n=2 c=8 k=8 in=6x6x6 filter=3x3x3 pass=fwd"},
       {"ic8ih8oc8oh2kh1", "n=2 c=8 k=8 in=8x8 filter=1x1 pad=-3 pass=fwd"},
       {"ic8ih14iw10oc8kh3kw3sh2ph1", "n=2 c=8 k=8 in=14x10 filter=3x3 stride=2x1 pad=1x0 pad_end=0 pass=fwd"},
       {"G2MB1_IC4oc4_iw5kw1_n\"Res 2\"", "name=Res%202 c=4 k=4 groups=2 in=5 filter=1 pass=fwd"},
       {"--deconv ic4iw7oc2ow14kw3sw2pw1",
        "n=2 c=4 k=2 in=7 filter=3 stride=2 pad=1 pad_end=0 transposed=1 pass=fwd"}});
  check_refusals("", {{"ic8ih14iw10oc8kh3", "needs kw"},
                      {"ic8ih14oc8kh3pw1", "needs iw"},
                      {"ic8__ih14oc8kh3", "no key at '_ih14oc8kh3'"},
                      {"ic8ih14oc8kh3sh0", "needs sh of at least 1"},
                      {"ic8ih14oc8kh", "kh cannot be ''"},
                      {"ic8ih14kh3", "needs both ic and oc"},
                      {"ic8ih9999999999oc8kh3", "under 2^31"}});
}

TEST_CASE("benchdnn: options") {
  CHECK(with("./benchdnn --conv --mode=P -v1 --attr-scales=") == "pass=fwd bias=1");
  CHECK(with("--dir=BWD_D,BWD_WB --mb=0,4") ==
        "pass=bwd-data | n=4 pass=bwd-data | pass=bwd-weights bias=1 | n=4 pass=bwd-weights bias=1");
  CHECK(with("--dir=BWD_W --dt=bf16:f32:bf16") == "pass=bwd-weights type=bf16 out_type=f32");
  CHECK(with("--dir=FWD_I --cfg=s8s8s32 --stag=axb") == "pass=fwd type=i8 layout=nhwc");
  CHECK(with("--dir=FWD_I --dt=u8:s8:u8") == "pass=fwd type=u8 out_type=u8 w_type=i8");
  CHECK(with("--dir=FWD_I --stag=abx --wtag=xba --dtag=axb") == "pass=fwd filter_layout=rsck y_strides=15,1,3");
  CHECK(with("--dt=f16 --reset --attr-post-ops=relu:0.5") == "pass=fwd bias=1 act=leaky_relu act_param=0.5");
  CHECK(with("--bia-dt=f16 --dir=FWD_B,FWD_I") == "pass=fwd bias=1 | pass=fwd bias=1 bias_type=f16");
  CHECK(with("--num-streams=2 --cpu-isa-hints=none --alg=wino,auto --cfg=f32_wino --dir='FWD_D'") == "pass=fwd");
  check_refusals("", {{"--dt=u4:s8:u8", "--dt 'u4' is not supported"},
                      {"--dir=BWD_D --dt=f32:s8:u8 ic1iw1oc1kw1", "or u8 and s8 in fwd"},
                      {"--dt=f16:f32:f32 ic1iw1oc1kw1", "give both one type"},
                      {"--stag=aBx16b", "--stag 'abx16b' is not supported"},
                      {"--dri=FWD_B", "did you mean benchdnn's '--dir='?"}});
}

TEST_CASE("benchdnn: a plain tag becomes a layout, or else strides") {
  const auto layouts = [](const std::string& options, const std::string& groups = "") {
    const std::string text = listed({"--dir=FWD_D", options, groups + "mb1ic4ih5iw7oc6kh2kw3"});
    return text.substr(text.find("pass=fwd") + 8);
  };
  CHECK(layouts("--dtag=nhwc") == " layout=nhwc");
  CHECK(layouts("--stag=acb --wtag=hwio") == " layout=nhwc filter_layout=rsck");
  CHECK(layouts("--stag=acbd --dtag=abx") == " x_strides=140,7,28,1");
  CHECK(layouts("--stag=acbd layout=nchw").empty());
  CHECK(layouts("--wtag=iohw") == " w_strides=6,36,3,1");
  CHECK(layouts("--wtag=xcab") == " w_strides=4,1,24,48");
  CHECK(layouts("--wtag=xcab", "g1") == " filter_layout=rsck");
  CHECK(layouts("--wtag=abdec", "g2") == " filter_layout=krsc");
  CHECK(layouts("--deconv --wtag=bacd").empty());
  CHECK(layouts("--deconv --wtag=abx") == " w_strides=6,24,3,1");
  CHECK(layouts("--deconv --wtag=giohw", "g2").empty());
  CHECK(layouts("--strides=400x1x40x4::") == " x_strides=400,1,40,4");
  CHECK(layouts("--strides=:60x20x8x4x1:", "g2") == " w_strides=20,8,4,1");
  CHECK(layouts("--deconv --strides=:40x8x4x1:") == " w_strides=8,40,4,1");
  CHECK(listed({"--dir=FWD_D --wtag=xba g4mb1ic4iw5oc4kw3"}) ==
        "c=4 k=4 groups=4 in=5 filter=3 pass=fwd filter_layout=crsk");
  check_refusal([&] { layouts("--deconv --wtag=goihw", "g2"); }, "parts the groups from their input channels");
  check_refusal([&] { layouts("--strides=:64x20x8x4x1:", "g2"); }, "parts the groups from their output channels");
  check_refusal([&] { layouts("--wtag=oihw", "g2"); }, "has no axis for the groups");
  check_refusal([&] { layouts("--stag=acbde"); }, "does not fit a tensor of 4 axes");
  check_refusals("", {{"--strides=1x1", "give SRC:WEI:DST"}, {"--dtag=aab", "--dtag 'aab' is not supported"}});
}

TEST_CASE("benchdnn: post-ops take the steps of the epilogue in order") {
  for (const auto& [post_ops, words] :
       Cases{{"sum", "residual=pre"},
             {"sum:1.0:0:f32+eltwise_relu:0.0", "residual=pre act=relu"},
             {"gelu_erf+sum", "residual=post act=gelu"},
             {"\"'sum;bounded_relu:6;'\"", "residual=pre act=relu6"},
             {"clip_v2:0.0:6.0", "act=relu6"},
             {"clip:-1:2.5", "act=clip act_param=-1 act_param2=2.5"},
             {"clip:0:3.40282e+38", "act=clip act_param=0"},
             {"brelu:4", "act=clip act_param=0 act_param2=4"},
             {"elu:0.5", "act=elu act_param=0.5"},
             {"soft_relu:1", "act=softplus"},
             {"hardswish", "act=hardswish"},
             {"hardswish:0.166667:0.5", "act=hardswish"},
             {"hardsigmoid:0.16666667:0.5", "act=hardsigmoid"},
             {"linear:2:1+mish", "bias=1 scales=1 act=mish"},
             {"swish:1.0+binary_add:f32:6", "residual=post act=silu"},
             {"add:f32:per_tensor:axb", "residual_strides=15,1,3 residual=pre"},
             {"mul:f32:2+add:bf16:per_oc+prelu:2", "bias=1 bias_type=bf16 scales=1 act=prelu"}}) {
    CHECK(with(concat("--dir=FWD_I --attr-post-ops=", post_ops)) == concat("pass=fwd ", words));
  }
  CHECK(with("--attr-post-ops=,tanh") == "pass=fwd bias=1 | pass=fwd bias=1 act=tanh");
  for (const auto& entry : Cases{{"sum:0.5", "a residual has no factor"},
                                 {"sum:1:3", "a residual has no zero point"},
                                 {"sum:1:s8", "a residual has the result's type, f32"},
                                 {"sum+relu+sum", "only one residual"},
                                 {"relu+tanh", "an activation after an activation"},
                                 {"mul:f32:per_oc", "scales after a bias"},
                                 {"mul:f32:per_tensor", "a factor varies only by channel"},
                                 {"add:f32:4", "varies by channel, or on every axis"},
                                 {"tanh:0:0:2", "an activation has no factor"},
                                 {"relu:half", "'half' is no number"},
                                 {"sum+hardswish:0.2:0.5", "'hardswish:0.2:0.5' is not supported"},
                                 {"hardsigmoid", "'hardsigmoid' is not supported"},
                                 {"soft_relu:-1", "'soft_relu:-1' is not supported"},
                                 {"clip:1:0", "its lower end act_param=1 above"},
                                 {"elu:1e39", "must be finite"},
                                 {"relu+linear:2", "nothing scales or shifts the result after"},
                                 {"swish:2", "'swish:2' is not supported"},
                                 {"dw:k3s1p1", "a depthwise layer is not fused"}}) {
    check_refusal([&] { with(concat("--attr-post-ops=", entry.first)); }, entry.second);
  }
}

TEST_CASE("benchdnn: the other attributes") {
  CHECK(with("--dt=s8 --attr-scales=src:common:0.5+wei:per_oc") == "pass=fwd type=i8 out_type=i8 bias=1 scales=1");
  CHECK(with("--attr-fpmath=strict,bf16 --attr-acc-mode=relaxed") == "pass=fwd bias=1 | pass=fwd bias=1 math=tf32");
  CHECK(with("--attr=\"oscale=per_oc:2;post_ops='sum;relu'\"") == "pass=fwd bias=1 scales=1 residual=pre act=relu");
  CHECK(with("--attr-scales=dst:common:2 --attr-post-ops=relu") == "pass=fwd bias=1 scales=1 act=relu");
  CHECK(with("--dir=FWD_I --dt=u8 --attr-zero-points=src:common:3+wei:per_oc+dst:common:1:s8,wei:common:2") ==
        "pass=fwd type=u8 out_type=u8 x_zero=1 w_zero=channel y_zero=1 | pass=fwd type=u8 out_type=u8 w_zero=1");
  check_refusals(
      "", {{"--attr-scales=dst:common:2 --attr-post-ops=sum ic1iw1oc1kw1", "dst is not supported after a residual"},
           {"--attr-scales=dst:common:2 --attr-post-ops=clip:0:6 ic1iw1oc1kw1", "dst is not supported after relu6"},
           {"--attr-scales=bia:common:2", "give src, wei or dst"},
           {"--attr-zero-points=src", "and a policy after it"},
           {"--attr-zero-points=src:per_dim_1", "only that of wei can vary"},
           {"--attr-zero-points=wei:per_oc:s4", "a zero point is a byte"},
           {"--attr-scales=src:per_dim_1", "only by output channel"},
           {"--attr-scales=wei:per_oc:f16", "scales are f32"},
           {"--dir=BWD_D --attr-scales=wei:per_oc ic1iw1oc1kw1", "scales are supported only in fwd"},
           {"--attr-acc-mode=f16", "'f16' is not supported"},
           {"--attr-rounding-mode=dst:stochastic", "dst:stochastic' is not supported"}});
}

TEST_CASE("benchdnn: --match searches the line that benchdnn would print") {
  const auto keeps = [](const std::string& line, const std::string& given) {
    CHECK(read_problems(std::vector{"--match=^" + line + '$', given}).size() == 1);
  };
  keeps("ic3ih9oc4oh7kh3ph0n\"Stem\"", "mb2_ic3oc4_ih9kh3sh1dh0_iw9kw3_n\"Stem\"");
  keeps("g1mb5ic3ih9iw8oc4oh3ow6kh3kw3sh2sw1ph0pw0dh1dw0", "--mb=5 g1ic3oc4ih9iw8kh3kw3sh2dh1");
  keeps("--dir=BWD_D --dt=f16:f16:f16 --stag=axb ic1id2oc1od2kd1pd0",
        "--stag=axb --dt=f16 --dir=fwd_b,bwd_d ic1id2oc1kd1");
  keeps("--alg=wino --attr-post-ops=relu ic1iw2oc1ow2kw1pw0", "--attr-post-ops=eltwise_relu --alg=WINO ic1iw2oc1kw1");
  for (const char* ending : {"--reset", "--match="})
    CHECK(with(concat("-v1 --match='absent' ", ending)) == "pass=fwd bias=1");
  check_refusal([] { with("--match=KW1"); }, "--match keeps no problem");
}

TEST_CASE_FIXTURE(ListFiles, "benchdnn: --match ends at a limit of work") {
  std::string list = "--match=x\\{999\\} --mb=1";
  for (int batch = 2; batch <= 1000; ++batch) list += concat(',', batch);
  check_refused(concat(list, " ic1iw1oc1kw1n", std::string(2000, 'y')), "--match has too much to search");
}

}  // namespace
}  // namespace clconv::core
