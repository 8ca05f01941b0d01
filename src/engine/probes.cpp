#include "engine/probes.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <future>
#include <thread>

#include "algorithms/common/refusal.hpp"
#include "base/error.hpp"
#include "engine/engine.hpp"
#include "engine/subject.hpp"
#include "problem/problem_text.hpp"
#include "runtime/side_by_side.hpp"
#include "select/grouping.hpp"

namespace clconv::core {
namespace {

// Several tiles, a partial one among them, and enough terms to go round a pipeline.
constexpr std::string_view kSharedWords = "n=2 c=64 k=64 in=12x12 filter=3x3 pad=1 layout=nhwc pass=fwd ";

constexpr std::array kProbes = {
    Probe{Path::nvidia_ptx, "type=i8", "igemm/dot"},
    Probe{Path::nvidia_mma, "type=f16", "igemm/mma"},
    Probe{Path::nvidia_mma, "type=i8", "igemm/mma"},
    Probe{Path::nvidia_large_local, "type=f16", "igemm/mma-128x128x64-w64x64-s2"},  // 72 KiB, which every card has
    Probe{Path::nvidia_wgmma, "type=f16", "hopper"},
    Probe{Path::nvidia_wgmma, "type=f16 pass=bwd-data stride=2", "hopper"},
    Probe{Path::nvidia_wgmma, "type=f16 pass=bwd-weights", "hopper"},
    Probe{Path::nvidia_chain, "type=f16 c=16", "chain"},  // whose terms fit the smallest local memory
    Probe{Path::nvidia_join, "type=f32", "igemm/fma-64x64x16-w4x4-s2-split5-join"},
    Probe{Path::nvidia_u8, "type=u8 w_type=i8 x_zero=1 w_zero=channel", "igemm/mma"},
    Probe{Path::nvidia_u8, "type=u8 x_zero=1", "igemm/mma"},
    Probe{Path::nvidia_u8, "type=i8 w_type=u8", "igemm/mma"},
    Probe{Path::nvidia_subpixels, "type=f16 k=192 pixel_shuffle=2 residual=post", "hopper/g2x1-b1x1x5x12-c64-halo"},
    Probe{Path::nvidia_subpixels, "type=f16 k=288 pixel_shuffle=3 bias=1", "hopper/g1x2-b1x1x5x8-c32-halo"},
    Probe{Path::nvidia_subpixels, "type=f16 k=48 pixel_shuffle=4 bias=1", "hopper/g1x1-b1x1x5x12-c32-halo"},
    Probe{Path::nvidia_subpixels, "type=f16 k=128 pixel_shuffle=2 pass=bwd-data stride=2", "hopper/g1x1-b1x1x3x6-c32"},
    Probe{Path::nvidia_subpixels, "type=f16 k=384 pixel_shuffle=2 pass=bwd-weights", "hopper"},
    Probe{Path::nvidia_amend, "type=f16 c=256 pad_mode=reflect", "hopper/g1x2-b1x1x5x8-c64-halo-wide"},
    Probe{Path::nvidia_amend, "type=f16 c=72 in_affine=1 in_act=relu", "hopper/g1x1-b2x1x5x8-c32-halo-wide-amend4"},
    Probe{Path::nvidia_amend, "type=f16 in_affine=1 pad_mode=circular pass=bwd-weights",
          "hopper/g1x1-b1x1x2x8-c16-blocks3"},
    Probe{Path::nvidia_amend, "type=f16 pad_mode=replicate pass=bwd-data", "hopper/g1x2-b1x1x7x7-c64-halo"},
    Probe{Path::nvidia_planes, "type=f16 c=192 filter=1 pad=0 layout=nchw residual=post",
          "hopper/g1x1-b2x1x1x64-c64-runs64"},
    Probe{Path::nvidia_planes, "math=tf32 in=12x24 layout=nchw filter_layout=krsc",
          "hopper/g1x2-b1x1x5x24-c32-halo-gather3-runs24"},
    Probe{Path::nvidia_planes, "math=tf32 stride=2 layout=nchw pass=bwd-weights",
          "hopper/g1x1-b1x1x4x8-c64-blocks2-gather4"},
    Probe{Path::nvidia_planes, "type=f16 n=72 in=3x4 layout=chwn pass=bwd-weights",
          "hopper/g1x1-b64x1x1x1-c64-blocks2"},
    Probe{Path::amd_dot, "type=i8", "igemm/dot"},
    Probe{Path::amd_mfma, "type=f16", "igemm/mfma"},
    Probe{Path::amd_mfma, "type=bf16", "igemm/mfma"},
    Probe{Path::amd_mfma, "type=f32", "igemm/mfma"},
    Probe{Path::amd_mfma, "type=i8", "igemm/mfma"},
    Probe{Path::amd_wmma, "type=f16", "igemm/wmma"},
    Probe{Path::amd_wmma, "type=bf16", "igemm/wmma"},
    Probe{Path::amd_wmma, "type=i8", "igemm/wmma"},
    Probe{Path::intel_dpas, "type=f16", "igemm/dpas-64x64x32-w32x32-s2"},  // with twice the registers
    Probe{Path::intel_dpas, "type=bf16", "igemm/dpas"},
    Probe{Path::intel_dpas, "type=i8", "igemm/dpas"},
};

/// Each call needs all of the one before, in other tiles: y = sum, y += sum, y = sum - y, y = 2 * sum + y.
struct ChainedCall {
  std::string_view kernel;
  float alpha, beta;
};
constexpr std::array kChainedCalls = {
    ChainedCall{"chain/tile-64x32x32-share2", 1, 0}, ChainedCall{"chain/direct-32x4", 1, 1},
    ChainedCall{"chain/tile-32x64x32-split3", 1, -1}, ChainedCall{"chain/tile-32x32x64-share4", 2, 1}};

// So many that the program is the one for whole networks, which the driver may then have at hand.
constexpr size_t kChainedRounds = 3;

Subject chained_subject(Engine& engine, const Problem& problem) {
  std::vector<RecordedCall> calls;
  for (size_t index = 0; index < kChainedRounds * kChainedCalls.size(); ++index) {
    const auto& [kernel, alpha, beta] = kChainedCalls.at(index % kChainedCalls.size());
    calls.emplace_back(engine, calls.size(), Call{problem, {std::string(kernel)}, alpha, beta},
                       std::span<const clconv_tensor>());
  }
  return subject_of(Sequence(engine, std::move(calls)));
}

/// All that the probes touch, which a thread that is stuck in the driver keeps alive. Compiling and the reference come
/// first, so that a slow or busy host is not taken for a device that hangs. The device must answer before and after
/// compiling, so that an earlier fault is not laid at these kernels' door.
struct Laboratory {
  Laboratory(cl_device_id device, const ProbeSet& set)
      : engine({create_context(device).get(), device}, set.device, {.probes = {}}),
        testbed(engine.site().context, device),
        cases(set.cases),
        subjects(cases.size()) {
    TrialOptions options;
    options.data = Data::exact;
    for (const ProbeCase& one : cases) trials.emplace_back(testbed, one.problem, options);
    check_cl(clFinish(testbed.queue()), "clFinish");
    side_by_side(cases.size(), [&](size_t index) {
      const auto& [problem, kernel, recipe] = cases[index];
      try {
        subjects[index] =
            names_link(kernel) ? chained_subject(engine, problem) : subject_of(engine.try_kernel(problem, kernel));
      } catch (const Misfit&) {
        if (!set.may_rank_again) throw;
        subjects[index] = subject_of(engine.plan(problem));
      }
    });
    check_cl(clFinish(testbed.queue()), "clFinish");
  }

