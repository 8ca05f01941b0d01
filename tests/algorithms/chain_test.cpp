// Chains, on a card that has them or in emulation on a CPU.
#include <algorithm>

#include "algorithms/chain/link.hpp"
#include "api/flow.hpp"
#include "cli/network_trial.hpp"
#include "device/discovery.hpp"
#include "problem/problem_text.hpp"
#include "runtime/files.hpp"
#include "support/checks.hpp"
#include "support/random_problem.hpp"
#include "support/scratch_folder.hpp"

namespace clconv::app {
namespace {

bool can_chain() { return !test::on_gpu() || test::require_path("nvidia-chain"); }

/// One for all cases, since a CPU takes long to compile a chain.
struct Chaining : Rig {
  static const Chaining& get() {
    static const Chaining& shared = *new Chaining;  // never released, since the driver may be gone by then
    return shared;
  }

  explicit Chaining(const char* disabled = "") : chaining(context.get(), device, options(disabled)) {}

  static EngineOptions options(const char* disabled) {
    EngineOptions options = test::engine_options();
    options.disabled_paths = disabled;
    options.enabled_paths = "emulation";
    return options;
  }

  /// Up to `count`, from the fastest to the slowest; none if a chain cannot take the problem.
  std::vector<std::string> links(const core::Problem& problem, size_t count) const {
    core::DeviceInfo info = core::read_device(device);
    for (const PathInfo& path : chaining.paths()) {
      info.paths.at(std::ranges::find(core::kPathNames, path.name) - core::kPathNames.begin()).obstacle = path.reason;
    }
    std::vector<core::Candidate> all;
    core::unless_refused([&] { all = core::chain::candidates(core::lower(problem), info); });
    count = std::min(count, all.size());
    std::vector<std::string> ids(count);
    for (size_t index = 0; index < count; ++index) ids[index] = "chain/" + all[index * all.size() / count].config;
    return ids;
  }

  void check(const std::vector<cli::NetworkCall>& calls) const {
    core::Testbed testbed(context.get(), device);
    core::TrialOptions exact;
    exact.data = core::Data::exact;
    for (const core::TrialOptions& data : {exact, test::blended()}) {
      cli::NetworkTrial trial(chaining, testbed, calls, data);
      const std::vector<core::Verdict> verdicts = trial.verify();
      for (size_t call = 0; call < calls.size(); ++call) {
        CHECK_MESSAGE(verdicts[call].failure == "", "clconv check --network ", core::text_of(calls[call].problem),
                      " --kernel ", calls[call].options.kernel, " --enable emulation");
      }
      CHECK(trial.digests() == trial.digests());
      CHECK(trial.sequence().launches() < calls.size());
    }
  }

  void check_tilings(const std::vector<std::string>& layers, const std::string& words, size_t count) const {
    std::vector<cli::NetworkCall> calls;
    for (const std::string& layer : layers) {
      const core::Problem problem = core::parse_problem(core::concat(layer, ' ', words));
      const std::vector<std::string> ids = links(problem, count);
      CHECK_MESSAGE(!ids.empty(), layer);
      for (const std::string& id : ids) calls.push_back({problem, {id}});
    }
    check(calls);
  }

