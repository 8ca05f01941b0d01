// Which calls of a sequence share a launch, on cards that need not be there.
#include "api/rig.hpp"
#include "device/discovery.hpp"
#include "device/targets.hpp"
#include "engine/engine.hpp"
#include "engine/timetable.hpp"
#include "problem/problem_text.hpp"

namespace clconv::app {
namespace {

constexpr const char* kSmall = "c=64 k=64 in=14x14 filter=1 type=f16 layout=nhwc ";

Sequence sequence_of(const std::vector<std::string>& changes, const char* target = "sm_90", const char* disabled = "",
                     const char* kernel = "") {
  Recording recording(Engine::for_target(target, {.cache_dir = "", .disabled_paths = disabled}));
  for (const std::string& words : changes) recording.add(Problem(kSmall + words), {}, {.plan = {.kernel = kernel}});
  return Sequence(recording);
}

/// A letter for each call, which is that of the call before if they share a launch; or a dot for a call that is alone.
std::string groups_of(const Sequence& sequence) {
  std::string text;
  char letter = 'a' - 1;
  size_t launch = SIZE_MAX;
  for (const CallInfo& call : sequence.calls()) {
    if (call.chained && call.first_launch != launch) ++letter;
    launch = call.first_launch;
    text += call.chained ? letter : '.';
  }
  return text;
}

}  // namespace

TEST_CASE("grouping: runs of small calls become chains, and large or lone ones keep their kernels") {
  const std::string large = "n=64 c=256 k=256 filter=3";
  CHECK(groups_of(sequence_of({"", "", "", "", large, "", large, "", "groups=64 filter=3", "", "act=relu"})) ==
        "aaaa...bbbb");
  CHECK(groups_of(sequence_of({"", "", "", "", "type=f32", "type=f32", "type=f32", "type=f32"})) == "aaaabbbb");
  for (const char* target : {"sm_75", "sm_80", "sm_89"}) {
    CHECK_MESSAGE(sequence_of(std::vector<std::string>(20, "in=4x4"), target).launches() == 1, target);
  }
}

TEST_CASE("grouping: a chain is cut where it would have too many buffers") {
  CHECK(sequence_of(std::vector<std::string>(85)).launches() == 1);
  CHECK(sequence_of(std::vector<std::string>(100)).launches() == 2);
  CHECK(sequence_of(std::vector<std::string>(85, "bias=1 residual=pre")).launches() == 2);
}

TEST_CASE("grouping: a call says why no chain takes it") {
  const std::vector<std::string> plain(6);
  CHECK(has(sequence_of(plain, "gfx1100").calls()[0].chain_refusal, "needs nvidia-chain"));
  CHECK(has(sequence_of(plain, "sm_90", "nvidia-chain").calls()[0].chain_refusal, "switched off"));
  CHECK(groups_of(sequence_of(plain, "sm_90", "all")) == "......");
  CHECK(groups_of(sequence_of(plain, "sm_90", "", "igemm")) == "......");
  for (const auto& [words, reason] : {std::pair{"type=i8", "only f32, f16 and bf16"},
                                      {"op=shift filter=3", "no shift"},
                                      {"pass=bwd-weights bias=1", "no bias gradient"},
                                      {"n=0", "no empty tensor"},
                                      {"workspace_limit=0", "workspace"},
                                      {"filter=5 stride=5 pass=bwd-data", "at most 16 phases"},
                                      {"n=100000", "2^30"}}) {
    CHECK_MESSAGE(has(sequence_of({words}).calls()[0].chain_refusal, reason), words);
  }
}

TEST_CASE("grouping: a link can be forced, and one that does not fit is refused") {
  const auto forced = [](const char* kernel) { return sequence_of({""}, "sm_90", "", kernel).calls()[0].kernel; };
  CHECK(forced("chain/direct").starts_with("chain/direct-"));
  const std::string best = sequence_of({"c=4096 in=2x2"}, "sm_90", "", "chain/tile").calls()[0].kernel;
  const std::string unsplit = best.substr(0, best.find("-split"));
  REQUIRE(unsplit != best);
  CHECK(sequence_of({"c=4096 in=2x2"}, "sm_90", "", unsplit.c_str()).calls()[0].kernel == unsplit);
  CHECK(forced("chain/tile-64x32x32-share2-split2") == "chain/tile-64x32x32-share2-split2");
  for (const char* kernel : {"chain/tile-48x32x32", "chain/tile-128x128x32", "chain/tile-32x32x8", "chain/direct-8x3",
                             "chain/tile-32x32x1073741824", "chain/tile-32x32x32-share1073741824", "chain/nonesuch"}) {
    CHECK_MESSAGE(has(refusal(Status::unsupported, [&] { forced(kernel); }), "does not apply"), kernel);
  }
}

TEST_CASE("grouping: a device that fails the probe of chains gets plain launches") {
  if (core::read_device(test::device()).vendor == core::Vendor::nvidia) return test::skip("the device would pass");
  core::DeviceInfo claimed = core::named_target("sm_75");
  claimed.state(core::Path::nvidia_ptx).obstacle = "it is not on trial";
  core::Engine engine({test::context(), test::device()}, claimed);
  const std::vector<core::Call> calls(20, {core::parse_problem(kLayer)});
  const core::Timetable timetable = core::timetable_of(engine, calls);
  CHECK(timetable.steps.size() == calls.size());
  CHECK(has(timetable.steps[0].chain_refusal, "failed its probe"));
}

}  // namespace clconv::app
