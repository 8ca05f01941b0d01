// From files that describe themselves to the text of a program.
#include "codegen/listing.hpp"

#include <doctest/doctest.h>

#include <array>
#include <map>

#include "base/error.hpp"

namespace clconv::core {
namespace {

using Texts = std::map<std::string_view, std::string_view>;

/// The program of main.cl, or the internal error in its place.
std::string program_of(const Texts& texts, const ParameterValues& values = {}) {
  std::map<std::string, SourceFile> files;
  const auto find_file = [&](std::string_view path, std::string_view instance) -> const SourceFile& {
    return files.try_emplace(concat(path, ' ', instance), path, texts.at(path), instance).first->second;
  };
  try {
    return Listing("main.cl", values, find_file).text();
  } catch (const Error& error) {
    CHECK(error.status() == Status::internal_error);
    return error.what();
  }
}

size_t count_of(std::string_view part, std::string_view text) {
  size_t count = 0;
  for (size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

TEST_CASE("listing: a parameter must be declared once, with a meaning, and set") {
  const Texts texts = {{"main.cl", "// Main.\n// @param WIDTH  of a tile\n\nint width = WIDTH;\n"}};
  CHECK(count_of("// of a tile\n", program_of(texts, {{"WIDTH", "8"}})) == 1);
  CHECK(program_of(texts) == "main.cl:2: the parameter WIDTH is not set");
  CHECK(program_of(texts, {{"WIDTH", "8"}, {"WIDHT", "8"}}) ==
        "the parameter WIDHT is set, but main.cl does not declare it");
  CHECK(program_of({{"main.cl", "// @param A  one\n// @param A  two\n"}}, {{"A", "1"}}) ==
        "main.cl:2: the parameter A is declared twice");
  CHECK(program_of({{"main.cl", "// @param A\n"}}) == "main.cl:1: a parameter needs a name and a meaning");
  CHECK(program_of({{"main.cl", "#if A\n#endif\n"}}) == "main.cl:1: the parameter A is not declared");
  CHECK(program_of({{"main.cl", "#include A\n"}}) == "main.cl:1: the parameter A is not declared");
}

TEST_CASE("listing: a condition that the host cannot decide is refused with its line") {
  CHECK(program_of({{"main.cl", "\n#if A && B\n#endif\n"}}) == "main.cl:2: #if takes the name of one parameter");
  CHECK(program_of({{"main.cl", "#if A\n#elif B\n#endif\n"}}) ==
        "main.cl:2: #elif is only for the compiler's conditions, with defined()");
  CHECK(program_of({{"main.cl", "#if A\n#elif defined(B)\n#endif\n"}}).starts_with("main.cl:2: #elif is only for"));
  CHECK(program_of({{"main.cl", "#ifdef A\n#elif B\n#endif\n"}}).starts_with("main.cl:2: #elif is only for"));
  CHECK(program_of({{"main.cl", "// @param A  a flag\n#if A\n#endif\n"}}, {{"A", "SIZE(a)"}}) ==
        "main.cl:2: the parameter A is no number");
  CHECK(program_of({{"main.cl", "#endif\n"}}) == "main.cl:1: #endif has no #if");
  CHECK(program_of({{"main.cl", "#if A"}}) == "main.cl:1: an #if has no #endif");
}

TEST_CASE("listing: only the branches that are taken stay, and the compiler's own pass through") {
  const Texts texts = {{"main.cl", R"(// @param OUTER  first
// @param INNER  second
#if OUTER
#if INNER
int both;
#else
int outer_only;
#endif
#else
#if INNER
int inner_only;
#else
int neither;
#endif
#endif
#ifdef cl_khr_fp16
int halves;
#else
int no_halves;
#endif
)"}};
  const std::array<std::string_view, 4> branches = {"int neither;", "int inner_only;", "int outer_only;", "int both;"};
  for (size_t taken = 0; taken < branches.size(); ++taken) {
    const std::string text = program_of(texts, {{"OUTER", concat(taken / 2)}, {"INNER", concat(taken % 2)}});
    for (size_t branch = 0; branch < branches.size(); ++branch) {
      CHECK(count_of(branches[branch], text) == (branch == taken ? 1 : 0));
    }
    CHECK(count_of("#ifdef cl_khr_fp16\nint halves;\n#else\nint no_halves;\n#endif\n", text) == 1);
  }
}

TEST_CASE("listing: the compiler's condition around one definition stays or goes with it") {
  const std::string conditions = R"(// Main.

#if defined(OLD) && !defined(NEW)
#define IS_OLD
#endif

// Why.
#ifdef IS_OLD
#define WIDTH 1
#elif defined(NEW)
#define WIDTH 2
#endif
)";
  const std::string used = program_of({{"main.cl", conditions + "int width = WIDTH;\n"}});
  CHECK(used.ends_with(conditions.substr(conditions.find("#if")) + "int width = WIDTH;\n"));
  const std::string unused = program_of({{"main.cl", conditions + "int width;\n"}});
  for (const char* dropped : {"#if", "#elif", "#endif", "Why", "IS_OLD", "WIDTH"}) {
    CHECK_MESSAGE(count_of(dropped, unused) == 0, dropped);
  }
  const std::string two = "#ifdef OLD\n#define WIDTH 1\n#define HEIGHT 1\n#endif\nint height = HEIGHT;\n";
  const std::string half_used = program_of({{"main.cl", two}});
  for (const char* kept : {"#ifdef OLD\n", "#define HEIGHT 1\n#endif\n"}) CHECK(count_of(kept, half_used) == 1);
}

TEST_CASE("listing: a blank line before a condition stays, whichever branch is taken") {
  const Texts texts = {{"main.cl", "// @param A  a flag\nint first;\n\n#if A\nint one;\n#else\nint other;\n#endif\n"}};
  for (const char* flag : {"0", "1"}) CHECK(count_of("int first;\n\n", program_of(texts, {{"A", flag}})) == 1);
}

TEST_CASE("listing: a file with only parameters keeps its description") {
  const Texts texts = {{"main.cl", "#include \"words.cl\"\nint rows = ROWS;\n"},
                       {"words.cl", "// What a row is.\n// @param ROWS  how many\n"}};
  CHECK(count_of("// words.cl\n// What a row is.\n#define ROWS 2 ", program_of(texts, {{"ROWS", "2"}})) == 1);
}

TEST_CASE("listing: a file is pasted once, or once for each instance") {
  const Texts texts = {
      {"main.cl",
       "// @param UNIT  a file\n#include \"tile.cl\"  // @as a_\n#include \"tile.cl\"  // @as b_\n#include UNIT\n"},
      {"tile.cl", "// @param SIDE_PITCH  of a tile\n#include \"base.cl\"\nint side_size = SIDE_PITCH, inside_;\n"},
      {"base.cl", "\nint base;\n"}};
  const std::string text = program_of(texts, {{"UNIT", "base.cl"}, {"A_PITCH", "8"}, {"B_PITCH", "9"}});
  CHECK(count_of("int base;", text) == 1);
  CHECK(count_of("#line 2 \"base.cl\"\nint base;", text) == 1);
  CHECK(count_of("#line 3 \"tile.cl\"\nint a_size = A_PITCH, inside_;", text) == 1);
  CHECK(count_of("int b_size = B_PITCH, inside_;", text) == 1);
  CHECK(count_of("#define B_PITCH 9 ", text) == 1);
}

TEST_CASE("listing: what the kernel does not reach is left out, with its comment and its parameters") {
  const Texts texts = {{"main.cl", R"(// @param FACTOR  used through a macro and a function
// @param OFFSET  used only by what is not
// @param ACTION  names a function

#define TWICE(x) \
  (FACTOR * (x))

// Never called.
INLINE int moved(int x) {
  return x + OFFSET;
}

INLINE int doubled(int x) { return TWICE(x); }

KERNEL run(void) { ACTION(1); }  // and not moved()
)"}};
  const std::string text = program_of(texts, {{"FACTOR", "2"}, {"OFFSET", "1"}, {"ACTION", "doubled"}});
  for (const char* kept : {"#define FACTOR 2 ", "(FACTOR * (x))", "int doubled(", "KERNEL run("}) {
    CHECK_MESSAGE(count_of(kept, text) == 1, kept);
  }
  for (const char* dropped : {"OFFSET", "Never called", "int moved("})
    CHECK_MESSAGE(count_of(dropped, text) == 0, dropped);
}

}  // namespace
}  // namespace clconv::core
