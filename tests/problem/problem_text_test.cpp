#include "problem/problem_text.hpp"

#include <doctest/doctest.h>

#include <bit>
#include <cmath>
#include <random>
#include <set>

#include "clconv/clconv.h"
#include "problem/keys.hpp"
#include "problem/reals.hpp"
#include "problem/refusals.hpp"

namespace clconv::core {
namespace {

/// Any values that the fields can hold, whether or not they fit together.
Problem arbitrary_problem(std::mt19937_64& random) {
  Problem problem;
  for (const Key& key : all_keys()) {
    std::vector<int64_t> values(random() % (key.max_values + 1));
    for (int64_t& value : values) {
      const uint64_t bits = random();
      value = key.choices.empty() ? static_cast<int64_t>(bits) >> (random() % 64)
                                  : static_cast<int64_t>(bits % key.choices.size());
    }
    key.set(problem, values);
  }
  problem.name.resize(random() % 12);
  for (char& letter : problem.name) letter = static_cast<char>(random());
  for (const RealKey& key : kRealKeys) {
    const auto value = std::bit_cast<float>(static_cast<uint32_t>(random()));
    if (std::isfinite(value)) key.set(problem, value);
  }
  return problem;
}

std::string key_with(std::string_view words) {
  return key_of(parse_problem(concat("n=2 c=8 k=8 in=9x9 filter=3x3 ", words)));
}

TEST_CASE("problem text: words set their fields, and a later one overrides") {
  const Problem problem = parse_problem(
      "n=1 n=8\tC=3 k=64\r\nin=224X200 pad=0x-3 pass=BWD_DATA type=bf16 x_strides=9,3,1 bias=true act=leaky-relu "
      "act_param=0.2 act_param2=1 act_param2=none work_groups=5 work_groups=none name=\"Layer 1\"");
  CHECK(problem.n == 8);
  CHECK(problem.c == 3);
  CHECK(problem.in == PerAxis{224, 200});
  CHECK(problem.pad == PerAxis{0, -3});
  CHECK(problem.pass == Pass::bwd_data);
  CHECK(problem.act_param == 0.2F);
  CHECK(text_of(problem) ==
        "name=Layer%201 n=8 c=3 k=64 in=224x200 pad=0x-3 pass=bwd-data type=bf16 x_strides=9,3,1 bias=1 act=leaky_relu "
        "act_param=0.2");
  CHECK(text_of(Problem()).empty());
}

TEST_CASE("problem text: print then parse gives the same problem") {
  std::mt19937_64 random(1);
  for (int round = 0; round < 3000; ++round) {
    const Problem problem = arbitrary_problem(random);
    const std::string text = text_of(problem);
    REQUIRE_MESSAGE(parse_problem(text) == problem, text);
  }
}

TEST_CASE("problem text: a name cannot add words, end the line or reach a shell") {
  Problem problem;
  problem.name = "a k=1\n$(x);#\"'*/%41";
  CHECK(text_of(problem) == "name=a%20k%3D1%0A%24%28x%29%3B%23%22%27%2A/%2541");
  CHECK(parse_problem("name=50%").name == "50%");
}

TEST_CASE("problem text: a wrong word is explained, and changes nothing") {
  const std::initializer_list<std::pair<const char*, const char*>> cases = {
      {"strdie=2", "did you mean 'stride'?"},
      {"padding=1", "did you mean 'pad'?"},
      {"kernel=3x3", "did you mean 'filter'?"},
      {"colour=red", "unknown key 'colour': use name, "},
      {"layout=nwhc", "did you mean 'nhwc'?"},
      {"type=half", "use f32, f16, bf16, i8, i32 or u8"},
      {"bias=2", "bias cannot be '2'"},
      {"n=", "n cannot be ''"},
      {"n=1.5", "give a whole number"},
      {"n=2x2", "n has 2 values"},
      {"n=99999999999999999999", "at most 18 digits"},
      {"in=3x", "in cannot be '3x'"},
      {"in=1x2x3x4", "give at most 3"},
      {"act_param=nan", "finite"},
      {"act_param=0,2", "decimal point"},
      {"n = 2", "'n' is not key=value"},
      {"name=\"open k=2", "opens a quote"},
      {"\x1b[2J=1", "'%1B[2j'"},
  };
  for (const auto& entry : cases) {
    Problem problem;
    check_refusal([&] { apply_words(problem, concat("c=5 ", entry.first)); }, entry.second);
    CHECK(problem == Problem());
  }
}

TEST_CASE("problem text: spellings of one problem share a key") {
  for (const char* words :
       {"name=x", "filter=3", "stride=1x1 dilation=1 upsample=1", "pad=0x0 pad_end=0 output_pad=0", "pass=fwd",
        "out_type=f32 filter_layout=kcrs", "bias_type=f16", "act_param=3", "workspace_limit=9223372036854775807"}) {
    CHECK(key_with(words) == key_with(""));
  }
  CHECK(key_with("pad=1x1 pad_end=1") == key_with("pad=1"));
  CHECK(key_with("type=f16 math=tf32") == key_with("type=f16"));
}

TEST_CASE("problem text: every field that has an effect changes the key") {
  const std::string base = "pad=1 bias=1 act=leaky_relu ";
  std::set<std::string> keys = {key_with(base), key_with(base + "act_param=0.5"), key_with(base + "pad_end=0")};
  CHECK(keys.size() == 3);
  for (const Key& key : all_keys()) {
    Problem problem = parse_problem(key_with(base));
    const std::vector<int64_t> values = key.load(problem);
    const int64_t next = values.empty() ? 7 : values[0] + 1;
    key.set(problem, std::vector{key.choices.empty() ? next : next % std::ssize(key.choices)});
    CHECK_MESSAGE(keys.insert(key_of(problem)).second, key.word(problem));
  }
}

TEST_CASE("fields: set, get and restore") {
  static_assert(kFieldCount == CLCONV_FIELD_Y_ZERO + 1);
  CHECK(name_of(static_cast<Field>(CLCONV_FIELD_OUTPUT_PAD)) == "output_pad");
  CHECK(name_of(static_cast<Field>(CLCONV_FIELD_RESIDUAL_STRIDES)) == "residual_strides");
  CHECK(name_of(Field::dynamic) == "dynamic");

  Problem problem;
  CHECK(get_field(problem, Field::align) == std::vector<int64_t>{16});
  CHECK(get_field(problem, Field::out_type).empty());
  set_field(problem, Field::stride, std::vector<int64_t>{2, 1});
  set_field(problem, Field::act, std::vector<int64_t>{CLCONV_ACT_SILU});
  CHECK(text_of(problem) == "stride=2x1 act=silu");
  set_field(problem, Field::stride, {});
  set_field(problem, Field::act, {});

  check_refusal([&] { set_field(problem, Field::act, std::vector<int64_t>{16}); }, "act=16 is out of range");
  check_refusal([&] { set_field(problem, Field::bias, std::vector<int64_t>{-1}); }, "give 0 to 1");
  check_refusal([&] { get_field(problem, static_cast<Field>(kFieldCount)); }, "is unknown", Status::invalid_argument);
  CHECK(problem == Problem());
}

}  // namespace
}  // namespace clconv::core
