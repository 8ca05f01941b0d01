#include "formats/problem_list.hpp"

#include <doctest/doctest.h>

#include <filesystem>
#include <random>

#include "problem/problem_text.hpp"
#include "problem/refusals.hpp"
#include "runtime/files.hpp"

namespace clconv::core {
namespace {

using Cases = std::initializer_list<std::pair<const char*, const char*>>;

std::string text_of_all(const std::vector<Problem>& problems) {
  std::string text;
  for (const Problem& problem : problems) text += (text.empty() ? "" : " | ") + text_of(problem);
  return text;
}

std::string listed(const std::vector<std::string>& arguments) { return text_of_all(read_problems(arguments)); }

void check_readings(const std::string& prefix, Cases cases) {
  for (const auto& [argument, expected] : cases) CHECK(listed({prefix, argument}) == expected);
}

void check_refusals(const std::string& prefix, Cases cases) {
  for (const auto& entry : cases) check_refusal([&] { listed({prefix, entry.first}); }, entry.second);
}

class ListFiles {
 public:
  ListFiles() = default;
  ListFiles(const ListFiles&) = delete;
  ListFiles& operator=(const ListFiles&) = delete;
  ~ListFiles() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  /// Writes a file, and gives the argument that reads it.
  std::string file(const std::string& name, std::string_view contents) const {
    write_file((folder_ / name).string(), contents);
    return '@' + (folder_ / name).string();
  }

