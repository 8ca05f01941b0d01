#include "engine/manifest.hpp"

#include <doctest/doctest.h>

#include "api/rig.hpp"
#include "base/error.hpp"
#include "device/targets.hpp"
#include "problem/problem_text.hpp"
#include "select/ranking.hpp"
#include "support/random_problem.hpp"

namespace clconv::core {
namespace {

constexpr std::string_view kSample = R"(clconv-manifest 2
problem c=3 k=4 in=8 filter=1
kernel some/kernel
paths nvidia-mma clblast
workspace_bytes 300000

options 0-first.cl -w -DA=1
retarget 0-first.cl sm_90a

launch 0-first.cl first groups=2 group_size=64
  buffer x f32
  buffer workspace f32 at byte 128
  buffer absent
  float beta
  sizes rows=8 origin=-1

clblast sgemm m=8 n=4 k=3 blends
  matrix workspace at element 32 pitch 3 row-major
  matrix w at element 0 pitch 3 column-major
  matrix y at element 0 pitch 8 column-major
  scratch at byte 256 bytes 200704
)";

Manifest parsed(std::string_view text) { return parse_manifest(text, "manifest.txt"); }

/// The manifest of each candidate, without its programs' settings.
std::vector<Manifest> manifests_for(const Problem& problem, const DeviceInfo& device, const std::string& prefix = "") {
  const Conv conv = lower(problem);
  Ranking ranking = rank_kernels(conv, device, {.forced = prefix});
  std::vector<Manifest> manifests;
  for (const Choice& choice : ranking.choices) {
    const std::optional<Recipe> recipe = recipe_for(conv, device, choice.kernel, ranking.refusals);
    if (!recipe) continue;
    Manifest& manifest = manifests.emplace_back();
    manifest.problem = problem;
    manifest.kernel = choice.kernel;
    manifest.paths = recipe->paths;
    manifest.workspace_bytes = recipe->workspace_bytes;
    manifest.prepared_bytes = recipe->prepared_bytes;
    manifest.launches = recipe->launches;
    for (size_t index = 0; index < recipe->programs.size(); ++index)
      manifest.programs.push_back({concat(index, ".cl")});
  }
  return manifests;
}

DeviceInfo with_clblast(std::string_view target) {
  DeviceInfo device = named_target(target);
  device.state(Path::clblast).obstacle.clear();
  return device;
}

TEST_CASE("manifest: it is written as it was read, whatever an editor did to its white space") {
  const std::string spaced = replace_all(replace_all(kSample, " group", "\t  group"), "\n", " \t\r\n");
  CHECK(text_of(parsed(kSample)) == kSample);
  CHECK(text_of(parsed("\xEF\xBB\xBF# mine\n\n" + spaced)) == kSample);
  CHECK(text_of(parsed(kSample.substr(0, kSample.size() - 1))) == kSample);
}

TEST_CASE("manifest: past its limits, the refusal names them") {
  std::string programs, arguments, sizes;
  for (int index = 0; index < 1024; ++index) {
    programs += concat("options ", index, ".cl\n");
    arguments += "ticket\n";
    sizes += " more=1";
  }
  const auto with = [](const std::string& before, const std::string& more) {
    return parsed(replace_all(kSample, before, more + before));
  };
  CHECK_THROWS_WITH_AS(with("options 0-", programs), doctest::Contains("at most 256 programs"), Error);
  CHECK_THROWS_WITH_AS(with("float beta", arguments), doctest::Contains("at most 1024 arguments"), Error);
  CHECK_THROWS_WITH_AS(with(" origin=", sizes), doctest::Contains("at most 1024 sizes"), Error);
  CHECK_THROWS_WITH_AS(with("float beta", std::string(size_t{16} << 20U, ' ')), doctest::Contains("16777216"), Error);
}

TEST_CASE("manifest: only a launch that prepares has prepared_w, and it has no other tensor than w") {
  constexpr std::string_view kPreparing = R"(clconv-manifest 2
problem c=3 k=4 in=8 filter=1 constant_w=1
kernel some/kernel
workspace_bytes 0
prepared_bytes 64

options 0-first.cl -w

launch 0-first.cl first groups=2 group_size=64 prepares
  buffer w f32
  buffer prepared_w f32 at byte 56

launch 0-first.cl second groups=1 group_size=64
  buffer x f32
)";
  CHECK(text_of(parsed(kPreparing)) == kPreparing);
  const auto edited = [&](std::string_view from, std::string_view to) { parsed(replace_all(kPreparing, from, to)); };
  CHECK_THROWS_WITH(edited(" constant_w=1", ""), doctest::Contains("needs a problem with constant_w=1"));
  CHECK_THROWS_WITH(edited("prepared_bytes 64", ""), doctest::Contains("a line that gives prepared_bytes"));
  CHECK_THROWS_WITH(edited("buffer w ", "buffer y "), doctest::Contains("has only w and prepared_w"));
  CHECK_THROWS_WITH(edited("buffer x ", "buffer prepared_w "), doctest::Contains("only a launch that prepares"));
  CHECK_THROWS_WITH(edited("at byte 56", "at byte 68"), doctest::Contains("a byte of prepared_w"));
  CHECK_THROWS_WITH(edited(" prepares\n  buffer w f32\n  buffer prepared_w f32 at byte 56", ""),
                    doctest::Contains("no launch prepares"));
}

