// Proves the checker: each test plants a fault, and expects it to be reported.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "problem/problem_text.hpp"
#include "reference/convert.hpp"
#include "support/checks.hpp"

namespace clconv::core {
namespace {

using doctest::Contains;

CheckOptions on(Data data) {
  CheckOptions options;
  options.data = data;
  return options;
}

/// The failure of a host-side kernel for a 1D problem in `nchw` with one image and no padding. It folds each product
/// into a sum with `add`, which is also told the tap.
template <typename Add>
doctest::String failure_of(const std::string& words, Data data, Summation summation, Add add) {
  const Problem problem = parse_problem(words);
  const Expectation expectation(problem, on(data));
  const Inputs& inputs = expectation.inputs();
  const ExpectedTensor& y = expectation.written().front();
  const int64_t channels = problem.c.value_or(0);
  const int64_t taps = problem.filter.at(0);
  std::vector<double> got;
  for (const int64_t position : y.positions) {
    const Index index = index_at(y.tensor, position);
    double sum = 0;
    for (int64_t term = 0; term < channels * taps; ++term) {
      const double x = inputs[Role::x].at((term / taps * problem.in[0]) + index[kWidth] + (term % taps));
      sum = add(sum, x * inputs[Role::w].at((index[kChannel] * channels * taps) + term), term);
    }
    got.push_back(round_to(y.tensor.type, sum));
  }
  return compare(problem, data, summation, y, got).failure.c_str();
}

double in_f32(double sum, double product, int64_t /*term*/) { return round_to(Type::f32, sum + product); }
double in_f16(double sum, double product, int64_t /*term*/) { return round_to(Type::f16, sum + product); }
double dropping_a_tap(double sum, double product, int64_t term) { return term == 100 ? sum : sum + product; }

TEST_CASE("the checker passes an f32 accumulator, and catches a dropped tap") {
  for (const std::string type : {"f32", "f16", "bf16"}) {
    for (const Data data : {Data::exact, Data::rounded}) {
      const std::string words = "c=64 k=8 in=40 filter=3 type=" + type;
      INFO(words);
      CHECK(failure_of(words, data, Summation::plain, in_f32) == "");
      CHECK(failure_of(words, data, Summation::plain, dropping_a_tap) == Contains("checked elements are wrong"));
      CHECK(failure_of(words, data, Summation::transformed, dropping_a_tap) != "");
    }
  }
  CHECK(failure_of("c=64 k=8 in=40 filter=3 type=i8", Data::rounded, Summation::plain, dropping_a_tap) != "");
}

TEST_CASE("the checker catches a half-precision accumulator, in short sums and long ones") {
  for (const std::string channels : {"2", "64", "4096"}) {
    CHECK(failure_of("k=8 in=40 filter=3 type=f16 c=" + channels, Data::rounded, Summation::plain, in_f16) ==
          Contains("checked elements are wrong"));
  }
}

TEST_CASE("the checker catches an error that is small in each element but breaks the L2 bound") {
  const auto drifting = [](double sum, double product, int64_t /*term*/) { return sum + (product * 1.00003); };
  CHECK(failure_of("c=512 k=8 in=40 filter=3", Data::rounded, Summation::plain, drifting) == Contains("relative L2"));
}

TEST_CASE("a right result of bytes has no L2 error, though it saturates") {
  const Problem problem = parse_problem("c=64 k=8 in=40 filter=3 type=i8 out_type=u8");
  const Expectation expectation(problem, on(Data::rounded));
  const ExpectedTensor& y = expectation.written().front();
  std::vector<double> got(y.elements.size());
  std::ranges::transform(y.elements, got.begin(), [](const Expected& one) { return round_to(Type::u8, one.value); });
  CHECK(std::ranges::any_of(y.elements, [](const Expected& one) { return one.value < -1; }));
  CHECK(compare(problem, Data::rounded, Summation::plain, y, got).relative_l2 == 0);
}

TEST_CASE("same-sign data shows a plain f32 sum that is too long, and signed data does not") {
  CHECK(failure_of("c=256 k=8 in=8 filter=4", Data::same_sign, Summation::plain, in_f32) == "");
  for (const std::string channels : {"512", "1024", "8192"}) {
    const std::string words = "k=8 in=8 filter=4 c=" + channels;
    CHECK(failure_of(words, Data::rounded, Summation::plain, in_f32) == "");
    CHECK(failure_of(words, Data::same_sign, Summation::plain, in_f32) == Contains("checked elements are wrong"));
  }
}

TEST_CASE("only a transformed sum may be inexact on integers") {
  const auto noisy = [](double sum, double product, int64_t /*term*/) { return sum + product + 1e-7; };
  CHECK(failure_of("c=64 k=8 in=40 filter=3", Data::exact, summation_of("igemm/fma"), noisy) != "");
  CHECK(failure_of("c=64 k=8 in=40 filter=3", Data::exact, summation_of("winograd/f2"), noisy) == "");
  CHECK(summation_of("repack+winograd/f2") == Summation::transformed);
}

TEST_CASE("a transformed sum of 16-bit operands must be made in f32 too") {
  for (const std::string types : {"type=f16", "type=bf16", "type=f16 out_type=f32"}) {
    INFO(types);
    const std::string words = "c=64 k=8 in=40 filter=3 " + types;
    CHECK(failure_of(words, Data::rounded, Summation::transformed, in_f32) == "");
    CHECK(failure_of(words, Data::rounded, Summation::transformed, in_f16) == Contains("checked elements are wrong"));
  }
}

TEST_CASE("a merged filter may round each product once, but not on integers") {
  const auto rounding = [](double sum, double product, int64_t /*term*/) { return sum + round_to(Type::f16, product); };
  const auto noisy = [](double sum, double product, int64_t /*term*/) { return sum + product + 1e-4; };
  const std::string words = "c=2 k=8 in=40 filter=3 type=f16";
  const Summation merged = summation_of("expand/merged+igemm/fma");
  CHECK(failure_of(words, Data::rounded, merged, rounding) == "");
  CHECK(failure_of(words, Data::rounded, Summation::plain, rounding) != "");
  CHECK(failure_of(words + " out_type=f32", Data::rounded, merged, rounding) != "");
  CHECK(failure_of(words, Data::exact, merged, noisy) != "");
  CHECK(summation_of("expand/merged+winograd/f2") == Summation::merged_and_transformed);
}

/// The failure of a host-side kernel for a padded 1x1 layer, whose prologue is SiLU in f32. `finish` is also told
/// whether the value is that of the padding.
template <typename Finish>
doctest::String prologue_failure(const std::string& types, Data data, Finish finish) {
  constexpr int64_t kChannels = 64, kWidthOfX = 200;
  const Problem problem = parse_problem("n=2 c=64 k=2 in=200 filter=1 pad_end=1 in_affine=1 in_act=silu " + types);
  const Expectation expectation(problem, on(data));
  const Inputs& inputs = expectation.inputs();
  const ExpectedTensor& y = expectation.written().front();
  std::vector<double> got;
  for (const int64_t position : y.positions) {
    const Index index = index_at(y.tensor, position);
    const bool is_padding = index[kWidth] == kWidthOfX;
    double sum = 0;
    for (int64_t channel = 0; channel < kChannels; ++channel) {
      const int64_t row = (index[kOuter] * kChannels) + channel;
      const float x = is_padding ? 0 : inputs[Role::x].at((row * kWidthOfX) + index[kWidth]);
      const float scaled = (x * inputs[Role::in_scales].at(row)) + inputs[Role::in_shifts].at(row);
      sum += finish(scaled / (1 + std::exp(-scaled)), problem.type, is_padding) *
             inputs[Role::w].at((index[kChannel] * kChannels) + channel);
    }
    got.push_back(round_to(y.tensor.type, sum));
  }
  return compare(problem, data, Summation::plain, y, got).failure.c_str();
}

TEST_CASE("a prologue may be a little off in f32, but must be rounded and leave the padding zero") {
  const auto a_little_off = [](double value, Type type, bool is_padding) {
    return is_padding ? 0 : round_to(type, value * (1 + 0x1p-20));
  };
  const auto not_rounded = [](double value, Type /*type*/, bool is_padding) { return is_padding ? 0 : value; };
  const auto of_padding_too = [](double value, Type type, bool /*is_padding*/) { return round_to(type, value); };
  for (const std::string types : {"type=f32", "type=f16", "type=bf16 out_type=f32"}) {
    for (const Data data : {Data::exact, Data::rounded}) {
      INFO(types);
      CHECK(prologue_failure(types, data, a_little_off) == "");
      CHECK(prologue_failure(types, data, of_padding_too) == Contains(",200] is"));
      if (types != "type=f32") CHECK(prologue_failure(types, data, not_rounded) != "");
    }
  }
}

TEST_CASE("quantised data has zero points that matter, and few saturated results") {
  for (const std::string words :
       {"type=u8 w_type=i8 w_zero=channel c=512", "type=u8 w_zero=1 c=16 residual=post", "type=u8 c=64"}) {
    for (const Data data : {Data::exact, Data::rounded}) {
      INFO(words);
      const Expectation expectation(parse_problem("k=16 in=20 filter=3 x_zero=1 y_zero=1 out_type=u8 " + words),
                                    on(data));
      CHECK(expectation.inputs()[Role::x_zero].at(0) > 100);
      const std::vector<Expected>& y = expectation.written().front().elements;
      CHECK(std::ranges::count_if(y, [](const Expected& one) { return one.value < 0 || one.value > 255; }) <
            std::ssize(y) / 4);
    }
  }
}

TEST_CASE("data that is nearly all zeros is no check") {
  const Problem problem = parse_problem("c=4 k=8 in=40 filter=3");
  CheckOptions options = on(Data::exact);
  options.edit = [](Inputs& inputs) { std::ranges::fill(inputs[Role::w].stored, 0); };
  const Expectation expectation(problem, options);
  const ExpectedTensor& y = expectation.written().front();
  CHECK_FALSE(compare(problem, Data::exact, Summation::plain, y, std::vector<double>(y.positions.size())).passed());
}

/// A right kernel, on a view with a gap after each row of 6, that may be followed by a stray write.
class Saboteur {
 public:
  explicit Saboteur(Coverage coverage) : trial_(test::testbed(), parse_problem(kWords), options(coverage)) {}