 private:
  std::filesystem::path folder_ =
      std::filesystem::temp_directory_path() / concat("clconv lists ", std::random_device()());
};

TEST_CASE("lists: words, in one argument or in many") {
  CHECK(listed({"c=1 k=2", "in=5", "name=my layer", "filter=3"}) == "name=my%20layer c=1 k=2 in=5 filter=3");
  check_refusals("c=1 k=2 in=5", {{"", "filter is missing"},
                                  {"filter=3 --jsn", "option '--jsn' is unknown"},
                                  {"filter=3 --dt=f16", "no descriptor to apply to"},
                                  {"filter=3 x_strides=0,0,0", "x_strides=0,0,0 makes the axes"}});
}

TEST_CASE("lists: no pass means all three, with the epilogue on fwd alone") {
  const std::vector problems = {parse_problem("bias=1 act=relu residual=pre"), parse_problem("pass=bwd-data bias=1")};
  CHECK(text_of_all(expand_passes(problems)) ==
        "pass=fwd bias=1 residual=pre act=relu | pass=bwd-data | pass=bwd-weights | pass=bwd-data bias=1");
}

TEST_CASE("lists: a constant filter is for the passes that read it") {
  CHECK(text_of_all(expand_passes(std::vector{parse_problem("constant_w=1")})) ==
        "pass=fwd constant_w=1 | pass=bwd-data constant_w=1 | pass=bwd-weights");
}

TEST_CASE_FIXTURE(ListFiles, "lists: constant_w for a whole list skips the lines that write w") {
  const std::string list = file("step.txt", "c=1 k=2 in=5 filter=3 pass=fwd\nc=1 k=2 in=5 filter=3 pass=bwd-weights");
  CHECK(listed({list, "constant_w=1"}) ==
        "c=1 k=2 in=5 filter=3 pass=fwd constant_w=1 | c=1 k=2 in=5 filter=3 pass=bwd-weights");
}

TEST_CASE_FIXTURE(ListFiles, "lists: files as people save them") {
  const std::string list = file("list.txt",
                                "\xEF\xBB\xBF# from an MIOpen log\r\n\r\n"
                                "NAME=a#1\tC=1 k=2 in=5 filter=3 type=bf16 # one \" quote\r"
                                "c=3 k=4 \\\n  in=6X6\xC2\xA0"
                                "filter=1#no last newline");
  CHECK(listed({"n=7", list, "type=f16"}) ==
        "name=a%231 n=7 c=1 k=2 in=5 filter=3 type=f16 | n=7 c=3 k=4 in=6x6 filter=1 type=f16");
}

TEST_CASE_FIXTURE(ListFiles, "lists: a refusal gives the file and the line") {
  const auto refuses = [&](std::string_view contents, const std::string& part, Status status) {
    check_refusal([&] { listed({file("bad.txt", contents)}); }, part, status);
  };
  refuses("\r\n#\nc=1 k=1 in=5 fliter=3", "bad.txt:3: unknown key 'fliter': did you mean 'filter'?",
          Status::invalid_problem);
  refuses("name=" + std::string(3000, 'x'), "longer than 2048 bytes", Status::invalid_problem);
  refuses("@list MIOpenDriver conv", "cannot stand in a MIOpenDriver command", Status::invalid_problem);
  refuses("# nothing\n", "there is no convolution", Status::invalid_problem);
  refuses(std::string((1 << 20) + 1, 'x'), "bad.txt:1: the line is longer", Status::invalid_problem);
  refuses(std::string_view("\xFF\xFEn\0", 4), "save it as UTF-8", Status::file_error);
  refuses("\n--batch=absent", "bad.txt:2: cannot read absent", Status::file_error);
  refuses("--batch=.", "is a folder", Status::file_error);
  file("other.txt", "--batch=./bad.txt");
  refuses("@other.txt", "other.txt:1: ./bad.txt includes itself", Status::file_error);
}

TEST_CASE_FIXTURE(ListFiles, "lists: files that multiply each other end at a limit") {
  std::string list = file("0", "");
  for (int level = 1; level <= 30; ++level) list = file(concat(level), concat('@', level - 1, " @", level - 1));
  check_refusal([&] { listed({list}); }, "one file too many", Status::file_error);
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
  const auto with = [](const std::string& options) {
    return replace_all(listed({options, "mb1ic2iw5oc3kw1"}), "c=2 k=3 in=5 filter=1 ", "");
  };
  CHECK(with("./benchdnn --conv --mode=P -v1 --attr-scales=") == "pass=fwd bias=1");
  CHECK(with("--dir=BWD_D,BWD_WB --mb=0,4") ==
        "pass=bwd-data | n=4 pass=bwd-data | pass=bwd-weights bias=1 | n=4 pass=bwd-weights bias=1");
  CHECK(with("--dir=BWD_W --dt=bf16:f32:bf16") == "pass=bwd-weights type=bf16 out_type=f32");
  CHECK(with("--dir=FWD_I --cfg=s8s8s32 --stag=axb") == "pass=fwd type=i8 layout=nhwc");
  CHECK(with("--dir=FWD_I --stag=abx --wtag=xba --dtag=axb") == "pass=fwd filter_layout=rsck y_strides=15,1,3");
  CHECK(with("--dt=f16 --reset --attr-post-ops=relu:0.5") == "pass=fwd bias=1 act=leaky_relu act_param=0.5");
  check_refusals("", {{"--dt=u8:s8:u8", "--dt 'u8' is not supported"},
                      {"--dt=f16:f32:f32 ic1iw1oc1kw1", "give both one type"},
                      {"--stag=aBx16b", "--stag 'abx16b' is not supported"},
                      {"--attr-post-ops=sum+relu", "--attr-post-ops 'sum+relu' is not supported"},
                      {"--attr-zero-points=src:common:1", "'--attr-zero-points=src:common:1' is not supported"},
                      {"--dri=FWD_B", "did you mean benchdnn's '--dir='?"}});
}

TEST_CASE_FIXTURE(ListFiles, "benchdnn: options hold across lines and files") {
  file("sub/shapes", "ic1iw1oc1kw1 ic2iw1_\\\n   oc1kw1 # two\n--mb=5");
  const std::string batch = file("batch", "--dir=BWD_D\n--batch=sub/shapes\nic3iw1oc1kw1\n");
  CHECK(replace_all(listed({batch}), " k=1 in=1 filter=1 pass=bwd-data", "") == "n=2 c=1 | n=2 c=2 | n=5 c=3");
}

TEST_CASE("MIOpenDriver: command lines") {
  check_readings(
      "./bin/MIOpenDriver",
      {{"conv", "n=100 c=3 k=32 in=32x32 filter=3x3"},
       {"convfp16 -n 1 -H 9 -y 5 -p 2 -v 2 -l 2 -F 1 -t 1 -S 85",
        "c=3 k=32 in=9x32 filter=5x3 stride=1x2 dilation=2x1 pad=2x0 pass=fwd type=f16"},
       {"convbfp16 -n 1 --spatial_dim 3 -! 4 -@ 1 -# 2 -I NDHWC -f NDHWC -O NDHWC",
        "c=3 k=32 in=4x32x32 filter=1x3x3 stride=2x1x1 type=bf16 layout=nhwc"},
       {"conv -n 1 -m trans -u 2 -v 2 -Y 1 -X 1", "c=3 k=32 in=32x32 filter=3x3 stride=2 transposed=1 output_pad=1"},
       {"convint8 -n 1 -z same -y 7 -u 2 -p 9", "c=3 k=32 in=32x32 filter=7x3 stride=2x1 pad=2x1 type=i8"},
       {"conv -b 1 -F 6 n=1",
        "c=3 k=32 in=32x32 filter=3x3 pass=bwd-data | c=3 k=32 in=32x32 filter=3x3 pass=bwd-weights bias=1"},
       {"conv --in_layout NHWC n=1 k=2",
        "c=3 k=2 in=32x32 filter=3x3 layout=nhwc filter_layout=kcrs y_strides=1800,900,30,1"}});
  check_refusals("MIOpenDriver", {{"", "use conv, convfp16, convbfp16 or convint8"},
                                  {"convfp8", "'convfp8' is not supported"},
                                  {"conv -n", "-n (--batchsize) has no value"},
                                  {"conv -H tall", "-H (--in_h) cannot be 'tall'"},
                                  {"conv --pad_val 1", "-r (--pad_val) '1' is not supported"},
                                  {"conv --in_chanels 1", "did you mean '--in_channels'?"},
                                  {"conv -z same -u 0", "stride=0x1 is out of range"},
                                  {"conv -F 8", "-F (--forw) '8'"}});
}

TEST_CASE_FIXTURE(ListFiles, "MIOpenDriver: a log gives each convolution once, and nothing else") {
  const std::string call = "MIOpen(HIP): Command [LogCmdConvolution] ./bin/MIOpenDriver conv -n 1 -# 1 -F 2\n";
  const std::string log = file("log", "epoch=1 loss=\"2 \\\n" + call +
                                          "MIOpen(HIP): Command [LogCmdBNorm] ./bin/MIOpenDriver bnorm -n 1\n" +
                                          "[rank=0] " + call + "MIOpen(HIP): Info [Find] done\n");
  CHECK(listed({log}) == "c=3 k=32 in=32x32 filter=3x3 pass=bwd-data");
}

}  // namespace
}  // namespace clconv::core
