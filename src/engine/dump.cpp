#include "engine/dump.hpp"

#include <algorithm>
#include <array>
#include <random>
#include <utility>

#include "algorithms/common/workspace.hpp"
#include "base/error.hpp"
#include "device/targets.hpp"
#include "engine/dump_folder.hpp"
#include "engine/dump_names.hpp"
#include "engine/old_launches.hpp"
#include "engine/sealed_files.hpp"
#include "problem/problem_text.hpp"
#include "problem/words.hpp"
#include "recipe/parts.hpp"
#include "runtime/files.hpp"
#include "select/ranking.hpp"

namespace clconv::core {
namespace {

/// The text as the compiler gets it, so that an error names the file and its own line.
std::string with_own_lines(std::string_view text, std::string path) {
  std::ranges::replace(path, '\\', '/');
  std::ranges::replace_if(
      path, [](unsigned char letter) { return letter < ' ' || letter == '"' || letter == '?'; }, '_');
  std::vector<std::string_view> lines = split(without_bom(text), '\n');
  std::ranges::replace_if(lines, [](std::string_view line) { return line.starts_with("#line "); }, "");
  // No cache knows when an included file has changed, so such a text is never the same twice.
  const bool includes = std::ranges::any_of(lines, [](std::string_view line) { return line.starts_with("#include"); });
  return concat(includes ? concat("#line ", std::random_device()() / 4 + 1, '\n') : "", "#line 1 \"", path, "\"\n",
                join(lines, "\n"));
}

/// A manifest of version 1 lists no paths, but its sources name their parts in #line, and its kernel id the unit.
std::set<Path> paths_of_version_1(const std::string& id_and_source) {
  static constexpr auto kSigns = std::to_array<std::pair<std::string_view, Path>>({
      {"\"matrix/dot_nvidia.cl", Path::nvidia_ptx},
      {"\"common/atomic_add_nvidia.cl", Path::nvidia_ptx},
      {"\"matrix/nvidia_mma_ptx.cl", Path::nvidia_mma},
      {"\"grouped/warp_ptx.cl", Path::nvidia_mma},
      {"\"cp.async.wait_all", Path::nvidia_mma},
      {"\"hopper/", Path::nvidia_large_local},
      {"\"hopper/", Path::nvidia_wgmma},
      {"\"matrix/dot_amd", Path::amd_dot},
      {"igemm/mfma-", Path::amd_mfma},
      {"igemm/wmma-", Path::amd_wmma},
      {"igemm/dpas-", Path::intel_dpas},
      {"\"twins/", Path::emulation},
      {"\"grouped/warp_emulated.cl", Path::emulation},
  });
  std::set<Path> paths;
  for (const auto& [sign, path] : kSigns) {
    if (id_and_source.find(sign) != std::string::npos) paths.insert(path);
  }
  return paths;
}

/// These differ from chip to chip, and one that the chip lacks can end the process inside the compiler.
bool uses_builtins(Path path) {
  return path == Path::amd_dot || path == Path::amd_mfma || path == Path::amd_wmma || path == Path::intel_dpas;
}

}  // namespace

DumpedChain read_dumped_chain(const Program& program, const std::string& folder) {
  const std::string path = concat(folder, '/', stem_of_chain(program), ".cl");
  const std::string text = read_file(path).value_or("");
  if (text.empty()) {
    fail(Status::file_error, path,
         " is missing or empty: dump this sequence there, for this device and with this version");
  }
  DumpedChain chain{assemble(program), !is_sealed(text)};
  chain.source.text = with_own_lines(text, path);
  return chain;
}

Dump::Dump(const Problem& problem, const PlanOptions& options, const DeviceInfo& device) {
  DumpedPlan entry = find_plan(options.from_dump, problem, options.kernel, device);
  folder_ = std::move(entry.folder);
  manifest_ = std::move(entry.manifest);
  is_edited_ = has_edits(folder_);
  if (!names_kernel(options.kernel, manifest_.kernel)) {
    fail(Status::unsupported, folder_, " holds ", manifest_.kernel, ", which is not the forced kernel ",
         options.kernel);
  }
  for (const ProgramFile& program : manifest_.programs) read_source(program);
}

void Dump::read_source(const ProgramFile& program) {
  const std::string path = concat(folder_, '/', program.name);
  const std::string text = read_file(path).value_or("");
  if (text.empty()) fail(Status::file_error, path, " is missing or empty: dump it again");
  if (manifest_.version == 1) manifest_.paths.merge(paths_of_version_1(manifest_.kernel + text));
  sources_.push_back({with_own_lines(text, path), program.options, program.retarget_to_sm90a});
}

bool Dump::is_for(const Problem& problem, const DeviceInfo& device) const {
  const bool other_chip = !manifest_.architecture.empty() && manifest_.architecture != device.architecture;
  return key_of(problem) == key_of(manifest_.problem) &&
         !(other_chip && std::ranges::any_of(manifest_.paths, uses_builtins));
}

Recipe Dump::recipe_on(const DeviceInfo& device) const {
  Recipe recipe{named_programs(), manifest_.launches, manifest_.workspace_bytes, manifest_.paths,
                manifest_.prepared_bytes};
  require_runnable(recipe, manifest_.problem, device);
  return recipe;
}

void Dump::require_runnable(const Recipe& recipe, const Problem& problem, const DeviceInfo& device) const {
  const auto refuse = [&](const auto&... reason) { fail(Status::unsupported, folder_, " needs ", reason...); };
  for (const Path path : recipe.paths) {
    if (!device.can_use(path)) refuse(name_of(path), ", but ", device.state(path).obstacle);
  }
  const int64_t bytes = recipe.workspace_bytes;
  if (const int64_t limit = problem.workspace_limit.value_or(bytes); bytes > limit) {
    refuse(bytes, " bytes of workspace, more than workspace_limit=", limit);
  }
  if (bytes > device.max_buffer_bytes) refuse(bytes, " bytes of workspace, more than the device's largest buffer");
  for (const Launch& launch : recipe.launches) {
    if (const int64_t most = most_groups(launch.group_size, device); groups_at_once(launch) > most) {
      refuse(groups_at_once(launch), " groups of ", launch.kernel, " at once, but the device takes ", most);
    }
    if (launch.group_size <= device.max_group_size) continue;
    refuse("group_size=", launch.group_size, " for ", launch.kernel, ", but the device allows ", device.max_group_size);
  }
}

Recipe Dump::recipe_like(Recipe wanted) const {
  const std::vector<ProgramFile>& files = manifest_.programs;
  std::vector<size_t> places;
  for (const Program& program : wanted.programs) {
    const auto file = std::ranges::find(files, variant_of(program), &ProgramFile::variant);
    if (file == files.end()) {
      refuse_argument(description(),
                      ", and this plan needs other programs, or another version of clconv wrote them: "
                      "dump it first");
    }
    places.push_back(static_cast<size_t>(file - files.begin()));
  }
  if (manifest_.launches_edited && !places.empty()) {
    refuse_argument(description(), ", and its edited launches serve nothing else: dump this problem first");
  }
  for (Launch& launch : wanted.launches) {
    if (!launch.gemm) launch.program = places.at(launch.program);
  }
  wanted.programs = named_programs();
  wanted.copies.clear();  // as in a manifest, since an edited kernel may copy in its own way
  return wanted;
}

Recipe Dump::old_recipe_for(const Problem& problem, const DeviceInfo& device) const {
  // Only the device that it was dumped for tells which programs it has.
  const std::optional<std::string_view> target = target_called(manifest_.device);
  const DeviceInfo original = target && device.name != manifest_.device ? named_target(*target) : device;
  if (original.name != manifest_.device) {
    refuse_argument(description(), " by clconv 0.1.0, and serves other problems only there: dump this one first");
  }
  std::vector<std::string> refusals;
  // Winograd must get the chunks that it had then.
  const auto old_recipe = [&](const Problem& one, int64_t chunk_bytes) {
    Conv conv = lower(one).with_long_sums().without_default_workspace();
    conv.has_default_workspace = false;
    if (manifest_.kernel.starts_with("winograd/")) conv.workspace_limit = std::min(workspace_budget(conv), chunk_bytes);
    return recipe_for(conv, original, manifest_.kernel, refusals);
  };
  const std::optional<Recipe> dumped =
      old_recipe(manifest_.problem, manifest_.workspace_bytes + 4 * kWorkspaceAlignment);
  const std::optional<Recipe> wanted = old_recipe(problem, original.max_buffer_bytes);
  if (!dumped || !wanted) refuse_kernel(refusals);
  std::optional<std::vector<Launch>> launches = old_launches(manifest_, *dumped, *wanted);
  if (!launches || wanted->prepared_bytes > 0 || !std::ranges::includes(wanted->paths, manifest_.paths)) {
    refuse_argument(description(), ", and this plan needs other programs or launches: dump it first");
  }
  Recipe recipe{named_programs(), std::move(*launches), wanted->workspace_bytes, manifest_.paths};
  require_runnable(recipe, problem, device);
  return recipe;
}

void Dump::refuse_kernel(const std::vector<std::string>& refusals) const {
  fail(Status::unsupported, description(), ", and its kernel does not apply here (", join(refusals, "; "), ")");
}

std::string Dump::description() const {
  return concat(folder_, " was dumped for \"", text_of(manifest_.problem), "\" on ", manifest_.device);
}

std::vector<Program> Dump::named_programs() const {
  std::vector<Program> programs;
  for (const ProgramFile& file : manifest_.programs) programs.emplace_back().name = file.name;
  return programs;
}

}  // namespace clconv::core