  std::string first_failure() {
    for (size_t index = 0; index < cases.size(); ++index) {
      try {
        const Verdict verdict = trials[index].verify(subjects[index]);
        if (!verdict.passed()) return concat(cases[index].kernel, " is wrong: ", verdict.failure);
      } catch (const Error& error) {
        if (error.status() != Status::device_error) throw;
        return concat(cases[index].kernel, " faulted the device: ", error.what());
      }
    }
    return "";
  }

  Engine engine;
  Testbed testbed;
  std::vector<ProbeCase> cases;
  std::vector<Subject> subjects;
  std::deque<Trial> trials;
};

/// A build log's first error, or else the message's first line.
std::string gist_of(std::string_view message) {
  const std::vector<std::string_view> lines = split(message, '\n');
  const auto error = std::find_if(lines.begin() + 1, lines.end(),
                                  [](std::string_view line) { return line.find("error") != std::string_view::npos; });
  return error == lines.end() ? std::string(lines.front()) : concat(lines.front(), ' ', *error);
}

}  // namespace

std::span<const Probe> standard_probes() { return kProbes; }

void ProbeSet::add(std::string_view words, std::string_view prefix, const std::set<Path>& paths) {
  const Problem problem = parse_problem(concat(kSharedWords, words));
  const Conv conv = lower(problem);
  if (names_link(prefix)) {
    for (const ChainedCall& call : kChainedCalls) ways_of(conv, device, std::string(call.kernel));  // refuses a misfit
    cases.push_back(
        {problem, std::string(prefix),
         chain::recipe_of(chain::kind_of(conv, device), {.buffers = chain::room_on(device).most_buffers}, device)});
    return;
  }
  Ranking ranking = rank_kernels(conv, device, {.forced = std::string(prefix)});
  for (const Choice& choice : ranking.choices) {
    std::optional<Recipe> recipe = recipe_for(conv, device, choice.kernel, ranking.refusals);
    if (!recipe || !std::includes(recipe->paths.begin(), recipe->paths.end(), paths.begin(), paths.end())) continue;
    cases.push_back({problem, choice.kernel, std::move(*recipe)});
    return;
  }
  fail(Status::unsupported, "no kernel of ", prefix, " uses it");
}

ProbeSet probe_set_for(Path path, const DeviceInfo& device, std::span<const Probe> probes, Type chained) {
  ProbeSet set{device};
  // The fallback must not be judged by a kernel that relies on something undocumented.
  const std::set takes_large_local = {Path::nvidia_large_local, Path::nvidia_wgmma, Path::nvidia_chain,
                                      Path::nvidia_subpixels,   Path::nvidia_amend, Path::nvidia_planes};
  if (!takes_large_local.contains(path)) {
    set.device.state(Path::nvidia_large_local).obstacle = "another path is on trial";
  }
  if (path != Path::nvidia_join) set.device.state(Path::nvidia_join).obstacle = "another path is on trial";
  for (const Probe& probe : probes) {
    if (probe.path != path) continue;
    if (names_link(probe.kernel) && chained == Type::f32) {  // whose tiles need more local memory than some cards have
      unless_refused([&] { set.add(concat(probe.words, " type=f32"), probe.kernel, {path}); });
      if (!set.cases.empty()) continue;
    }
    set.add(probe.words, probe.kernel, {path});
  }
  return set;
}

ProbeResult run_probes(cl_device_id device, const ProbeSet& set, std::chrono::milliseconds patience,
                       const std::function<std::string()>& objection) {
  try {
    const auto laboratory = std::make_shared<Laboratory>(device, set);
    if (std::string reason = objection ? objection() : ""; !reason.empty()) return {std::move(reason)};
    std::packaged_task<std::string()> check([laboratory] { return laboratory->first_failure(); });
    std::future<std::string> failure = check.get_future();
    std::thread checker(std::move(check));
    if (failure.wait_for(patience) == std::future_status::timeout) {
      checker.detach();
      return {concat("the device did not answer within ", patience.count(), " ms")};
    }
    checker.join();
    return {failure.get()};
  } catch (const Error& error) {
    return {gist_of(error.what()), error.status() == Status::build_failed};
  }
}

}  // namespace clconv::core
