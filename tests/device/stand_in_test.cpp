#include "device/stand_in.hpp"

#include <doctest/doctest.h>

#include "api/rig.hpp"
#include "base/error.hpp"
#include "device/discovery.hpp"
#include "device/targets.hpp"
#include "engine/engine.hpp"
#include "problem/problem_text.hpp"
#include "support/scratch_folder.hpp"

namespace clconv::test {
namespace {

using app::has;

constexpr const char* kLayer = "n=32 c=128 k=128 in=28x28 filter=3x3 pad=1 type=f16 layout=nhwc";

Engine absent_card(const char* card, const char* choose_as, const char* disabled = "", const char* enabled = "") {
  return Engine::for_target(
      card, {.cache_dir = "", .disabled_paths = disabled, .enabled_paths = enabled, .choose_as = choose_as});
}

std::string ranking_on(const Engine& engine) {
  std::string text;
  for (const Candidate& candidate : engine.explain(Problem(kLayer)).candidates) {
    text += core::concat(candidate.kernel, ' ', candidate.modelled_us, '\n');
  }
  return text;
}

TEST_CASE("a stand-in ranks as its target does, under the roofline of its hardware") {
  const double roofline_us = absent_card("sm_90", "").explain(Problem(kLayer)).roofline_us;
  for (const auto& [target, disabled] :
       {std::pair{"sm_75", ""}, {"sm_75", "nvidia-mma"}, {"sm_86", ""}, {"sm_89", ""}, {"minimal", ""}}) {
    INFO(core::concat(target, " without ", disabled));
    const Engine stand_in = absent_card("sm_90", target, disabled);
    CHECK(stand_in.info().device == core::concat("H100 SXM standing in for ", target));
    CHECK(ranking_on(stand_in) == ranking_on(absent_card(target, "", disabled)));
    CHECK(stand_in.explain(Problem(kLayer)).roofline_us == roofline_us);
  }
}

TEST_CASE("a card that cannot stand in says why") {
  const auto refusal = [](auto... arguments) {
    return app::refusal(Status::invalid_argument, [&] { absent_card(arguments...); });
  };
  CHECK(has(refusal("sm_90", "gfx942"), "H100 SXM cannot stand in for gfx942: that needs a card of the same vendor"));
  CHECK(has(refusal("minimal", "gfx942", "", "emulation"), "igemm/twin-"));
  CHECK(has(refusal("sm_86", "sm_89"), "newer than its own sm_86"));
  CHECK(has(refusal("gfx942", "gfx90a"), "another family"));
  CHECK(has(refusal("pvc", "acm-g10"), "another family"));
  CHECK(has(refusal("sm_100", "sm_90"), "nvidia-wgmma unless it is disabled, but the device does not have it"));
  CHECK(has(refusal("sm_86", "sm_80"), "166784 bytes of local memory with nvidia-large-local"));
  CHECK(has(refusal("tgllp", "acm-g10", "intel-dpas"), "1024 work-items in a group, and the device only 512"));
  CHECK(has(refusal("sm_90", "sm_76"), "sm_76 is not known"));

  CHECK_NOTHROW(absent_card("sm_100", "sm_90", "nvidia-wgmma"));
  CHECK_NOTHROW(absent_card("sm_86", "sm_80", "nvidia-large-local"));
  CHECK_NOTHROW(absent_card("gfx1100", "gfx1102"));
}

TEST_CASE("a stand-in that fails a probe gives up, and the verdict is its alone") {
  if (core::read_device(device()).vendor == core::Vendor::nvidia) return skip("the device would pass");
  const ScratchFolder folder;
  const core::Site site{context(), device()};
  const core::EngineSettings settings{.cache_dir = folder.path()};
  const core::DeviceInfo claimed = core::named_target("sm_86");  // so the two have the very same probes
  const core::Problem layer = core::parse_problem(kLayer);

  core::Engine stand_in(site, core::stand_in_for("sm_86", claimed, claimed), settings);
  CHECK_THROWS_WITH_AS(stand_in.prover().prove({core::Path::nvidia_mma}),
                       doctest::Contains("nvidia-mma unless it is disabled, but it failed its probe: "), core::Error);
  CHECK_THROWS_WITH_AS(stand_in.plan(layer), doctest::Contains("cannot stand in for sm_86"), core::Error);

  core::Engine own(site, claimed, settings);
  own.prover().prove({core::Path::nvidia_mma});
  CHECK(own.device().state(core::Path::nvidia_mma).obstacle.starts_with("it failed its probe: "));  // not "earlier"
}

}  // namespace
}  // namespace clconv::test
