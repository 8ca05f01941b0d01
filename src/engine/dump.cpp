#include "engine/dump.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.hpp"
#include "device/targets.hpp"
#include "engine/old_launches.hpp"
#include "problem/problem_text.hpp"
#include "problem/words.hpp"
#include "runtime/files.hpp"
#include "select/ranking.hpp"

namespace clconv::core {
namespace {

constexpr std::string_view kManifest = "/manifest.txt";
constexpr std::string_view kProblemTitle = "// Problem:   ", kKernelTitle = "// Kernel id: ",
                           kLineTitle = "// Kernel at: ";

/// The part of a subfolder's name that tells problems apart.
std::string mark_of(const Problem& problem) {
  return concat(name_of(problem.pass.value_or(Pass::fwd)), '-', digest_of(key_of(problem)));
}

std::string subfolder_for(const Problem& problem, const std::string& forced) {
  std::string name = concat(problem.name.empty() ? "conv" : file_name_for(problem.name), '-', mark_of(problem));
  return forced.empty() ? name : concat(name, '-', file_name_for(forced), '-', digest_of(forced).substr(8));
}

/// Of the code alone, so that a new comment locks no dump out.
std::string variant_of(const Program& program) {
  std::string code;
  for (std::string_view line : split(program.text, '\n')) {
    line = line.substr(0, line.find("  //"));
    line = line.substr(0, line.find_last_not_of(' ') + 1);
    if (!line.empty() && !line.starts_with("//") && !line.starts_with("#line ")) code.append(line) += '\n';
  }
  return digest_of(code);
}

Manifest manifest_of(const Plan& plan, const Solution& solution, const DeviceInfo& device) {
  const Recipe& recipe = solution.recipe;
  Manifest manifest;
  if (solution.dump) {
    manifest = solution.dump->manifest();
  } else {
    for (size_t index = 0; index < recipe.programs.size(); ++index) {
      const Source& source = solution.programs[index]->source;
      manifest.programs.push_back({concat(index, '-', file_name_for(recipe.programs[index].name), ".cl"),
                                   source.options, variant_of(recipe.programs[index]), source.retarget_to_sm90a});
    }
  }
  manifest.problem = plan.problem;
  manifest.kernel = solution.choice.kernel;
  manifest.device = device.name;
  manifest.driver = device.driver;
  manifest.architecture = device.architecture;
  manifest.paths = recipe.paths;
  manifest.workspace_bytes = recipe.workspace_bytes;
  manifest.prepared_bytes = recipe.prepared_bytes;
  manifest.launches = recipe.launches;
  return manifest;
}

/// With a title in place of any earlier one, and without #line, so that errors give the file's own lines.
std::string text_for_file(const std::string& problem, std::string_view kernel_id, std::string_view source) {
  std::vector<std::string_view> lines = split(source, '\n');
  std::erase_if(lines, [](std::string_view line) {
    return line.starts_with("#line ") || line.starts_with(kProblemTitle) || line.starts_with(kKernelTitle) ||
           line.starts_with(kLineTitle);
  });
  constexpr int kFirstLine = 4;  // after the title
  const auto kernel = std::ranges::find_if(lines, [](std::string_view line) { return line.starts_with("KERNEL "); });
  const std::string place =
      kernel == lines.end() ? "" : concat(kLineTitle, "line ", kFirstLine + (kernel - lines.begin()), '\n');
  return concat(kProblemTitle, problem, '\n', kKernelTitle, percent_encoded(kernel_id, "_./+-"), '\n', place,
                join(lines, "\n"));
}

void write_driver_output(const std::string& stem, const BuiltProgram& built, cl_device_id device) {
  for (const char* stale : {".log", ".ptx", ".bin"}) remove_file(stem + stale);
  if (!built.program) return;
  write_file(stem + ".log", built.log.empty() ? "" : built.log + '\n');
  const std::string binary = binary_of(built, device);
  if (binary.starts_with("//")) {
    write_file(stem + ".ptx", binary.substr(0, binary.find('\0')));
  } else if (!binary.empty()) {
    write_file(stem + ".bin", binary);
  }
}

/// A chain's table fits only the program that it was made for, so the name tells which that is.
std::string stem_of_chain(const Program& program) { return concat(program.name, '-', variant_of(program)); }

/// A manifest of version 1 lists no paths, but its sources name their parts in #line, and its kernel id the unit.
std::set<Path> paths_of_version_1(const std::string& kernel, const std::vector<Source>& sources) {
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
  std::string text = kernel;
  for (const Source& source : sources) text += source.text;
  std::set<Path> paths;
  for (const auto& [sign, path] : kSigns) {
    if (text.find(sign) != std::string::npos) paths.insert(path);
  }
  return paths;
}

/// These differ from chip to chip, and one that the chip lacks can end the process inside the compiler.
bool uses_builtins(Path path) {
  return path == Path::amd_dot || path == Path::amd_mfma || path == Path::amd_wmma || path == Path::intel_dpas;
}

}  // namespace

std::string write_dump(const Plan& plan, const DeviceInfo& device, cl_device_id id, const std::string& folder) {
  if (folder.empty()) fail(Status::invalid_argument, "the dump folder's path is empty");
  std::string path = concat(folder, '/', subfolder_for(plan.problem, plan.options.kernel));
  const Solution& solution = plan.active();
  const Manifest manifest = manifest_of(plan, solution, device);
  for (size_t index = 0; index < manifest.programs.size(); ++index) {
    const BuiltProgram& built = *solution.programs[index];
    const std::string file = concat(path, '/', manifest.programs[index].name);
    write_file(file, text_for_file(text_of(plan.problem), manifest.kernel, built.source.text));
    write_driver_output(file.substr(0, file.rfind('.')), built, id);
  }
  write_file(concat(path, kManifest), text_of(manifest));
  return path;
}

void write_dump(const Chain& chain, cl_device_id id, const std::string& folder) {
  const std::string stem = concat(folder, '/', stem_of_chain(chain.recipe.programs.front()));
  write_file(stem + ".cl", text_for_file("those of a chain's calls", chain::kName, chain.program->source.text));
  write_driver_output(stem, *chain.program, id);
}

void write_dump(const Sequence& sequence, const DeviceInfo& device, cl_device_id id, const std::string& folder) {
  if (folder.empty()) fail(Status::invalid_argument, "the dump folder's path is empty");
  std::string text = concat("# The launches of a sequence on ", device.name, ", for reading only\nworkspace_bytes ",
                            sequence.workspace_bytes(), '\n');
  const auto add_call = [&](size_t index, const std::string& kernel) {
    text += concat("  call ", index, ' ', kernel, ' ', text_of(sequence.calls()[index].call().problem), '\n');
  };
  std::set<std::string> written;
  for (size_t index = 0; index < sequence.timetable().steps.size(); ++index) {
    const Timetable::Step& step = sequence.timetable().steps[index];
    if (const auto* plan = std::get_if<Plan>(&step.work)) {
      const std::string subfolder = subfolder_for(plan->problem, plan->options.kernel);
      if (written.insert(subfolder).second) write_dump(*plan, device, id, folder);
      const size_t reused = sequence.reused_copies(index);
      text += concat("\nplan ", subfolder, " launches=", sequence.launches(index),
                     reused > 0 ? concat(" reused_copies=", reused) : "", '\n');
      add_call(step.first_call, plan->kernel());
      continue;
    }
    const Chain& chain = std::get<Chain>(step.work);
    const std::string stem = stem_of_chain(chain.recipe.programs.front());
    if (written.insert(stem).second) write_dump(chain, id, folder);
    const Launch& launch = chain.recipe.launches.front();
    text += concat("\nchain ", stem, ".cl groups=", launch.groups, " group_size=", launch.group_size, '\n');
    for (size_t link = 0; link < chain.links.size(); ++link) add_call(step.first_call + link, chain.links[link].kernel);
  }
  write_file(folder + "/sequence.txt", text);
}

Source dumped_source(const Program& program, const std::string& folder) {
  const std::string path = concat(folder, '/', stem_of_chain(program), ".cl");
  Source source = assemble(program);
  source.text = without_bom(read_file(path).value_or(""));
  if (source.text.empty()) {
    fail(Status::file_error, path,
         " is missing or empty: dump this sequence there, for this device and with this version");
  }
  return source;
}

Dump::Dump(const Problem& problem, const PlanOptions& options) {
  if (!open(options.from_dump)) open_subfolder(problem, options);
  if (!names_kernel(options.kernel, manifest_.kernel)) {
    fail(Status::unsupported, folder_, " holds ", manifest_.kernel, ", which is not the forced kernel ",
         options.kernel);
  }
  read_sources();
  if (manifest_.version == 1) manifest_.paths.merge(paths_of_version_1(manifest_.kernel, sources_));
}

bool Dump::open(const std::string& folder) {
  const std::string path = concat(folder, kManifest);
  const std::optional<std::string> text = read_file(path);
  if (!text) return false;
  folder_ = folder;
  manifest_ = parse_manifest(*text, path);
  return true;
}

void Dump::open_subfolder(const Problem& problem, const PlanOptions& options) {
  const std::string& root = options.from_dump;
  if (open(concat(root, '/', subfolder_for(problem, options.kernel)))) return;

  // It may have been dumped under another name, or with another way to force its kernel.
  const std::string mark = mark_of(problem);
  std::vector<std::string> fitting;
  for (const FolderEntry& entry : list_folder(root)) {
    if (entry.name.find(mark) == std::string::npos || !open(concat(root, '/', entry.name))) continue;
    if (names_kernel(options.kernel, manifest_.kernel)) fitting.push_back(folder_);
  }
  if (fitting.size() > 1) {
    fail(Status::invalid_argument, "several dumps fit the problem; name one of ", join(fitting, ", "));
  }
  if (fitting.empty() || !open(fitting.front())) {
    fail(Status::file_error, root, " holds no dump of \"", text_of(problem), "\": dump that problem there first");
  }
}

void Dump::read_sources() {
  for (const ProgramFile& program : manifest_.programs) {
    const std::string path = concat(folder_, '/', program.name);
    const std::string text = read_file(path).value_or("");
    if (text.empty()) fail(Status::file_error, path, " is missing or empty: dump it again");
    sources_.push_back({std::string(without_bom(text)), program.options, program.retarget_to_sm90a});
  }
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
  DeviceInfo original = device;
  for (const std::string_view name : target_names()) {
    if (original.name != manifest_.device) original = named_target(name);
  }
  if (original.name != manifest_.device) {
    refuse_argument(description(), " by clconv 0.1.0, and serves other problems only there: dump this one first");
  }
  std::vector<std::string> refusals;
  const std::optional<Recipe> dumped = recipe_for(lower(manifest_.problem), original, manifest_.kernel, refusals);
  const std::optional<Recipe> wanted = recipe_for(lower(problem), original, manifest_.kernel, refusals);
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
