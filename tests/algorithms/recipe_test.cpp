// What every algorithm promises, checked on the host for cards that need not be here.
#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <map>

#include "algorithms/common/subnormals.hpp"
#include "algorithms/registry.hpp"
#include "codegen/source_file.hpp"
#include "device/targets.hpp"
#include "engine/engine.hpp"
#include "problem/problem_text.hpp"
#include "select/ranking.hpp"
#include "support/random_problem.hpp"

namespace clconv::core {
namespace {

std::vector<std::string> kernel_ids(const Conv& conv, const DeviceInfo& device) {
  std::vector<std::string> ids;
  for (const Algorithm& algorithm : algorithms()) {
    unless_refused([&] {
      for (const Candidate& candidate : algorithm.candidates(conv, with_subnormals_kept(device, conv, Chooser::user))) {
        CHECK(candidate.seconds > 0);
        ids.push_back(concat(algorithm.name(), '/', candidate.config));
      }
    });
  }
  return ids;
}

Problem seeded_problem(uint64_t seed) {
  return seed % 2 == 0 ? test::random_problem(seed) : test::random_matrix_problem(seed);
}

TEST_CASE("recipes: every candidate can be built, within the device's limits") {
  for (const std::string_view target : target_names()) {
    const DeviceInfo device = named_target(target);
    for (uint64_t seed = 0; seed < 24; ++seed) {
      Problem problem = seeded_problem(seed);
      problem.workspace_limit.reset();
      const Conv conv = lower(problem);
      const std::vector<std::string> ids = kernel_ids(conv, device);
      CHECK(!ids.empty());
      for (const std::string& id : ids) {
        INFO("clconv dump ", text_of(problem), " --target ", target, " --kernel ", id);
        const Recipe recipe = make_recipe(conv, device, id);
        CHECK(recipe.workspace_bytes <= conv.x.bytes() + conv.w.bytes() + conv.y.bytes() + (64 << 20));
        for (const Launch& launch : recipe.launches) CHECK(launch.group_size <= device.max_group_size);
        for (const Path path : recipe.paths) CHECK(device.can_use(path));
      }
    }
  }
}

/// What a reader of the program would stumble over, or "".
std::string blemish_of(const Program& program) {
  if (!program.text.starts_with("// Contents")) return "it does not open with its contents";
  std::map<std::string_view, int> mentions;
  std::vector<std::string_view> defines;
  bool in_parameters = true;
  for (const std::string_view line : split(program.text, '\n')) {
    in_parameters = in_parameters && !line.starts_with("#line ");
    const std::vector<std::string_view> names = names_in(line);
    for (const std::string_view name : names) ++mentions[name];
    if (!line.starts_with("#define ")) continue;
    defines.push_back(names.at(1));
    if (in_parameters && line.find("  // ") == std::string_view::npos) return concat(line, " has no meaning");
  }
  const auto unused = std::ranges::find_if(defines, [&](std::string_view name) { return mentions[name] == 1; });
  return unused == defines.end() ? "" : concat(*unused, " is not used");
}

TEST_CASE("recipes: a program explains its parameters, and uses all that it defines") {
  for (const char* target : {"sm_90", "gfx942", "acm-g10"}) {
    const DeviceInfo device = named_target(target);
    for (uint64_t seed = 0; seed < 24; ++seed) {
      Problem problem = seeded_problem(seed);
      problem.workspace_limit.reset();
      const Conv conv = lower(problem);
      for (const std::string& id : kernel_ids(conv, device)) {
        INFO("clconv dump ", text_of(problem), " --target ", target, " --kernel ", id);
        for (const Program& program : make_recipe(conv, device, id).programs) CHECK(blemish_of(program) == "");
      }
    }
  }
}

TEST_CASE("recipes: a program has the code of a feature only if its problem has that") {
  const auto names_of = [](std::string_view words) {
    const Conv conv = lower(parse_problem(concat("n=8 c=64 k=64 in=14x14 filter=3 type=f16 layout=nhwc ", words)));
    const Recipe recipe = make_recipe(conv, named_target("sm_80"), "igemm/mma-64x64x32-w32x32-s3");
    return join(names_in(recipe.programs.at(0).text), " ");
  };
  for (const auto& [words, sign] : {std::pair{"op=shift", "shift"},
                                    {"act=gelu", "act_"},
                                    {"bias=1", "bias_to_sum"},
                                    {"bias=1", "bias_bits"},
                                    {"residual=pre", "RESIDUAL_STRIDES"},
                                    {"upsample=2", "first_whole_term"}}) {
    INFO(std::string(words));
    CHECK(names_of(words).find(sign) != std::string::npos);
    CHECK(names_of("").find(sign) == std::string::npos);
  }
}

TEST_CASE("recipes: a dynamic problem has the same programs at every size") {
  const DeviceInfo device = named_target("sm_90");
  for (uint64_t seed = 0; seed < 200; ++seed) {
    Problem problem = seeded_problem(seed);
    problem.dynamic = true;
    problem.workspace_limit.reset();
    problem.x_strides = problem.y_strides = problem.residual_strides = {};
    const Conv conv = lower(problem);
    for (const std::string& id : kernel_ids(conv, device)) {
      const Recipe recipe = make_recipe(conv, device, id);
      for (const auto& [n, growth] : {std::pair{0, 0}, {1, 1}, {7, 13}, {3000, 500}}) {
        Problem resized = problem;
        resized.n = n;
        for (int64_t& size : resized.in) size += growth;
        INFO(id, " from ", text_of(problem), " to ", text_of(resized));
        CHECK(make_recipe(lower(resized), device, id).programs == recipe.programs);
      }
    }
  }
}

TEST_CASE("recipes: a dynamic plan made at a tiny size takes a kernel that suits large ones") {
  const auto seconds_of = [](const Plan& plan) {
    double seconds = 0;
    for (const Launch& launch : plan.solution->recipe.launches) seconds += launch.estimate.value_or(Estimate{}).seconds;
    return seconds;
  };
  for (const char* target : {"sm_90", "gfx1100"}) {
    Engine engine({}, named_target(target));
    for (const char* layer : {"", "type=f32", "pass=bwd-weights", "groups=128", "x_strides=1048576,1,8192,128"}) {
      const std::string words = concat("c=128 k=128 filter=3 pad=1 type=f16 layout=nhwc dynamic=1 ", layer);
      INFO(words, " --target ", std::string(target));
      const Plan tiny = engine.plan(parse_problem(words + " in=4x4"));
      CHECK(tiny.solution->choice.seconds == doctest::Approx(seconds_of(tiny)).scale(0));
      CHECK(seconds_of(engine.resize(tiny, 32, std::array<int64_t, 2>{64, 64})) <
            1.3 * seconds_of(engine.plan(parse_problem(words + " n=32 in=64x64"))));
    }
  }
}

TEST_CASE("recipes: a kernel id that is not one is refused with a reason") {
  const Conv conv = lower(parse_problem("c=64 k=64 in=8x8 filter=3x3 type=f16 layout=nhwc"));
  for (const char* id :
       {"", "nothing/1", "igemm/", "igemm/fma-64x64", "igemm/fma-64x64x16-w4x4-s2-more", "igemm/fma-0x64x16-w4x4-s2",
        "igemm/fma-64x64x16-w5x4-s2", "igemm/mma-1024x1024x64-w16x16-s2", "igemm/fma-64x64x16-w4x4-s2-split99999999999",
        "hopper/g4x4-b1x1x8x8-c64", "hopper/g1x1-b9999x9999x9999x9999-c64", "hopper/g1x1-b1x1x8x8-c48"}) {
    INFO(std::string(id));
    bool accepted = false;
    unless_refused([&] { accepted = !make_recipe(conv, named_target("sm_90"), id).launches.empty(); });
    CHECK(!accepted);
  }
}

TEST_CASE("a forced name that fits no candidate is refused with its cause") {
  const Conv conv = lower(parse_problem("c=64 k=64 groups=64 in=16x16x16 filter=3"));
  for (const auto& [forced, cause] : {std::pair{"depthwise/tile", "has no kernel of that kind"},
                                      {"igemm/mma", "has no kernel of that kind"},
                                      {"igemm/fma-64x64", "expected '-#x#x#' at '-64x64'"},
                                      {"nonesuch/tile", "no algorithm called 'nonesuch'"}}) {
    CHECK_THROWS_WITH(rank_kernels(conv, named_target("sm_90"), {.forced = forced}), doctest::Contains(cause));
  }
}

}  // namespace
}  // namespace clconv::core
