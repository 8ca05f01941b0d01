// Prints all that the library would choose, for many problems on every named target. A change that should move no
// choice leaves the output as it was.
//
// usage: clconv_snapshot [LIST OF PROBLEMS ...]
// Each list is taken in f32 and in f16, so its lines must suit both.
#include <array>
#include <cstdio>
#include <exception>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "device/architectures.hpp"
#include "device/targets.hpp"
#include "formats/problem_list.hpp"
#include "problem/problem_text.hpp"
#include "select/ranking.hpp"
#include "support/random_problem.hpp"

namespace clconv::core {
namespace {

constexpr uint64_t kRandomProblems = 400;

DeviceInfo with_opt_in_paths(DeviceInfo device) {
  device.state(Path::emulation).obstacle.clear();
  device.state(Path::clblast).obstacle.clear();
  return device;
}

/// No named target is a CPU, or emulates.
std::vector<DeviceInfo> devices() {
  std::vector<DeviceInfo> all;
  for (const std::string_view name : target_names()) all.push_back(named_target(name));
  DeviceInfo cpu = portable_device();
  cpu.name = "A CPU with AVX-512";
  cpu.is_cpu = true;
  cpu.max_group_size = 4096;
  cpu.local_bytes = cpu.unit_local_bytes = 1 << 20;
  cpu.compute_units = 16;
  cpu.wave_size = 1;
  cpu.vector_floats = 16;
  cpu.unit_fmas = 32;
  all.push_back(with_opt_in_paths(cpu));
  all.push_back(with_opt_in_paths(named_target("sm_75")));
  all.back().name += ", emulating";
  return all;
}

std::vector<Problem> problems(std::span<char*> lists) {
  std::vector<Problem> all;
  for (const char* list : lists) {
    for (const char* words : {"type=f32", "type=f16 layout=nhwc"}) {
      const std::vector<Problem> passes = expand_passes(read_problems(std::array{concat('@', list), concat(words)}));
      all.insert(all.end(), passes.begin(), passes.end());
    }
  }
  for (uint64_t seed = 0; seed < kRandomProblems; ++seed) {
    all.push_back(seed % 2 == 0 ? test::random_problem(seed) : test::random_matrix_problem(seed));
  }
  return all;
}

std::string text_of(const Launch& launch, const Recipe& recipe) {
  if (launch.gemm) return concat("sgemm ", launch.gemm->m, 'x', launch.gemm->n, 'x', launch.gemm->k);
  std::string text = concat(launch.kernel, ' ', launch.groups, 'x', launch.group_size);
  for (const Argument& argument : launch.arguments) {
    const auto* buffer = std::get_if<BufferArgument>(&argument);
    if (buffer == nullptr) continue;
    text += concat(' ', name_of(buffer->role), ':', name_of(buffer->type), '+', buffer->byte_offset);
  }
  const Program& program = recipe.programs[launch.program];
  return concat(text, ' ', program.options, program.retarget_to_sm90a ? " sm_90a" : "");
}

void print_choices(const Problem& problem, const DeviceInfo& device) {
  const Conv conv = lower(problem);
  Ranking ranking = rank_kernels(conv, device);
  std::printf("%s: %s\n", device.name.c_str(), text_of(problem).c_str());
  for (const Choice& choice : ranking.choices) {
    const std::optional<Recipe> recipe = recipe_for(conv, device, choice, ranking.refusals);
    if (!recipe) continue;
    std::string text = concat("workspace ", recipe->workspace_bytes);
    for (const Path path : recipe->paths) text += concat(' ', name_of(path));
    for (const Launch& launch : recipe->launches) text += "; " + text_of(launch, *recipe);
    std::printf("  %s %.8e s, %s\n", choice.kernel.c_str(), choice.seconds, text.c_str());
  }
  std::vector<std::string> refusers;
  refusers.reserve(ranking.refusals.size());
  for (const std::string& refusal : ranking.refusals) refusers.push_back(refusal.substr(0, refusal.find(':')));
  std::printf("  refused by %s\n", join(refusers, " ").c_str());
}

}  // namespace
}  // namespace clconv::core

int main(int argc, char** argv) {
  using namespace clconv::core;
  try {
    const std::vector<Problem> all = problems(std::span(argv, argc).subspan(1));
    for (const DeviceInfo& device : devices()) {
      for (const Problem& problem : all) print_choices(problem, device);
    }
  } catch (const std::exception& error) {
    std::fprintf(stderr, "clconv_snapshot: %s\n", error.what());
    return 1;
  }
}
