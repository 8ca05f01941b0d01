#include "formats/regex.hpp"

#include <doctest/doctest.h>

#include <string>

#include "problem/refusals.hpp"

namespace clconv::core {
namespace {

TEST_CASE("patterns: basic regular expressions") {
  struct Example {
    const char *pattern, *found_in, *absent_from;
  };
  for (const Example& example : {Example{"kh3[^0-9]", "ih9kh3ph1", "ih9kh31ph1"},
                                 {"^g.*dw$", "g2ndw", "mbg2ndw"},
                                 {"a^b$c", "a^b$c", "abc"},
                                 {"*1", "n*1", "n1"},
                                 {"sum+relu", "sum+relu", "sumrelu"},
                                 {R"(ic\(3\|16\)ih)", "ic16ih", "ic36ih"},
                                 {R"(stem\|head)", "a head", "body"},
                                 {R"(mb[[:digit:]]\{2,3\}ic)", "mb128ic", "mb1024ic"},
                                 {R"(^1\{2,\}$)", "111", "1"},
                                 {R"(a\(bc\)\+d\?e)", "abcbce", "ade"},
                                 {R"([]a-]\.)", "-.", "-x"}}) {
    CAPTURE(example.pattern);
    CHECK(Regex(example.pattern).occurs_in(example.found_in));
    CHECK_FALSE(Regex(example.pattern).occurs_in(example.absent_from));
  }
}

TEST_CASE("patterns: nested repeats neither backtrack nor recurse on a long line") {
  const Regex nested(R"(\(\(a*\)*\)*.*.*.*b)");
  const std::string line(100'000, 'a');
  CHECK_FALSE(nested.occurs_in(line));
  CHECK(nested.occurs_in(line + 'b'));
}

TEST_CASE("patterns: refusals") {
  const auto refuses = [](const std::string& text, const std::string& part) {
    check_refusal([&] { Regex{text}; }, part);
  };
  refuses("[0-9", "ends too soon: add ]");
  refuses(R"(\(a)", R"(add \))");
  refuses(R"(a\))", "closes a group");
  refuses("[9-0]", "runs backwards");
  refuses("(a|b)", "could be a letter or a choice");
  refuses(R"(\(a\)\1)", R"(has \1, which is not supported)");
  refuses(R"(a\{3,2\})", "cannot repeat '3,2' times");
  refuses(R"(a\{100\}\{100\})", "more than 1000 steps");
  refuses(std::string(513, 'a'), "longer than 512 bytes");
}

}  // namespace
}  // namespace clconv::core
