#include "formats/lists.hpp"

namespace clconv::core {
namespace {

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

TEST_CASE("lists: a prologue is for the passes that read x, and quantisation for fwd alone") {
  const auto passes = [](const char* words) { return text_of_all(expand_passes(std::vector{parse_problem(words)})); };
  CHECK(passes("nearest=2 in_act=elu in_act_param=2 act=clip act_param2=1") ==
        "pass=fwd act=clip nearest=2 in_act=elu act_param2=1 in_act_param=2 | pass=bwd-data nearest=2 | "
        "pass=bwd-weights nearest=2 in_act=elu in_act_param=2");
  CHECK(passes("type=u8") == "pass=fwd type=u8");
  CHECK(passes("type=i8 x_zero=1") == "pass=fwd type=i8 x_zero=1");
}

TEST_CASE_FIXTURE(ListFiles, "lists: another activation for a whole list drops the parameters that it does not take") {
  const std::string line = "c=1 k=2 in=5 filter=3 ";
  CHECK(read(line + "act=clip act_param=-1 act_param2=1", "act=mish") == line + "act=mish");
  CHECK(read(line + "act=clip act_param=-1 act_param2=1", "act_param2=2") ==
        line + "act=clip act_param=-1 act_param2=2");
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
  check_refused("\r\n#\nc=1 k=1 in=5 fliter=3", "list.txt:3: unknown key 'fliter': did you mean 'filter'?");
  check_refused("name=" + std::string(3000, 'x'), "longer than 2048 bytes");
  check_refused("@list MIOpenDriver conv", "cannot stand in a MIOpenDriver command");
  check_refused("# nothing\n", "there is no convolution");
  check_refused(std::string((1 << 20) + 1, 'x'), "list.txt:1: the line is longer");
  check_refused(std::string_view("\xFF\xFEn\0", 4), "save it as UTF-8", Status::file_error);
  check_refused("\n--batch=absent", "list.txt:2: cannot read absent", Status::file_error);
  check_refused("--batch=.", "is a folder", Status::file_error);
  file("other.txt", "--batch=./list.txt");
  check_refused("@other.txt", "other.txt:1: ./list.txt includes itself", Status::file_error);
}

TEST_CASE_FIXTURE(ListFiles, "lists: files that multiply each other end at a limit") {
  std::string list = file("0", "");
  for (int level = 1; level <= 30; ++level) list = file(concat(level), concat('@', level - 1, " @", level - 1));
  check_refusal([&] { listed({list}); }, "one file too many", Status::file_error);
}

}  // namespace
}  // namespace clconv::core
