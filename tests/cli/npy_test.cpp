#include "cli/npy.hpp"

#include <doctest/doctest.h>

#include <sstream>

#include "base/error.hpp"
#include "cli/workbench.hpp"

namespace clconv::cli::testing {
namespace {

using namespace std::string_literals;

std::string file_with(const std::string& header, const std::string& data, char version = 1) {
  const std::string length =
      core::concat(static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256));
  return core::concat("\x93NUMPY", version, '\0', length, version == 1 ? "" : "\0\0"s, header, data);
}

std::string header_for(const std::string& descr, const std::string& shape) {
  return core::concat("{'descr': '", descr, "', 'fortran_order': False, 'shape': ", shape, ", }\n");
}

NpyArray parse(const std::string& bytes) {
  std::istringstream stream(bytes);
  return read_npy(stream);
}

std::string refusal_of(std::istream& stream) {
  try {
    read_npy(stream);
  } catch (const core::Error& error) {
    return error.what();
  }
  return "";
}

std::string refusal_of(const std::string& bytes) {
  std::istringstream stream(bytes);
  return refusal_of(stream);
}

TEST_CASE("npy: every real dtype is read in both byte orders") {
  struct Sample {
    std::string code, little_endian;
    double value;
  };
  const std::vector<Sample> samples = {
      {"b1", "\1", 1},
      {"i1", "\xFE", -2},
      {"u1", "\xFE", 254},
      {"i2", "\xFE\xFF", -2},
      {"u2", "\xFE\xFF", 65534},
      {"i4", "\xFE\xFF\xFF\xFF", -2},
      {"u4", "\xFE\xFF\xFF\xFF", 4294967294},
      {"i8", "\xFE\xFF\xFF\xFF\xFF\xFF\xFF\xFF", -2},
      {"u8", "\0\0\0\0\0\0\0\x80"s, 0x1p63},
      {"f2", "\0\xBE"s, -1.5},
      {"f4", "\0\0\xC0\xBF"s, -1.5},
      {"f8", "\0\0\0\0\0\0\xF8\xBF"s, -1.5},
  };
  for (const Sample& sample : samples) {
    CAPTURE(sample.code);
    const std::string big_endian(sample.little_endian.rbegin(), sample.little_endian.rend());
    const std::string zero(big_endian.size(), '\0');
    const std::vector<double> expected = {0, sample.value};
    CHECK(values_of(parse(file_with(header_for("<" + sample.code, "(2,)"), zero + sample.little_endian))) == expected);
    CHECK(values_of(parse(file_with(header_for(">" + sample.code, "(2,)"), zero + big_endian))) == expected);
  }
}

TEST_CASE("npy: all versions, Fortran order and other writers' spellings") {
  for (const char version : {'\1', '\2', '\3'}) {
    const NpyArray array =
        parse(file_with(R"({"shape":(2L,3L),"fortran_order":True,"descr":"|u1"})", "abcdef", version));
    CHECK(array.shape == std::vector<int64_t>{2, 3});
    CHECK(array.strides() == std::vector<int64_t>{1, 2});
    CHECK(array.at(5) == 'f');
  }
  CHECK(parse(file_with(header_for("|u1", "(2, 3)"), "abcdef")).strides() == std::vector<int64_t>{3, 1});
  CHECK(values_of(parse(file_with(header_for("|u1", "()"), "a"))) == std::vector<double>{'a'});
}

TEST_CASE("npy: what is written has NumPy's header, and reads back") {
  const std::string bytes = npy_bytes(NpyArray::zeros(core::Type::i8, {3}));
  const std::string header = "{'descr': '|i1', 'fortran_order': False, 'shape': (3,), }" + std::string(60, ' ') + '\n';
  CHECK(bytes == file_with(header, "\0\0\0"s));

  const Workbench bench;
  for (const core::Type type : {core::Type::f32, core::Type::f16, core::Type::i8, core::Type::i32}) {
    bench.save("a.npy", {2, 1, 2}, {1, -2, 3, 100}, type);
    const NpyArray array = bench.load("a.npy");
    CHECK(array.holds(type));
    CHECK(array.shape == std::vector<int64_t>{2, 1, 2});
    CHECK(values_of(array) == std::vector<double>{1, -2, 3, 100});
  }
}

TEST_CASE("npy: a file cut at any byte is refused") {
  const std::string whole = npy_bytes(NpyArray::zeros(core::Type::f32, {2, 3}));
  for (size_t length = 0; length < whole.size(); ++length) {
    CHECK(has(refusal_of(whole.substr(0, length)), length < 6 ? "not a .npy file" : "truncated"));
  }
}

TEST_CASE("npy: more data than the header describes is refused") {
  const std::string whole = npy_bytes(NpyArray::zeros(core::Type::f32, {2, 3}));
  CHECK(has(refusal_of(whole + whole), "more follows the 24 bytes"));
  CHECK(has(refusal_of(file_with(header_for("<f4", "(1,)"), "a double")), "more follows the 4 bytes"));
}

TEST_CASE("npy: a header that claims a petabyte is refused, from a pipe too") {
  const std::string bytes = file_with(header_for("<f4", "(1000000, 1000000, 250)"), "abcd");
  CHECK(has(refusal_of(bytes), "needs 1000000000000000 bytes and has 4"));

  struct Pipe : std::stringbuf {
    using std::stringbuf::stringbuf;
    pos_type seekoff(off_type /*offset*/, std::ios::seekdir /*from*/, std::ios::openmode /*mode*/) override {
      return -1;
    }
  } pipe(bytes);
  std::istream stream(&pipe);
  CHECK(has(refusal_of(stream), "needs 1000000000000000 bytes and has 4"));
}

TEST_CASE("npy: other contents are refused with the reason") {
  CHECK(has(refusal_of("PK\3\4...."), ".npz"));
  CHECK(has(refusal_of(file_with(header_for("<f4", "()"), "abcd", 4)), "version 4"));
  CHECK(has(refusal_of("\x93NUMPY\2\0\xFF\xFF\xFF\xFF"s), "the header claims 4294967295 bytes"));
  CHECK(has(refusal_of(file_with(header_for("<c8", "(1,)"), "abcdefgh")), "'<c8' is not a real number"));
  CHECK(has(refusal_of(file_with(header_for("|O", "(1,)"), "")), "'|O' is not a real number"));
  CHECK(has(refusal_of(file_with("{'descr': [('a', '<f4')]}", "")), "records"));
  CHECK(has(refusal_of(file_with("{'descr': '<f4'}", "")), "lacks"));
  CHECK(has(refusal_of(file_with(header_for("<f4", "(-1,)"), "")), "damaged"));
  CHECK(has(refusal_of(file_with(header_for("<f4", "(0, 4294967296, 4294967296)"), "")), "overflows"));
}

}  // namespace
}  // namespace clconv::cli::testing
