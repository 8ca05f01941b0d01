// Launches that would be too long for a display's watchdog, or too large for a driver.
#include <doctest/doctest.h>

#include "device/discovery.hpp"
#include "device/recognition.hpp"
#include "device/targets.hpp"
#include "engine/dump_writer.hpp"
#include "engine/manifest.hpp"
#include "engine/subject.hpp"
#include "engine/tuner.hpp"
#include "problem/problem_text.hpp"
#include "recipe/parts.hpp"
#include "runtime/files.hpp"
#include "select/grouping.hpp"
#include "support/device.hpp"
#include "support/fake_cpu.hpp"
#include "support/random_problem.hpp"
#include "support/scratch_folder.hpp"

namespace clconv::core {
namespace {

using doctest::Contains;

constexpr double kLimit = LaunchLimits::kDisplaySeconds;
constexpr LaunchLimits kNoLimits = {LaunchLimits::kAnyItems, LaunchLimits::kAnySeconds};
constexpr LaunchLimits kOneGroup = {1, LaunchLimits::kAnySeconds};
constexpr const char* kLong = "n=8 c=256 k=256 in=256x256 filter=7 pad=3 type=f16 ";

Recipe chosen_recipe(const std::string& words, const DeviceInfo& device, const std::string& kernel = "") {
  return Engine({}, device).plan(parse_problem(words), {.kernel = kernel}).solution->recipe;
}

/// On the tests' device, with its emulations.
Engine engine_with(const LaunchLimits& limits) {
  DeviceInfo device = read_device(test::device());
  device.launch_limits = limits;
  device.state(Path::emulation).obstacle.clear();
  return {{test::context(), test::device()}, device};
}

TEST_CASE("a device may drive a display unless it is known not to") {
  DriverReport report;
  report.kind = DeviceKind::gpu;
  CHECK(recognise(report).launch_limits == LaunchLimits{});
  report.platform = "NVIDIA CUDA";
  for (const int capability : {75, 89, 90}) {
    report.compute_capability = capability;
    report.has_watchdog = false;
    CHECK(recognise(report).launch_limits == kNoLimits);
    report.has_watchdog = true;
    CHECK(recognise(report).launch_limits.seconds == kLimit);
  }
  report.kind = DeviceKind::cpu;
  CHECK(recognise(report).launch_limits.seconds == LaunchLimits::kAnySeconds);
}

TEST_CASE("no part of a long layer is modelled above the limit, in any pass or family") {
  for (const char* target : {"tgllp", "gfx1102", "sm_86", "minimal"}) {
    const DeviceInfo device = named_target(target);
    for (const std::string words : {kLong, "n=1024 c=3 k=64 in=1024x1024 filter=7 type=f16 layout=nhwc ",
                                    "n=512 c=32 k=32 groups=32 in=512x512 filter=31 pad=15 "}) {
      for (const std::string pass : {"pass=fwd", "pass=bwd-data", "pass=bwd-weights"}) {
        INFO(words, pass, " on ", device.name);
        CHECK(longest_part_seconds(chosen_recipe(words + pass, device), device) <= kLimit);
      }
    }
  }
  const Launch launch = chosen_recipe(kLong, named_target("tgllp"), "igemm").launches.front();
  CHECK(parts_of(launch) >= 31);
  CHECK(parts_of(launch) < 40);
}

TEST_CASE("a card without a watchdog keeps its launches whole, and its programs have no code for parts") {
  for (const std::string more : {"", "dynamic=1", "pass=bwd-weights"}) {
    const Recipe recipe = chosen_recipe(kLong + more, named_target("sm_90"), "direct");
    CHECK(recipe.launches.front().estimate.value_or(Estimate{}).seconds > kLimit);
    CHECK(parts_of(recipe.launches.front()) == 1);
    CHECK(!contains(recipe.programs.front().text, kFirstGroup));
  }
}

TEST_CASE("a dynamic plan needs no other program when it grows long") {
  Engine engine({}, named_target("tgllp"));
  const Plan small = engine.plan(parse_problem("c=256 k=256 in=32x32 filter=7 pad=3 dynamic=1"));
  const Plan large = engine.resize(small, 8, std::array<int64_t, 2>{256, 256});
  CHECK(small.launches() == 1);
  CHECK(large.launches() > 20);
  CHECK(large.solution->recipe.programs == small.solution->recipe.programs);
}

TEST_CASE("a launch that cannot be made short enough is warned of") {
  std::string warnings;
  const auto note = [&](LogLevel level, const std::string& line) {
    warnings += level == LogLevel::warning ? line : "";
  };
  Engine engine({}, named_target("tgllp"), {.log = {note}});
  const std::string words = "n=1024 c=16 k=16 in=512x512 filter=3 pass=bwd-weights";
  engine.plan(parse_problem(words));
  CHECK(warnings == "");
  engine.plan(parse_problem(words + " workspace_limit=0"));
  CHECK(contains(warnings, "cannot be split"));
}

TEST_CASE("a tuned kernel whose launch cannot be made short enough gives way") {
  const Conv conv = lower(parse_problem("n=1024 c=16 k=16 in=512x512 filter=3 pass=bwd-weights"));
  const Preference unsplit{.tuned = {"igemm/fma-32x32x32-w4x4-s2"}};
  CHECK(rank_kernels(conv, named_target("sm_80"), unsplit).choices.front().origin == Origin::tuned);
  CHECK(rank_kernels(conv, named_target("sm_89"), unsplit).choices.front().origin == Origin::modelled);
}

TEST_CASE("a quick start takes no stand-in that is too long") {
  const Problem problem = parse_problem("n=8 c=2 k=2 in=128x128 filter=3 pass=bwd-weights");
  DeviceInfo device = read_device(test::device());
  device.launch_limits.seconds = 1e-3;
  Engine engine({test::context(), test::device()}, device, {.starts_quickly = true});
  CHECK(!engine.plan(problem).solution->succession);
}

TEST_CASE("no launch on AMD has 2^32 work-items") {
  const Recipe recipe =
      chosen_recipe("n=80 c=64 k=64 groups=64 in=1024x1024 filter=3 pad=1 type=i8 out_type=i8 layout=nhwc",
                    named_target("gfx942"), "direct");
  const Launch& launch = recipe.launches.front();
  CHECK(launch.groups * launch.group_size == int64_t{80} << 26);
  CHECK(groups_at_once(launch) * launch.group_size < int64_t{1} << 32);
  CHECK(parts_of(launch) == 2);
}

TEST_CASE("every launch of every candidate can be made in parts") {
  const std::array devices = {test::fake_cpu(512 << 10), named_target("sm_89"), named_target("gfx1100")};
  for (uint64_t seed = 0; seed < 90; ++seed) {
    DeviceInfo device = devices.at(seed % devices.size());
    device.launch_limits = kOneGroup;
    const Conv conv = lower(seed % 2 == 0 ? test::random_matrix_problem(seed) : test::random_problem(seed));
    Ranking ranking = rank_kernels(conv, device);
    for (const Choice& choice : ranking.choices) {
      const Recipe recipe = recipe_for(conv, device, choice.kernel, ranking.refusals).value_or(Recipe{});
      for (const Launch& launch : recipe.launches) {
        const bool has_first = first_group_index(std::get<SizesArgument>(launch.arguments.back())).has_value();
        CHECK_MESSAGE((launch.groups <= 1 || (launch.part_groups == 1 && has_first)), choice.kernel);
      }
    }
  }
}

TEST_CASE("a chain ends before the limit") {
  DeviceInfo device = named_target("sm_89");
  const Ways ways = ways_of(lower(parse_problem("c=64 k=64 in=14x14 filter=1 type=f16 layout=nhwc")), device, "");
  REQUIRE(ways.link.has_value());
  const std::vector<const Ways*> calls(20, &ways);
  CHECK(group_calls(calls, device).size() == 1);
  device.launch_limits.seconds = 10 * ways.link->seconds;  // NOLINT(bugprone-unchecked-optional-access)
  const std::vector<Group> groups = group_calls(calls, device);
  CHECK(groups.front().is_chain);
  for (const Group& group : groups) CHECK(group.count < 10);
}

TEST_CASE("parts give the bits of the whole launch, in every family") {
  Engine whole = engine_with(kNoLimits), parted = engine_with(kOneGroup);
  const std::string layer = "n=3 c=16 k=16 in=9x10 filter=3 pad=1 ", half = " type=f16 layout=nhwc";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"direct", "pass=bwd-weights bias=1"},
      {"igemm/fma-32x32x8-w4x4-s2-split3-join", ""},
      {"repack/channels+igemm/fma-32x32x8-w4x4-s2-split2", "type=f16"},
      {"expand/input+tiled/fma-1x2x10-k8-c8-i2x8", "pad_mode=reflect"},
      {"spans", "pass=bwd-weights"},
      {"winograd/f2x2+igemm/fma-32x32x8-w4x4-s2", ""},
      {"depthwise/walk-c1-1x4-r4-g1x2", "groups=16"},
      {"grouped/tile", "groups=4 pass=bwd-weights"},
      {"grouped/twin", "groups=2" + half},
      {"few_in/twin", half},
      {"cpu/columns-6x2x4", "groups=2 constant_w=1"}};
  for (const auto& [kernel, words] : cases) {
    CAPTURE(kernel);
    const Problem problem = parse_problem(layer + words);
    const Plan one = whole.plan(problem, {.kernel = kernel}), many = parted.plan(problem, {.kernel = one.kernel()});
    CHECK(many.launches() > one.launches());
    TrialOptions options;
    options.beta = 0.5F;  // so that a group which ran twice shows
    Trial trial(test::testbed(), problem, options);
    CHECK(trial.verify(subject_of(many)).failure == "");
    CHECK(trial.digest(subject_of(many)) == trial.digest(subject_of(one)));
    CHECK(trial.time_launches(subject_of(many)).size() == many.launches());
  }
}

