// The multiply units of other cards: run through their emulations, and chosen for named targets.
#include <doctest/doctest.h>

#include <array>
#include <string>

#include "algorithms/igemm/cost.hpp"
#include "algorithms/registry.hpp"
#include "device/targets.hpp"
#include "problem/problem_text.hpp"
#include "select/ranking.hpp"
#include "support/checks.hpp"

namespace clconv::core {
namespace {

// Partial tiles on every side, and several steps of terms.
constexpr std::string_view kLayer = "n=2 c=40 k=72 in=7x6 filter=3x2 pad=1 ";

void check_emulated(std::string_view words, std::string_view kernel) {
  if (!test::in_shard(words, kernel)) return;
  const clconv::Problem problem(concat(kLayer, words));
  test::check_plan(clconv::Plan(test::emulating_engine(), problem, {.kernel = concat("igemm/twin-", kernel)}));
}

// An emulation is slow to compile, so each case has another operand size or lane map, and passes and layouts take
// turns. Tiles have two waves each way, two fragments a wave, and at least two instructions a step.
TEST_CASE("The emulation of MFMA") {
  check_emulated("type=f16 layout=nhwc pass=fwd bias=1 act=relu", "gfx90a-64x64x32-w32x32-s2");
  check_emulated("type=i8 pass=bwd-data", "gfx90a-64x32x64-w32x32-s2");
  check_emulated("type=i8 layout=nhwc pass=fwd", "gfx942-32x64x128-w32x32-s2");
  check_emulated("type=f32 pass=bwd-weights", "gfx942-64x32x16-w32x32-s2-split2");
}

TEST_CASE("The emulations of WMMA") {
  check_emulated("type=f16 layout=nhwc pass=bwd-data stride=2", "gfx1100-64x64x32-w32x32-s2");
  check_emulated("type=i8 pass=fwd", "gfx1100-64x32x32-w32x32-s2");
  check_emulated("type=bf16 layout=nhwc pass=bwd-weights", "gfx1201-64x64x32-w32x32-s2");
  check_emulated("type=i8 layout=nhwc pass=fwd", "gfx1201-32x64x64-w32x32-s2");
}

TEST_CASE("The emulations of XMX") {
  check_emulated("type=f16 layout=nhwc pass=fwd", "acm-g10-32x32x32-w16x16-s2");
  check_emulated("type=i8 layout=nhwc pass=bwd-weights", "acm-g10-32x32x64-w16x16-s2");
  check_emulated("type=bf16 pass=bwd-data", "pvc-32x64x32-w16x32-s2");
  check_emulated("type=i8 layout=nhwc pass=fwd", "pvc-32x64x64-w16x32-s2");
}

TEST_CASE("The emulation of mma.sync") {
  check_emulated("type=f16 layout=nhwc pass=bwd-data", "sm_80-64x64x32-w32x32-s2");  // one tile is read transposed
  check_emulated("type=bf16 layout=nhwc pass=bwd-weights", "sm_80-32x32x32-w16x16-s3");
  check_emulated("type=i8 layout=nhwc pass=fwd", "sm_80-32x32x64-w16x16-s2");
  check_emulated("math=tf32 layout=nhwc pass=bwd-data", "sm_80-32x32x16-w16x16-s2");
}

TEST_CASE("The emulation of mma.sync turns tiles of bytes, and stores dealt columns with an epilogue") {
  check_emulated("type=i8 layout=nhwc c=48 k=80 pass=bwd-weights", "sm_80-32x64x64-w16x32-s3");
  check_emulated("type=i8 layout=nhwc c=48 k=80 pass=bwd-data", "sm_80-32x32x32-w16x32-s2");  // one step a stage
  check_emulated("type=f16 layout=nhwc c=32 pass=fwd bias=1 residual=pre act=relu", "sm_80-48x64x32-w48x32-s4");
}

TEST_CASE("The emulation of Turing's mma.sync") {
  check_emulated("type=f16 layout=nhwc pass=bwd-data", "sm_75-64x32x32-w32x16-s2");
  check_emulated("type=i8 layout=nhwc pass=fwd", "sm_75-32x32x64-w16x16-s2");
}

TEST_CASE("Turing has shallow instructions for f16 and i8, and no asynchronous copy") {
  const auto program_of = [](std::string_view words) {
    const Conv conv = lower(parse_problem(concat(kLayer, "layout=nhwc pass=fwd ", words)));
    return make_recipe(conv, named_target("sm_75"), "igemm/mma-64x64x64-w32x32-s2").programs.at(0).text;
  };
  CHECK(program_of("type=f16").find("m16n8k8.") != std::string::npos);
  CHECK(program_of("type=i8").find("m8n8k16.") != std::string::npos);
  CHECK(program_of("type=f16").find("cp.async") == std::string::npos);
  CHECK_THROWS_WITH_AS(program_of("type=bf16"), doctest::Contains("takes no bf16 on sm_75"), Error);
  CHECK_THROWS_WITH_AS(program_of("math=tf32"), doctest::Contains("takes no f32 on sm_75"), Error);
}

TEST_CASE("Every emulation in every type and pass" * test::sweeps(70)) {
  if (test::setting("CLCONV_TEST_ALL_EMULATIONS", test::on_gpu() ? 1 : 0) == 0) {
    return test::skip("a CPU takes minutes to compile them; CLCONV_TEST_ALL_EMULATIONS=1 asks for that");
  }
  struct Card {
    std::string_view target, tile, part;
    bool takes_f32 = false;
  };
  constexpr int kStepBytes = 64;
  bool channels_last = false;
  for (const auto& [target, tile, part, takes_f32] : std::to_array<Card>({{"gfx90a", "64x32", "32x32", true},
                                                                          {"gfx942", "32x64", "32x32", true},
                                                                          {"gfx1100", "64x32", "32x32"},
                                                                          {"gfx1201", "32x64", "32x32"},
                                                                          {"acm-g10", "32x32", "16x16"},
                                                                          {"pvc", "32x64", "16x32"},
                                                                          {"sm_75", "32x32", "16x16"},
                                                                          {"sm_80", "32x32", "16x16"}})) {
    for (const Type type : {Type::f16, Type::bf16, Type::i8, Type::f32}) {
      if ((type == Type::f32 && !takes_f32) || (type == Type::bf16 && target == "sm_75")) continue;
      for (const std::string& words : test::each_pass(concat("type=", name_of(type)))) {
        channels_last = !channels_last;
        check_emulated(concat(words, channels_last ? " layout=nhwc" : ""),
                       concat(target, '-', tile, 'x', kStepBytes / bytes_of(type), "-w", part, "-s2"));
      }
    }
  }
}

TEST_CASE("Dot products of i8") {
  test::check_kernel(concat(kLayer, "type=i8 layout=nhwc"), "igemm/dot-32x16x32-w4x2-s2");
  test::check_kernel(concat(kLayer, "type=i8 pass=bwd-weights"), "igemm/dot-16x32x64-w2x4-s2");
}

Conv wide_layer(std::string_view words) {
  return lower(parse_problem(concat("n=64 c=256 k=256 in=14x14 filter=1x1 layout=nhwc pass=fwd ", words)));
}

std::string chosen_unit(const DeviceInfo& device, std::string_view words) {
  const std::string kernel = rank_kernels(wide_layer(words), device, {}).choices.at(0).kernel;
  return kernel.substr(0, kernel.find('-'));
}

TEST_CASE("A dense layer goes to the target's matrix unit, or else its dot products") {
  struct Expected {
    std::string_view target, f16, i8;
  };
  for (const auto& [target, f16, i8] : std::to_array<Expected>({{"gfx906", "fma", "dot"},
                                                                {"gfx90a", "mfma", "mfma"},
                                                                {"gfx942", "mfma", "mfma"},
                                                                {"gfx1030", "fma", "dot"},
                                                                {"gfx1100", "wmma", "wmma"},
                                                                {"gfx1201", "wmma", "wmma"},
                                                                {"tgllp", "fma", "dot"},
                                                                {"acm-g10", "dpas", "dpas"},
                                                                {"pvc", "dpas", "dpas"},
                                                                {"bmg", "dpas", "dpas"},
                                                                {"lnl-m", "dpas", "dpas"},
                                                                {"sm_70", "fma", "dot"},
                                                                {"sm_75", "mma", "mma"},
                                                                {"sm_86", "mma", "mma"}})) {
    INFO(std::string(target));
    CHECK(chosen_unit(named_target(target), "type=f16") == concat("igemm/", f16));
    CHECK(chosen_unit(named_target(target), "type=i8") == concat("igemm/", i8));
  }
}

TEST_CASE("An emulation must be enabled, and is not chosen even then") {
  DeviceInfo device = named_target("gfx1030");
  CHECK_THROWS_WITH_AS(make_recipe(wide_layer("type=f16"), device, "igemm/twin-pvc-32x64x32-w16x32-s2"),
                       doctest::Contains("off unless asked for"), Error);
  device.state(Path::emulation).obstacle.clear();
  CHECK(chosen_unit(device, "type=f16") == "igemm/fma");
}

TEST_CASE("The cost model sees no spill within Intel's doubled registers") {
  const DeviceInfo device = named_target("pvc");
  const Conv conv = wide_layer("type=f16");
  const auto seconds_at = [&](int registers) {
    const std::unique_ptr<igemm::Unit> unit = igemm::open_unit("dpas", conv, device);
    const igemm::View view = igemm::view_of(conv);
    igemm::GroupLayout layout{{64, 128, 32, 32, 32, 2}};
    REQUIRE(!igemm::lay_out(conv, view, *unit, device, layout));
    REQUIRE(layout.mapping.doubles_registers);
    layout.footprint.registers = registers;
    return igemm::gemm_estimate(conv, view, layout, 1, false, device).seconds;
  };
  CHECK(seconds_at(2 * device.item_registers) == seconds_at(device.item_registers));
  CHECK(seconds_at(3 * device.item_registers) > seconds_at(device.item_registers));
}

}  // namespace
}  // namespace clconv::core
