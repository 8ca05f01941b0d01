// What all algorithms share: ids, shortlists and declared support.
#include <doctest/doctest.h>

#include <algorithm>

#include "algorithms/common/algorithm.hpp"
#include "device/targets.hpp"
#include "problem/problem_text.hpp"

namespace clconv::core {
namespace {

struct Config {
  int height = 1, width = 1;
  bool halo = false;
  int splits = 1;

  bool operator==(const Config&) const = default;
};

void spell(IdCodec& id, Config& config) {
  id.numbers("tile-#x#", {&config.height, &config.width});
  id.flag("-halo", config.halo);
  id.unless_one("-split#", config.splits);
}

/// The reason, or "" if `attempt` is not refused.
template <typename Attempt>
std::string refusal_of(const Attempt& attempt) {
  try {
    attempt();
  } catch (const Error& error) {
    CHECK(error.status() == Status::unsupported);
    return error.what();
  }
  return "";
}

std::vector<std::string> configs_of(const std::vector<Candidate>& candidates) {
  std::vector<std::string> configs(candidates.size());
  std::ranges::transform(candidates, configs.begin(), &Candidate::config);
  return configs;
}

TEST_CASE("ids: one schema prints and reads") {
  for (const auto& [text, config] : {std::pair{"tile-8x16", Config{8, 16}},
                                     {"tile-1x2-halo", {1, 2, true}},
                                     {"tile-3x4-split5", {3, 4, false, 5}},
                                     {"tile-3x4-halo-split5", {3, 4, true, 5}}}) {
    CHECK(print_id(config) == text);
    CHECK(read_id<Config>(text) == config);
  }
  CHECK(read_id<Config>("tile-8x16-split1") == Config{8, 16});
  for (const char* text : {"", "tile-8", "tile-8x", "tile-0x8", "tile--1x8", "tile-8x99999999999", "tile-8x8-split",
                           "tile-8x8-split2-halo", "tile-8x8 "}) {
    CHECK_MESSAGE(!refusal_of([&] { read_id<Config>(text); }).empty(), text);
  }
}

TEST_CASE("shortlists: the fastest of each kind, each once, within a count and a cut-off") {
  Shortlist list;
  list.offer({1}, Config{1, 1}, 3.0);
  list.offer({1}, Config{1, 2}, 2.0);
  list.offer({1}, Config{1, 3}, 2.5);
  list.offer({2}, Config{2, 1}, 1.0);
  list.offer({3}, Config{2, 1}, 1.0);
  list.offer({4}, Config{4, 1}, 9.0);
  CHECK(configs_of(list.fastest(9)) == std::vector<std::string>{"tile-2x1", "tile-1x2", "tile-4x1"});
  CHECK(configs_of(list.fastest(1)) == std::vector<std::string>{"tile-2x1"});
  CHECK(configs_of(list.fastest(9, 2.5)) == std::vector<std::string>{"tile-2x1", "tile-1x2"});
}

TEST_CASE("shortlists: ties go by kind, or by text") {
  const auto first_of = [](Shortlist::Ties ties) {
    Shortlist list(ties);
    list.offer(list.new_kind(), Config{9, 9}, 1.0);
    list.offer(list.new_kind(), Config{1, 1}, 1.0);
    return list.fastest(2).front().config;
  };
  CHECK(first_of(Shortlist::Ties::by_kind) == "tile-9x9");
  CHECK(first_of(Shortlist::Ties::by_text) == "tile-1x1");
}

TEST_CASE("support: an algorithm never sees a feature that it does not list") {
  const Algorithm plain(
      "plain", {Feature::fwd, Feature::f32},
      [](const Conv&, const DeviceInfo&) { return std::vector<Candidate>{{"one", 1}}; },
      [](const Conv&, const DeviceInfo&, std::string_view, Recipe&) {});
  const DeviceInfo device = named_target("sm_80");
  const auto conv_with = [](std::string_view words) {
    return lower(parse_problem(concat("c=4 k=4 in=8x8 filter=3 ", words)));
  };
  CHECK(plain.candidates(conv_with("stride=2 dilation=2 pad=1 bias=1 act=relu math=tf32"), device).size() == 1);
  for (const char* words : {"pass=bwd-data", "pass=bwd-weights", "type=f16", "type=bf16", "type=i8", "groups=2",
                            "upsample=2", "op=shift", "dynamic=1", "math=strict"}) {
    const Conv conv = conv_with(words);
    Recipe recipe;
    const std::string reason = refusal_of([&] { plain.candidates(conv, device); });
    CHECK_MESSAGE(!reason.empty(), words);
    CHECK(refusal_of([&] { plain.build(conv, device, "one", recipe); }) == reason);
  }
}

}  // namespace
}  // namespace clconv::core