  Trial& trial() { return trial_; }
  const Subject& honest() const { return honest_; }

  /// `offset` counts f32 elements from the start of the tensor or of a workspace of 100.
  Subject writing(Role role, int64_t offset, uint32_t bits = 0) const {
    const auto enqueue = [this, role, offset, bits](const TrialCall& call) {
      honest_.enqueue(call);
      const TrialTensor target = role == Role::workspace ? TrialTensor{role, call.workspace, call.workspace_offset / 4}
                                                         : *std::ranges::find(call.tensors, role, &TrialTensor::role);
      const size_t byte = 4 * (target.offset + static_cast<size_t>(offset));
      check_cl(clEnqueueWriteBuffer(call.queue, target.buffer, CL_TRUE, byte, 4, &bits, 0, nullptr, nullptr), "write");
    };
    return {enqueue, 400};
  }

  doctest::String failure(const Subject& subject) { return trial_.verify(subject).failure.c_str(); }

 private:
  static constexpr const char* kWords = "c=2 k=100 in=8 filter=3 y_strides=700x7x1 workspace_limit=0";

  static TrialOptions options(Coverage coverage) {
    TrialOptions chosen;
    chosen.coverage = coverage;
    chosen.samples = 16;
    return chosen;
  }

  Trial trial_;
  Subject honest_ = subject_for(Plan(test::engine(), clconv::Problem(kWords), {.kernel = "direct/general"}));
};

TEST_CASE("a trial catches stray writes and missing ones, and recovers from them") {
  for (const Coverage coverage : {Coverage::whole, Coverage::sampled}) {
    Saboteur saboteur(coverage);
    CHECK(saboteur.failure(saboteur.writing(Role::workspace, 99)) == "");
    CHECK(saboteur.failure(saboteur.writing(Role::workspace, 100)) == Contains("guard zone after the workspace"));
    CHECK(saboteur.failure(saboteur.writing(Role::y, -1)) == Contains("guard zone before y"));
    CHECK(saboteur.failure(saboteur.writing(Role::y, 699)) == Contains("guard zone after y"));
    CHECK(saboteur.failure(saboteur.writing(Role::x, 16)) == Contains("guard zone after x"));
    CHECK(saboteur.failure(saboteur.writing(Role::y, 13)) == Contains("a gap in y"));
    CHECK(saboteur.failure(saboteur.writing(Role::y, 698)) == Contains("y[0,99,5] is 0, expected"));
    CHECK(saboteur.failure(saboteur.writing(Role::y, 353, 0xFFFFFFFF)) != "");
    CHECK(saboteur.failure({[](const TrialCall&) {}}) == Contains("nan"));
    CHECK(saboteur.failure(saboteur.honest()) == "");
  }
  Saboteur saboteur(Coverage::whole);
  CHECK(saboteur.failure(saboteur.writing(Role::w, 5)) == Contains("the input w was written, at offset 5"));
  CHECK(saboteur.failure(saboteur.honest()) == "");
}

TEST_CASE("a digest repeats, and changes with one bit of one element") {
  for (const Coverage coverage : {Coverage::whole, Coverage::sampled}) {
    Saboteur saboteur(coverage);
    const auto digest = [&](uint32_t bits) { return saboteur.trial().digest(saboteur.writing(Role::y, 353, bits)); };
    const uint64_t first = digest(0);
    CHECK(digest(1) != first);
    CHECK(digest(0) == first);
  }
}

TEST_CASE("a trial places tensors at the stated alignment and no better") {
  Trial trial(test::testbed(), parse_problem("c=2 k=2 in=8 filter=3 type=f16 align=8"));
  std::vector<size_t> remainders;
  const auto note = [&](const TrialCall& call) {
    for (const TrialTensor& tensor : call.tensors) remainders.push_back(tensor.offset * 2 % 16);
    remainders.push_back(call.workspace_offset % 256);
  };
  trial.digest({note, 1});
  CHECK(remainders == std::vector<size_t>{8, 8, 8, 128});
}

TEST_CASE("timing makes the calls that it is asked for, after one to warm up") {
  Trial trial(test::testbed(), parse_problem("c=2 k=2 in=8 filter=3"));
  int calls = 0;
  CHECK(trial.time({[&](const TrialCall&) { ++calls; }}, {.calls = 7, .batches = 3, .batch_us = 0}).calls == 7);
  CHECK(calls == 1 + (7 * 3));
}

TEST_CASE("the device makes the same data as the host") {
  TrialOptions options = test::blended();
  options.coverage = Coverage::sampled;
  for (const std::string types : {"type=f16 in_affine=1", "type=bf16 out_type=f32",
                                  "type=u8 w_type=i8 out_type=u8 x_zero=1 w_zero=channel y_zero=1"}) {
    test::check_kernel("n=2 c=90 k=5 in=60 filter=3 bias=1 x_strides=6000x1x95 " + types, "direct/general", options);
  }
}

}  // namespace
}  // namespace clconv::core
