// Each way of Hopper's pipeline on random problems, in random configurations that no search would choose.
#include <doctest/doctest.h>

#include <array>

#include "algorithms/hopper/config.hpp"
#include "algorithms/registry.hpp"
#include "device/targets.hpp"
#include "problem/problem_text.hpp"
#include "reference/dice.hpp"
#include "support/checks.hpp"
#include "support/random_problem.hpp"

namespace clconv::test {
namespace {

using core::Dice;
using core::hopper::Config;

struct PipelineWay {
  core::Layout layout;
  std::string_view words;  // that a random problem must take
  std::string_view prefix;
  void (*choose)(Dice&, Config&);
};

int few(Dice& dice, int most) { return static_cast<int>(dice.between(1, most)); }

void gather(Dice& dice, Config& config) { config.gatherers = few(dice, 12); }

void copy_runs(Dice& dice, Config& config) {
  config.box = {.w = dice.among({32, 64, 64, 72, 128}), .n = few(dice, 2)};
  config.run_rows = dice.among({0, 8, 24, 32, 64});
}

void copy_images(Dice& dice, Config& config) { config.box = {.n = dice.among({32, 64})}; }
void store_runs(Dice& dice, Config& config) { config.run_rows = dice.among({8, 16, 24, 32}); }
void store_pairs(Dice& /*dice*/, Config& config) { config.stores_pairs = true; }
void space_halo(Dice& /*dice*/, Config& config) { config.halo = config.spaced_halo = true; }
void double_part(Dice& /*dice*/, Config& config) { config.doubled = true; }
void keep_factor(Dice& /*dice*/, Config& config) { config.resident = true; }
void change_nothing(Dice& /*dice*/, Config& /*config*/) {}

void spread(Dice& dice, Config& config) {
  config.splits = 1 + few(dice, 40);
  config.joins = config.spreads = true;
}

constexpr std::array kPipelineWays = {
    PipelineWay{core::Layout::nchw, "filter_layout=krsc pass=fwd", "hopper/", gather},
    PipelineWay{core::Layout::nchw, "pass=bwd-data", "repack/filter+hopper/", gather},
    PipelineWay{core::Layout::nchw, "pass=bwd-weights", "hopper/", gather},
    PipelineWay{core::Layout::nchw, "pass=bwd-weights type=f32 math=tf32", "hopper/", gather},
    PipelineWay{core::Layout::nchw, "filter=1 pad=0 stride=1", "hopper/", copy_runs},
    PipelineWay{core::Layout::nchw, "filter=1 pad=0 stride=1 pass=bwd-weights", "hopper/", copy_runs},
    PipelineWay{core::Layout::chwn, "n=8 pass=bwd-weights", "hopper/", copy_images},
    PipelineWay{core::Layout::nchw, "pass=bwd-weights type=f32 math=tf32", "repack/images+hopper/", copy_images},
    PipelineWay{core::Layout::nchw, "", "repack/channels+hopper/", store_runs},
    PipelineWay{core::Layout::nchw, "stride=2 pass=bwd-data", "repack/channels+hopper/", store_pairs},
    PipelineWay{core::Layout::nhwc, "dilation=3 stride=1 pass=bwd-weights", "hopper/", space_halo},
    PipelineWay{core::Layout::nhwc, "", "hopper/", spread},
    PipelineWay{core::Layout::nhwc, "pass=fwd", "hopper/", double_part},
    PipelineWay{core::Layout::nhwc, "pass=bwd-data", "hopper/", double_part},
    PipelineWay{core::Layout::nhwc, "n=40", "hopper/", keep_factor},
    PipelineWay{core::Layout::nchw, "", "repack/channels+hopper/", spread},
    PipelineWay{core::Layout::nhwc, "type=f32 math=bf16x3", "repack/bf16x3+hopper/", change_nothing},
};

Config random_config(Dice& dice, const PipelineWay& way) {
  Config config{few(dice, 2), few(dice, 2)};
  config.box = {dice.among({3, 4, 7, 8, 16, 24, 32}), few(dice, 4), dice.among({1, 1, 1, 2}), few(dice, 2)};
  config.chunk = dice.among({8, 16, 32, 64});
  config.halo = dice.one_in(2);
  if (!config.halo && dice.one_in(2)) config.blocks = few(dice, 3);
  if (dice.one_in(4)) config.splits = few(dice, 5);
  way.choose(dice, config);
  return config;
}

/// Draws until a problem and a configuration fit, and gives the problem's words and the kernel id.
std::pair<std::string, std::string> random_case(const PipelineWay& way, uint64_t seed) {
  constexpr int kConfigsOfAProblem = 40;
  const core::DeviceInfo card = core::named_target("sm_90");
  Dice dice(seed);
  for (;;) {
    const std::string words =
        core::concat(core::text_of(random_matrix_problem(dice.between(0, 1 << 30), way.layout)), ' ', way.words);
    std::optional<core::Conv> conv;
    for (int attempt = 0; attempt < kConfigsOfAProblem && (attempt == 0 || conv); ++attempt) {
      const std::string kernel = core::concat(way.prefix, core::print_id(random_config(dice, way)));
      try {
        if (!conv) conv = conv_of(words);
        core::make_recipe(*conv, card, kernel);
        return {words, kernel};
      } catch (const core::Error& error) {
        if (error.status() != core::Status::unsupported && error.status() != core::Status::invalid_problem) throw;
      }
    }
  }
}

TEST_CASE("hopper: each way agrees with the reference on random problems" * sweeps(200)) {
  if (!require_path("nvidia-planes")) return;
  const int64_t first = setting("CLCONV_TEST_SEED", 0), count = setting("CLCONV_TEST_PROBLEMS", 10);
  for (int64_t number = first; number < first + count; ++number) {
    for (size_t way = 0; way < kPipelineWays.size(); ++way) {
      const auto [words, kernel] = random_case(kPipelineWays.at(way), number * kPipelineWays.size() + way);
      check_kernel(words, kernel, number % 2 == 0 ? blended() : core::TrialOptions{});
    }
  }
}

}  // namespace
}  // namespace clconv::test
