#include <doctest/doctest.h>

#include "cli/infer_sizes.hpp"
#include "cli/workbench.hpp"
#include "problem/problem_text.hpp"

namespace clconv::cli::testing {
namespace {

using Values = std::vector<double>;
using Shape = std::vector<int64_t>;

/// A layer small enough to work out by hand: y[i] = x[i] + 10 x[i + 1].
struct TinyLayer : Workbench {
  TinyLayer() {
    save("x.npy", {1, 1, 4}, {1, 2, 3, 4});
    save("w.npy", {1, 1, 2}, {1, 10});
    save("dy.npy", {1, 1, 3}, {1, 2, 3});
  }

  Values result_of(const std::string& arguments) const {
    const Outcome outcome = tool("run --out ~/out.npy " + arguments);
    INFO(outcome.err);
    REQUIRE(outcome.exit == Exit::success);
    return values_of(load("out.npy"));
  }

  /// The message, after making sure that the run left the folder as it was.
  std::string refusal_of(const std::string& arguments) const {
    write("out.npy", "an earlier result");
    const std::vector<std::string> before = names();
    const Outcome outcome = tool("run --out ~/out.npy " + arguments);
    CHECK(outcome.exit == Exit::bad_input);
    CHECK(names() == before);
    CHECK(read("out.npy") == "an earlier result");
    return outcome.err;
  }
};

TEST_CASE_FIXTURE(TinyLayer, "run: the files choose the pass and supply the sizes") {
  CHECK(result_of("--x ~/x.npy --w ~/w.npy") == Values{21, 32, 43});
  CHECK(result_of("--dy ~/dy.npy --w ~/w.npy") == Values{1, 12, 23, 30});
  CHECK(result_of("--x ~/x.npy --dy ~/dy.npy --out-bias ~/db.npy") == Values{14, 20});
  CHECK(values_of(load("db.npy")) == Values{6});
  CHECK(result_of("transposed=1 stride=2 --x ~/dy.npy --w ~/w.npy") == Values{1, 10, 2, 20, 3, 30});
}

TEST_CASE_FIXTURE(TinyLayer, "run: the whole epilogue, into a strided view") {
  save("bias.npy", {1, 1, 1}, {-40});
  save("scales.npy", {1}, {2});
  save("slopes.npy", {1}, {0.25});
  // prelu(0.5 * 2 * (21, 32, 43) - 40) + (1, 2, 3) + 100 * (1, 2, 3)
  CHECK(result_of("residual=post y_strides=9x9x2 --x ~/x.npy --w ~/w.npy --bias ~/bias.npy --scales ~/scales.npy "
                  "--slopes ~/slopes.npy --residual ~/dy.npy --init ~/dy.npy --alpha 0.5 --beta 100") ==
        Values{96.25, 200, 306});
}

TEST_CASE_FIXTURE(TinyLayer, "run: files are in the layout's axis order, in C or Fortran order") {
  save("x.npy", {1, 3, 2}, {1, 2, 3, 4, 5, 6});
  save("w.npy", {2, 1, 2}, {1, 10, 100, 1000});
  CHECK(result_of("layout=nhwc --x ~/x.npy --w ~/w.npy") == Values{21, 2100, 43, 4300, 65, 6500});
  CHECK(load("out.npy").shape == Shape{1, 3, 2});

  NpyArray by_columns = load("x.npy");
  by_columns.fortran_order = true;  // the pixels are now (1, 4), (2, 5) and (3, 6)
  write("x.npy", npy_bytes(by_columns));
  CHECK(result_of("layout=nhwc --x ~/x.npy --w ~/w.npy") == Values{41, 4100, 52, 5200, 63, 6300});
}

TEST_CASE_FIXTURE(TinyLayer, "run: f16 and i8 files set the type, and bf16 is written as f32") {
  for (const auto& [operands, result] :
       {std::pair{core::Type::f16, core::Type::f16}, {core::Type::i8, core::Type::i32}}) {
    save("x.npy", {1, 1, 4}, {1, 2, 3, 4}, operands);
    save("w.npy", {1, 1, 2}, {1, 10}, operands);
    CHECK(result_of("--x ~/x.npy --w ~/w.npy") == Values{21, 32, 43});
    CHECK(load("out.npy").holds(result));
  }
  save("x.npy", {1, 1, 2}, {257, 0});
  CHECK(result_of("type=bf16 --x ~/x.npy --w ~/w.npy") == Values{256});
  CHECK(load("out.npy").holds(core::Type::f32));
}

TEST_CASE_FIXTURE(TinyLayer, "run: files switch the prologue on, with a repeated and reflected x") {
  save("scales.npy", {1, 1}, {2});
  save("shifts.npy", {1, 1, 1}, {-3});
  // relu(2 * x - 3) is (0, 1, 3, 5), which is read as (0, 0, 1, 1, 3, 3, 5, 5, 5, 3).
  CHECK(result_of("in_act=relu nearest=2 pad_end=2 pad_mode=reflect stride=2 --x ~/x.npy --w ~/w.npy "
                  "--in-scales ~/scales.npy --in-shifts ~/shifts.npy") == Values{0, 11, 33, 55, 35});
  CHECK(has(refusal_of("--x ~/x.npy --w ~/w.npy --in-scales ~/scales.npy"), "add --in-shifts"));
  CHECK(has(refusal_of("--x ~/x.npy --w ~/w.npy --in-scales ~/x.npy --in-shifts ~/x.npy"),
            "each image and channel, as (1, 1)"));
}

TEST_CASE_FIXTURE(TinyLayer, "run: uint8 files, and zero points as numbers or files") {
  save("x.npy", {1, 1, 2}, {200, 203}, core::Type::u8);
  save("w.npy", {2, 1, 1}, {-1, 5}, core::Type::i8);
  save("w_zero.npy", {2}, {-3, 6}, core::Type::i8);
  save("y_zero.npy", {}, {250}, core::Type::u8);
  const std::string files = "--x ~/x.npy --w ~/w.npy ";
  CHECK(result_of(files + "--x-zero 199 --w-zero ~/w_zero.npy --y-zero ~/y_zero.npy") == Values{252, 255, 249, 246});
  CHECK(load("out.npy").holds(core::Type::u8));
  CHECK(result_of(files + "--w-zero -3") == Values{400, 406, 1600, 1624});
  CHECK(load("out.npy").holds(core::Type::i32));
  CHECK(result_of(files + "--alpha 0.5") == Values{-100, -101.5, 500, 507.5});
  CHECK(result_of(files) == Values{-200, -203, 1000, 1015});
  CHECK(load("out.npy").holds(core::Type::f32));
  CHECK(result_of(files + "type=u8") == Values{-200, -203, 1000, 1015});
  CHECK(load("out.npy").holds(core::Type::i32));

  CHECK(has(refusal_of(files + "--x-zero -1"), "--x-zero -1 holds -1, which is not a u8"));
  CHECK(has(refusal_of(files + "--y-zero 3"), "set out_type to u8 or i8"));
  CHECK(has(refusal_of(files + "x_zero=1"), "add --x-zero"));
  CHECK(has(refusal_of(files + "--x-zero ~/w_zero.npy"), "call for (1,)"));
}

TEST_CASE_FIXTURE(TinyLayer, "run: shifts come from a file") {
  save("x.npy", {1, 2, 1, 3}, {1, 2, 3, 4, 5, 6});
  save("w.npy", {1, 2}, {1, 10});
  save("shifts.npy", {2, 2}, {0, 1, 0, -1}, core::Type::i32);
  const TensorFile file = TensorFile::read("--shifts", path("shifts.npy"), core::Role::shifts);
  CHECK(shifts_from(core::parse_problem("op=shift c=2 k=1 in=1x3 filter=1x3"), file) == std::vector{0, 1, 0, -1});
  CHECK(result_of("op=shift filter=1x3 --x ~/x.npy --w ~/w.npy --shifts ~/shifts.npy") == Values{2, 43, 50});
  save("shifts.npy", {2, 2}, {0, 0, 0, 2}, core::Type::i32);
  CHECK(has(refusal_of("op=shift filter=1x3 --x ~/x.npy --w ~/w.npy --shifts ~/shifts.npy"), "channel 1"));
}

TEST_CASE_FIXTURE(TinyLayer, "run: an empty batch gives an empty result, and a zero weight gradient") {
  save("x.npy", {0, 1, 4}, {});
  save("dy.npy", {0, 1, 3}, {});
  CHECK(result_of("--x ~/x.npy --w ~/w.npy").empty());
  CHECK(load("out.npy").shape == Shape{0, 1, 3});
  CHECK(result_of("--x ~/x.npy --dy ~/dy.npy") == Values{0, 0});
}

TEST_CASE_FIXTURE(TinyLayer, "run: bad input is named, and leaves the output as it was") {
  write("cut.npy", read("x.npy").substr(0, 130));
  save("wide.npy", {1, 4, 4}, {0.5});
  save("flat.npy", {4}, {});
  const std::vector<std::pair<std::string, std::string>> refusals = {
      {"--x ~/cut.npy --w ~/w.npy", "cut.npy: the file is truncated"},
      {"--x ~/absent.npy --w ~/w.npy", "cannot read --x"},
      {"--x ~/ --w ~/w.npy", "is a folder"},
      {"--bias  --x ~/x.npy --w ~/w.npy", "--bias: the path is empty"},
      {"--x ~/x.npy", "give --x --w for fwd"},
      {"pass=bwd-data --x ~/x.npy --w ~/w.npy", "pass=bwd-data takes exactly --w --dy"},
      {"--x ~/flat.npy --w ~/w.npy", "1 to 3 spatial axes"},
      {"--x ~/w.npy --w ~/x.npy", "filter"},
      {"--x ~/wide.npy --w ~/w.npy", "add groups=4"},
      {"n=2 --x ~/x.npy --w ~/w.npy", "call for (2, 1, 4)"},
      {"stride=2 --dy ~/dy.npy --w ~/w.npy", "from in=6 to in=7"},
      {"stride=0 --dy ~/dy.npy --w ~/w.npy", "stride=0"},
      {"type=i8 --x ~/wide.npy --w ~/wide.npy", "holds 0.5, which is not an i8"},
      {"bias=1 --x ~/x.npy --w ~/w.npy", "add --bias"},
      {"bias=1 --x ~/x.npy --dy ~/dy.npy", "add --out-bias"},
      {"--x ~/x.npy --w ~/w.npy --beta 1", "add --init"},
      {"--x ~/x.npy --w ~/w.npy --bias ~/flat.npy", "call for (1,)"},
      {"act=relu --x ~/x.npy --w ~/w.npy --residual ~/dy.npy", "residual=pre or residual=post"},
      {"--x ~/x.npy --w ~/w.npy --kernel nonesuch", "nonesuch"},
      {"--x ~/x.npy --dy ~/dy.npy --out-bias ~/absent/db.npy", "db.npy cannot be written"},
      {"--x ~/x.npy --dy ~/dy.npy --out-bias ~/./out.npy", "give two files"},
  };
  for (const auto& refusal : refusals) {
    const std::string message = refusal_of(refusal.first);
    INFO(refusal.first, " gave ", message);
    CHECK(has(message, refusal.second));
  }
}

TEST_CASE("run: a size that only one value fits is worked out") {
  const auto file = [](core::Role role, const Shape& shape) {
    return TensorFile{"file", role, NpyArray::zeros(core::Type::f32, shape)};
  };
  const TensorFile x = file(core::Role::x, {2, 4, 9, 7});
  const TensorFile dy = file(core::Role::y, {2, 6, 8, 13});
  const TensorFile w = file(core::Role::w, {6, 2, 3, 2});
  CHECK(infer_problem("dilation=2x1 pad=1x0 pad_end=2x1 groups=2", {nullptr, &w, &dy}).in == Shape{9, 13});
  CHECK(infer_problem("stride=2 upsample=2", {nullptr, &w, &dy}).in == Shape{9, 13});
  CHECK(infer_problem("dilation=2 stride=2x1 pad=5", {&x, nullptr, &dy}).filter == Shape{3, 3});
  CHECK(infer_problem("transposed=1 stride=1x2 pad=2x1 output_pad=0x1", {&x, nullptr, &dy}).filter == Shape{4, 2});
  CHECK(infer_problem("nearest=2 pad=1x0", {nullptr, &w, &dy}).in == Shape{4, 7});
  const TensorFile shuffled = file(core::Role::y, {2, 3, 14, 10});
  CHECK(core::text_of(infer_problem("pixel_shuffle=2", {&x, nullptr, &shuffled})) ==
        "n=2 c=4 k=12 in=9x7 filter=3x3 pixel_shuffle=2");
  CHECK_THROWS_WITH(infer_problem("pixel_shuffle=2", {&x, nullptr, &dy}),
                    doctest::Contains("does not divide the size 13"));
  CHECK_THROWS_WITH(infer_problem("", {&x, nullptr, &dy}), doctest::Contains("no filter= gives the 8x13 pixels"));
}

}  // namespace
}  // namespace clconv::cli::testing
