// The default limit on the workspace, and the portions in which a problem goes through one that is too small.
#include <doctest/doctest.h>

#include <algorithm>

#include "algorithms/registry.hpp"
#include "base/text.hpp"
#include "device/targets.hpp"
#include "plausible_layers.hpp"
#include "problem/problem_text.hpp"
#include "problem/shapes.hpp"
#include "select/ranking.hpp"
#include "support/checks.hpp"

namespace clconv::core {
namespace {

constexpr int64_t kMiB = 1 << 20;
constexpr std::string_view kGemm = "igemm/fma-32x32x8-w4x4-s2";
constexpr std::string_view kRepacked = "repack/channels+", kExpanded = "expand/input+";

int64_t tensor_bytes_of(const Problem& problem) {
  int64_t bytes = 0;
  for (const Role role : {Role::x, Role::w, Role::y}) bytes += shape_of(problem, role).value_or(TensorShape{}).bytes;
  return bytes;
}

int64_t launches_of(const Recipe& recipe, std::string_view kernel) {
  return std::ranges::count_if(recipe.launches,
                               [&](const Launch& one) { return one.kernel == kernel && !one.prepares; });
}

struct Planned {
  Choice choice;
  Recipe recipe;
};

/// The best choice must be one that can be built.
Planned planned(const Problem& problem, std::string_view target, const Preference& preference = {}) {
  const Conv conv = lower(problem);
  const DeviceInfo device = named_target(target);
  Ranking ranking = rank_kernels(conv, device, preference);
  const std::optional<Recipe> recipe = recipe_for(conv, device, ranking.choices.at(0), ranking.refusals);
  INFO(text_of(problem), " on ", target, ": ", join(ranking.refusals, "; "));
  REQUIRE(recipe);
  return {ranking.choices[0], recipe.value_or(Recipe{})};
}

Planned planned(const std::string& words, std::string_view target, const Preference& preference = {}) {
  return planned(parse_problem(words), target, preference);
}

void check_in_portions(const std::string& words, std::string_view family, int64_t portions) {
  const std::string kernel = concat(family, kGemm);
  INFO(words);
  CHECK(launches_of(make_recipe(test::conv_of(words), named_target("sm_90"), kernel), "igemm") == portions);
  test::check_kernel(words, kernel, test::blended());
}

TEST_CASE("workspace: by default a large layer asks for no more than 128 MiB or its tensors") {
  uint64_t seed = 0;
  for (const char* target : {"sm_90", "sm_89", "gfx1100", "acm-g10"}) {
    for (int left = 25; left > 0; --left) {
      Problem problem = bench::plausible_layer(seed++);
      while (tensor_bytes_of(problem) < 100 * kMiB) (seed % 2 == 0 ? problem.n : problem.in.front()) *= 2;
      CHECK(planned(problem, target).recipe.workspace_bytes <= std::max(128 * kMiB, tensor_bytes_of(problem)));
    }
  }
}

TEST_CASE("workspace: a layer whose copies are larger than its tensors keeps its family") {
  for (const auto& [words, family] : {
           std::pair{"n=64 c=256 k=256 in=56x56 pass=bwd-weights", "repack/"},
           {"n=1 c=256 k=256 in=512x512 pass=bwd-weights", "repack/"},
           {"n=1 c=256 k=256 in=509x521 pass=bwd-weights", "repack/"},
           {"n=16 c=64 k=64 in=256x256 layout=nhwc pad_mode=reflect pass=bwd-data", "expand/input+hopper/"},
           {"n=1 c=128 k=64 in=1024x1024 layout=nhwc pad_mode=reflect pass=bwd-data", "expand/input+hopper/"},
       }) {
    const Problem problem = parse_problem(concat("filter=3 pad=1 type=f16 ", words));
    const auto [choice, recipe] = planned(problem, "sm_90", {family});
    INFO(std::string(words));
    CHECK(launches_of(recipe, "hopper") > 1);
    CHECK(recipe.workspace_bytes <= tensor_bytes_of(problem));
    CHECK(recipe.copies.empty());
    CHECK(choice.seconds <
          1.25 * planned(text_of(problem) + " workspace_limit=4000000000", "sm_90", {family}).choice.seconds);
  }
}

TEST_CASE("workspace: Winograd takes a large image in chunks, as many as the caller's limit asks for") {
  const std::string layer = "n=1 c=64 k=64 in=1080x1920 filter=3 pad=1";
  const Planned usual = planned(layer, "sm_90"), whole = planned(layer + " workspace_limit=2000000000", "sm_90"),
                small = planned(concat(layer, " workspace_limit=", 64 * kMiB), "sm_90");
  for (const Planned* one : {&usual, &whole, &small}) {
    CHECK(one->choice.kernel.starts_with("winograd/"));
    CHECK(one->recipe.programs.size() == 3);
  }
  CHECK(launches_of(whole.recipe, "igemm") == 1);
  CHECK(usual.recipe.workspace_bytes < whole.recipe.workspace_bytes / 4);
  CHECK(usual.choice.seconds > whole.choice.seconds);
  CHECK(usual.choice.seconds < 1.03 * whole.choice.seconds);
  CHECK(small.recipe.workspace_bytes <= 64 * kMiB);
}

TEST_CASE("workspace: only the caller's own limit refuses a forced or tuned kernel") {
  const std::string layer = "n=32 c=512 k=512 in=14x14 filter=3 pad=1 pass=bwd-weights", id = concat(kGemm, "-split32");
  for (const Preference& preference : {Preference{.forced = id}, Preference{.tuned = {id}}}) {
    const auto [choice, recipe] = planned(layer, "sm_90", preference);
    CHECK(choice.kernel == id);
    CHECK(recipe.workspace_bytes == 32 * 9 * kMiB);
  }
  std::vector<std::string> refusals;
  CHECK(!recipe_for(test::conv_of(layer), named_target("sm_90"), Choice{id}, refusals));
  CHECK_THROWS_WITH(planned(concat(layer, " workspace_limit=", 128 * kMiB), "sm_90", {id}),
                    doctest::Contains("more than workspace_limit="));

  const std::string uncut = "c=64 k=8 in=1024x1024 filter=3 pad=1 pad_mode=reflect pass=bwd-data type=f16 bias=1";
  CHECK(planned(uncut, "sm_89", {"expand"}).recipe.workspace_bytes > tensor_bytes_of(parse_problem(uncut)));
}

TEST_CASE("workspace: repacking goes through a batch in uneven portions") {
  const std::string layer = "n=5 c=8 k=8 in=9x11 filter=3 pad=1 ";
  check_in_portions(layer + "bias=1 residual=pre in_affine=1 constant_w=1 workspace_limit=7000", kRepacked, 3);
  check_in_portions(layer + "pass=bwd-weights type=f16 bias=1 workspace_limit=15000", kRepacked, 2);
}

TEST_CASE("workspace: repacking goes through an image in bands") {
  const std::string layer = "c=4 k=4 in=41x13 filter=3 pad=2x1 dilation=2x1 stride=2x1 ";
  check_in_portions(layer + "residual=post workspace_limit=5000", kRepacked, 3);
  check_in_portions(layer + "n=2 residual=pre pass=bwd-data workspace_limit=3600", kRepacked, 4);
  check_in_portions(layer + "pass=bwd-weights workspace_limit=9000", kRepacked, 3);
}

TEST_CASE("workspace: Hopper runs on portions") {
  if (!test::require_path("nvidia-wgmma")) return;
  for (const std::string layer : {"n=7 in=61x67", "n=1 in=169x171"}) {
    for (const std::string& words :
         test::each_pass(layer + " c=64 k=64 filter=3 pad=1 type=f16 workspace_limit=3000000")) {
      test::check_all_kernels(words, "repack", test::blended());
    }
  }
}

TEST_CASE("workspace: the gradient of a padding mode goes through an image's channels") {
  const std::string layer = "in=6x7 filter=3 pad=1 pad_mode=reflect pass=bwd-data residual=post workspace_limit=2500 ";
  check_in_portions(layer + "c=11 k=4", kExpanded, 2);
  check_in_portions(layer + "c=12 k=6 groups=6 layout=nhwc", kExpanded, 2);
}

}  // namespace
}  // namespace clconv::core