TEST_CASE("a dump keeps its parts, and one without them is refused where it is too large") {
  Engine whole = engine_with(kNoLimits), parted = engine_with({256, LaunchLimits::kAnySeconds});
  const Problem problem = parse_problem("n=3 c=4 k=5 in=9x10 filter=3 pad=1");
  const test::ScratchFolder with, without;
  const Plan plan = parted.plan(problem, {.kernel = "direct"});
  const std::string path = write_dump(plan, parted.device(), test::device(), with.path()) + "/manifest.txt";
  const Plan loaded = whole.plan(problem, {.from_dump = with.path()});
  CHECK(loaded.launches() == 6);
  CHECK(Trial(test::testbed(), problem).verify(subject_of(loaded)).failure == "");

  const std::string text = replace_all(read_file(path).value_or(""), kFirstGroup, "other");
  CHECK_THROWS_WITH(parse_manifest(text, path), Contains("no first_group"));
  write_dump(whole.plan(problem, {.kernel = "direct"}), whole.device(), test::device(), without.path());
  CHECK_THROWS_WITH(parted.plan(problem, {.from_dump = without.path()}), Contains("at once"));
}

TEST_CASE("the tuner runs nothing above its cap but the model's choice") {
  const Problem problem = parse_problem("n=8 c=32 k=32 in=32x32 filter=1 workspace_limit=0");
  const auto candidates_under = [&](double seconds) {
    Engine engine = engine_with({.seconds = seconds});
    size_t count = 0;
    tune(engine, problem, {.progress = [&](const TuneProgress& progress) {
           count = progress.candidates;
           return false;
         }});
    return count;
  };
  const double best = engine_with(kNoLimits).explain(problem).candidates.front().choice.seconds;
  CHECK(candidates_under(best / 3) < candidates_under(LaunchLimits::kAnySeconds));
  CHECK_THROWS_WITH(candidates_under(best * 1e-6), Contains("too long for a display's watchdog"));
}

}  // namespace
}  // namespace clconv::core