TEST_CASE("manifest: that of every candidate reads back") {
  for (const char* target : {"sm_90", "gfx942", "minimal"}) {
    for (uint64_t seed = 0; seed < 24; ++seed) {
      const Problem problem = seed % 2 == 0 ? test::random_problem(seed) : test::random_matrix_problem(seed);
      for (const Manifest& manifest : manifests_for(problem, with_clblast(target))) {
        CHECK(text_of(parsed(text_of(manifest))) == text_of(manifest));
      }
    }
  }
}

TEST_CASE("manifest: CLBlast's scratch, which version 1 lacks, is found where it was") {
  for (const char* words : {"filter=1", "filter=3 in=70x70 pass=bwd-weights bias=1 n=8 layout=nhwc",
                            "filter=3 pass=bwd-data bias=1 act=relu workspace_limit=400000"}) {
    const Problem problem = parse_problem(concat("n=2 c=3 k=4 in=20x20 ", words));
    const std::string text = text_of(manifests_for(problem, with_clblast("minimal"), "clblast").at(0));
    std::vector<std::string_view> lines = split(text, '\n');
    REQUIRE(std::erase_if(lines, [](auto line) { return app::has(line, "scratch") || app::has(line, "manifest"); }) >
            1);
    CHECK(text_of(parsed(join(lines, "\n"))) == text);
  }
}

TEST_CASE("manifest: a fault is refused with its line") {
  struct Fault {
    const char *from, *to, *message;
  };
  for (const Fault& fault : std::to_array<Fault>({
           {"manifest 2", "manifest 3", ":1: version 3 is from a newer clconv"},
           {"c=3", "c=0", ":2: c"},
           {"kernel some/kernel", "kernal a", ":3: no line of a manifest begins with 'kernal'"},
           {"kernel some/kernel", "", ":10: a line that gives the kernel must come before"},
           {"paths nvidia-mma", "kernel again", ":4: 'kernel' is given twice"},
           {"nvidia-mma", "nvidia-new", ":4: expected nvidia-ptx, "},
           {"300000", "-1", ":5: expected workspace_bytes from 0"},
           {"300000", "300000 bytes", ":5: 'bytes' is left over"},
           {"options 0-first", "options ../first", ":7: '../first.cl' is not the name of a .cl file in this folder"},
           {"launch 0-first", "launch 1-other", ":10: no options line names 1-other.cl"},
           {"groups=2", "groups=9223372036854775807", ":10: expected groups from 0"},
           {"group_size=64", "group_size=0", ":10: expected group_size from 1"},
           {" group_size=64", "", ":10: expected group_size=number, but found nothing more"},
           {"buffer x", "buffer bias", ":11: the problem has no bias"},
           {"buffer x", "buffer shifts", ":11: the problem has no shifts"},
           {"x f32", "x f64", ":11: expected f32, "},
           {"byte 128", "byte 300004", ":12: expected a byte of the workspace from 0 to 300000"},
           {"byte 128", "byte 130", ":12: an f32 cannot start at byte 130"},
           {"float beta", "int beta", ":14: expected launch, clblast, or an argument"},
           {" rows=8 origin=-1", "", ":15: expected name=number"},
           {"rows=8", "rows=99999999999999999999", ":15: expected a whole number"},
           {"m=8", "m=0", ":17: expected m from 1"},
           {"32 pitch 3", "32 pitch 2", ":18: the pitch is less than the 3 elements"},
           {"w at element 0", "w at element 1", ":19: a matrix of 3x4 passes the 12 f32 elements of w"},
           {"c=3 k=4", "c=4 k=4 pass=bwd-data", ":20: the product would overwrite y"},
           {"200704", "299999", ":21: CLBlast's scratch ends at byte 300255"},
       })) {
    const std::string message = concat("manifest.txt", fault.message);
    CHECK_THROWS_WITH_AS(parsed(replace_all(kSample, fault.from, fault.to)), doctest::Contains(message.c_str()), Error);
  }
  CHECK_THROWS_WITH(parsed(kSample.substr(0, kSample.find("launch"))), doctest::Contains("ends before any launch"));
  CHECK_THROWS_WITH(parsed(std::string("c\0l\0", 4)), doctest::Contains("UTF-16"));
}

}  // namespace
}  // namespace clconv::core