  Engine chaining;
};

std::vector<std::string> varied_layers() {
  return {"n=2 c=16 k=40 in=9x7 filter=3 pad=1 bias=1 act=relu",
          "c=3 k=5 in=11x10 filter=3 stride=2 pad=1 residual=post scales=1",
          "c=24 k=24 groups=24 in=9x9 filter=5 pad=2 bias=1 residual=pre act=silu",
          "c=6 k=12 groups=6 in=7x6 filter=3 stride=2 pad=1 pass=bwd-data",
          "c=32 k=16 groups=2 in=19 filter=3 dilation=2 pad=1 act=prelu constant_w=1",
          "c=8 k=8 in=5x4 filter=2 stride=3 transposed=1 bias=1",
          "c=8 k=6 in=2x3x2 filter=3 pad=1 upsample=2",
          "c=1048 k=20 in=1x2 filter=1",
          "n=3 c=8 k=12 in=6x5 filter=2 pad=1 pass=bwd-weights"};
}

}  // namespace

TEST_CASE("chains: the result is that of the calls in order") {
  if (can_chain()) check_flows(Chaining::get(), Chaining::get().chaining, "chain");
}

TEST_CASE("chains: runs may overlap") {
  if (can_chain()) check_overlapping_runs(Chaining::get(), Chaining::get().chaining, "chain");
}

TEST_CASE("chains: 10,000 runs give the same bits") {
  if (can_chain()) check_many_runs(Chaining::get(), Chaining::get().chaining, "chain");
}

TEST_CASE("chains: they are wrong without their wait") {
  if (!can_chain()) return;
  const Chaining& rig = Chaining::get();
  if (rig.chaining.info().compute_units < 2) return test::skip("one compute unit runs the tiles in order anyway");
  const Flow flow = network_flow();
  const std::vector<float> wanted = outcome_of(rig, rig.chaining, flow);
  const test::ScratchFolder folder;
  Arena arena(rig);
  const Recording recording = arena.record(rig.chaining, flow, "chain");
  const std::string dump = Sequence(recording).dump(folder.path());
  for (const core::FolderEntry& entry : core::list_folder(dump)) {
    if (!entry.name.ends_with(".cl")) continue;
    const std::string path = core::concat(dump, '/', entry.name), text = core::read_file(path).value_or("");
    core::write_file(path, core::replace_all(text, "(counters, piece->awaited_tiles,", "(counters, 0,"));
  }

  const Sequence hasty(recording, {folder.path()});
  const core::ClBuffer workspace = workspace_for(rig, hasty);
  bool is_noticed = false;
  for (int run = 0; run < 1000 && !is_noticed; ++run) {
    arena.reset();
    hasty.submit(rig.queue.get(), workspace.get());
    is_noticed = arena.read() != wanted;
  }
  CHECK(is_noticed);
}

TEST_CASE("chains: their tilings, in each layout and type" * test::slow()) {
  if (!can_chain()) return;
  std::vector<std::string> types = {"type=f32", "type=f16"};
  if (test::on_gpu()) types.insert(types.end(), {"type=bf16", "math=tf32", "type=f16 out_type=f32"});
  for (const std::string& type : types) {
    const size_t few = type == "type=f32" ? 8 : 3;  // an emulated matrix unit is slow
    for (const char* layout : {" layout=nhwc", " layout=nchw"}) {
      Chaining::get().check_tilings(varied_layers(), type + layout, test::on_gpu() ? 16 : few);
    }
  }
}

TEST_CASE("chains: on a card with neither tensor cores nor large local arrays" * test::slow()) {
  if (!test::require_path("nvidia-chain")) return;
  const Chaining older("nvidia-mma,nvidia-large-local");
  for (const char* words : {"type=f16 layout=nhwc", "type=f32"}) older.check_tilings(varied_layers(), words, 8);
}

TEST_CASE("chains: every activation, and a bias of the operands' type") {
  if (!can_chain()) return;
  std::vector<std::string> layers = {"bias=1 bias_type=f16"};
  for (const char* act : {"relu", "relu6", "leaky_relu act_param=0.25", "prelu", "gelu", "gelu_tanh", "silu", "sigmoid",
                          "tanh", "hardswish", "hardsigmoid", "mish", "softplus", "elu act_param=1.5",
                          "clip act_param=-0.5 act_param2=2", "clip act_param2=1"}) {
    layers.push_back(core::concat("bias=1 act=", act));
  }
  Chaining::get().check_tilings(layers, "c=8 k=8 in=5x5 filter=1 type=f16 layout=nhwc", 1);
}

TEST_CASE("chains: random problems") {
  if (!can_chain()) return;
  const auto first = static_cast<uint64_t>(test::setting("CLCONV_TEST_SEED", 0));
  std::vector<cli::NetworkCall> calls;
  for (uint64_t seed = first; std::ssize(calls) < test::setting("CLCONV_TEST_PROBLEMS", test::on_gpu() ? 400 : 80);
       ++seed) {
    core::Problem problem = seed % 2 == 0 ? test::random_problem(seed) : test::random_matrix_problem(seed);
    if (core::is_byte(problem.type)) continue;
    problem.type = test::on_gpu() && problem.type != core::Type::f32 ? core::Type::f16 : core::Type::f32;
    problem.out_type.reset();
    problem.bias_type = core::Type::f32;
    problem.math = core::Math::standard;
    problem.align = std::max<int64_t>(problem.align, 4);
    for (const std::string& id : Chaining::get().links(problem, 2)) calls.push_back({problem, {id}});
  }
  std::ranges::stable_sort(calls, {}, [](const cli::NetworkCall& call) { return call.problem.type; });
  Chaining::get().check(calls);
}

}  // namespace clconv::app
