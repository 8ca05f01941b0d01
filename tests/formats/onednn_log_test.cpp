#include "formats/lists.hpp"

namespace clconv::core {
namespace {

constexpr std::string_view kSizes = "mb3_ic4oc6_ih7oh5kh3sh1dh0ph0_iw7ow5kw3sw1dw0pw0";
constexpr std::string_view kPlain =
    "src:f32::blocked:abcd::f0 wei:f32::blocked:abcd::f0 bia:undef::undef::: dst:f32::blocked:abcd::f0";

std::string logged(std::string_view tensors, std::string_view attributes = "",
                   std::string_view propagation = "forward_inference", std::string_view sizes = kSizes) {
  return concat("onednn_verbose,v1,primitive,exec,gpu:0,convolution,jit:ir,", propagation, ',', tensors, ',',
                attributes, ",alg:convolution_direct,", sizes, ",0.125\n");
}

std::string layer(std::string_view words) { return concat("n=3 c=4 k=6 in=7x7 filter=3x3 pass=", words); }

TEST_CASE_FIXTURE(ListFiles, "oneDNN's log: each version, with and without timestamps") {
  const std::string_view first = "fsrc:nhwc fwei:ohwi fbia:x fdst:nhwc";
  const std::string_view old =
      "src_f32::blocked:acdb:f0 wei_f32::blocked:acdb:f0 bia_f32::blocked:a:f0 dst_f32::blocked:acdb:f0";
  const std::string_view marked =
      "src_f32::blocked:acdb::f0 wei_f32:ap:blocked:Acdb16a::f8:s8m1 bia_f32:a:blocked:a::f0 "
      "dst_f32::blocked:acdb::f0,";
  for (const auto& [prefix, tensors] : std::initializer_list<std::pair<const char*, std::string>>{
           {"mkldnn_verbose,exec", concat(first)},
           {"mkldnn_verbose,exec,cpu", concat(old)},
           {"dnnl_verbose,1700000000000.125,exec,cpu", concat(old, ",scratchpad_mode:user;")},
           {"onednn_verbose,exec,cpu", concat(old, ",attr-scratchpad:user ")},
           {"[rank 0] onednn_verbose,primitive,exec,cpu", concat(marked)},
           {"onednn_verbose,v0,1700000000000.125,primitive,exec,gpu:1", concat(marked)}}) {
    CHECK(read(concat(prefix, ",convolution,jit:avx2,forward_training,", tensors, ",alg:convolution_direct,", kSizes,
                      ",1.5")) == layer("fwd layout=nhwc bias=1"));
  }
}

TEST_CASE_FIXTURE(ListFiles, "oneDNN's log: each run of a convolution once, and nothing else") {
  const std::string run = logged(kPlain);
  const std::string other = logged(kPlain, "", "backward_data");
  const std::string log =
      concat("onednn_verbose,v1,info,oneDNN v3.7.0\nepoch=1 loss=\"2 \\\n--batch=32\n", run, "# ", other,
             replace_all(other, ",exec,", ",create:cache_hit,"), replace_all(other, ",convolution,", ",pooling,"),
             "onednn_verbose,v1,graph,exec,cpu,100002,convolution,conv0,,,fpm:strict,dnnl_backend,0.5\n",
             " 50%|### | it=3", run, "c=1 k=1 in=1 filter=1\n");
  CHECK(read(log) == layer("fwd | c=1 k=1 in=1 filter=1"));
  CHECK(read_problems(std::vector{file("log", log)}, Repeats::kept).size() == 3);
  CHECK(read("c=1 k=1 in=1 filter=1 # as in onednn_verbose,v1\nic1iw1oc1kw1").ends_with("bias=1"));
  CHECK(listed({run, "type=f16"}) == layer("fwd type=f16"));
  check_refused("onednn_verbose,v1,info,cpu,runtime:OpenMP", "ONEDNN_VERBOSE=1");
}

TEST_CASE_FIXTURE(ListFiles, "oneDNN's log: passes, types, strides and sizes") {
  CHECK(read(logged("src:bf16::blocked:acdb::f0 wei:f32:a:blocked:ABcd8b8a::f0 bia:bf16::blocked:a::f0 "
                    "dst:bf16:a:blocked:aBcd8b::f0",
                    "", "backward_weights")) ==
        layer("bwd-weights type=bf16 out_type=f32 layout=nhwc bias=1 bias_type=bf16"));
  CHECK(read(logged(replace_all(kPlain, "dst:f32::blocked:abcd:", "dst:f32::blocked:abcd:400x25x5x1"))) ==
        layer("fwd y_strides=400,25,5,1"));
  CHECK(read(replace_all(logged(replace_all(kPlain, "wei:f32::blocked:abcd", "wei:f32::blocked:acbde"), "",
                                "backward_data", "g2mb1_ic4oc6_ih3oh6kh2sh2dh0ph0_iw3ow6kw2sw2dw0pw0"),
                         "convolution", "deconvolution")) ==
        "c=4 k=6 groups=2 in=3x3 filter=2x2 stride=2 transposed=1 pass=bwd-data");
  CHECK(read(logged(replace_all(kPlain, "abcd", "abc"), "", "forward_training",
                    "mb1_ic4oc6_ih1oh1kh1sh1dh0ph0_iw7ow5kw3sw1dw0pw0")) == "c=4 k=6 in=7 filter=3 pass=fwd");
}

TEST_CASE_FIXTURE(ListFiles, "oneDNN's log: attributes, old and new") {
  CHECK(read(logged(kPlain, "oscale:2;post_ops:'sum;eltwise_relu:0.25;';")) ==
        layer("fwd scales=1 residual=pre act=leaky_relu act_param=0.25"));
  CHECK(read(logged(kPlain, "attr-fpmath:tf32 attr-scales:src0:0:f32+wei:1:f32 attr-post-ops:eltwise_clip:0:6+sum")) ==
        layer("fwd scales=1 residual=post act=relu6 math=tf32"));
  CHECK(read(logged(replace_all(kPlain, "dst:f32::blocked:abcd", "dst:f32:a:blocked:aBcd8b"),
                    "attr-post-ops:binary_add:f32:15:aBcd8b")) == layer("fwd residual=pre"));
  check_refused(logged(kPlain, "attr-post-ops:eltwise_sqrt"), "'eltwise_sqrt' is not supported");
  check_refused(logged(kPlain, "attr-zero-points:src0:0:s32"), "x_zero=1 does not go with type=f32");
  for (const char* zeros : {"attr-zero-points:src0:0:s32+dst:0:s32", "zero_points:'src:0:*_dst:0:3';"}) {
    CHECK(read(logged(replace_all(kPlain, "f32", "u8"), zeros)) == layer("fwd type=u8 out_type=u8 x_zero=1 y_zero=1"));
  }
  check_refused(logged(kPlain, "attr-dropout"), "attr-dropout=on' is not supported");
}

TEST_CASE_FIXTURE(ListFiles, "oneDNN's log: what a line leaves open or lacks is refused by name") {
  const std::string blocked = logged(replace_all(kPlain, "abcd", "aBcd16b"));
  check_refused("\n" + blocked, "list.txt:2: src has the blocked layout 'abcd16b'");
  CHECK(read(blocked, "layout=nhwc") == layer("fwd layout=nhwc"));
  const std::string untyped =
      replace_all(logged("fsrc:nchw fwei:oihw fbia:undef fdst:nchw"), "jit:ir", "jit_int8:avx512");
  check_refused(untyped, "add type=");
  CHECK(read(untyped, "type=i8") == layer("fwd type=i8"));
  check_refused(logged(replace_all(kPlain, "src:f32", "src:u4")), "the type of src 'u4' is not supported");
  check_refused(logged("src:f32::blocked:abcd::f0"), "has no tensor wei");
  check_refused(blocked.substr(0, blocked.find("_iw")), "cut short");
}

}  // namespace
}  // namespace clconv::core
