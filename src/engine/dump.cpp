#include "engine/dump.hpp"

#include "base/error.hpp"
#include "problem/problem_text.hpp"
#include "runtime/files.hpp"

namespace clconv::core {
namespace {

constexpr std::string_view kManifest = "/manifest.txt";

/// The part of a subfolder's name that tells problems apart.
std::string mark_of(const Problem& problem) {
  return concat(name_of(problem.pass.value_or(Pass::fwd)), '-', digest_of(key_of(problem)));
}

std::string subfolder_for(const Problem& problem, const std::string& forced) {
  std::string name = concat(problem.name.empty() ? "conv" : file_name_for(problem.name), '-', mark_of(problem));
  return forced.empty() ? name : concat(name, '-', file_name_for(forced), '-', digest_of(forced).substr(8));
}

std::string stem_of(const Recipe& recipe, size_t program) {
  return concat(program, '-', file_name_for(recipe.programs[program].name));
}

/// Tells which program a file began as, however it has been edited.
std::string variant_of(const Program& program) {
  std::string text;
  for (const Define& define : program.defines) text += concat(define.name, ' ', define.value, '\n');
  for (const Fragment& fragment : program.fragments) text += concat(fragment.path, ' ', fragment.instance, '\n');
  return digest_of(text);
}

std::string describe(const Argument& argument) {
  if (const auto* buffer = std::get_if<BufferArgument>(&argument)) {
    return concat("buffer ", name_of(buffer->role), ' ', name_of(buffer->type),
                  buffer->role == Role::workspace ? concat(" at byte ", buffer->workspace_offset) : "");
  }
  if (const auto* blend = std::get_if<Blend>(&argument)) return *blend == Blend::alpha ? "float alpha" : "float beta";
  const auto* sizes = std::get_if<SizesArgument>(&argument);
  if (sizes == nullptr) return "buffer absent";
  std::string text = "sizes";
  for (size_t index = 0; index < sizes->names.size(); ++index) {
    text += concat(' ', sizes->names[index], '=', sizes->values.at(index));
  }
  return text;
}

std::string describe(const Gemm& gemm) {
  std::string text = concat("\nclblast sgemm m=", gemm.m, " n=", gemm.n, " k=", gemm.k, gemm.blends ? " blends" : "",
                            gemm.accumulates ? " accumulates\n" : "\n");
  for (const GemmMatrix& matrix : {gemm.a, gemm.b, gemm.c}) {
    text += concat("  matrix ", name_of(matrix.role), " at element ", matrix.offset, " pitch ", matrix.pitch,
                   matrix.row_major ? " row-major\n" : " column-major\n");
  }
  return text;
}

std::string manifest_of(const Plan& plan, const DeviceInfo& device) {
  const Recipe& recipe = plan.solution->recipe;
  std::string text = concat("problem ", text_of(plan.problem), "\nkernel ", plan.kernel(), "\ndevice ", device.name,
                            "\ndriver ", device.driver, "\nworkspace_bytes ", recipe.workspace_bytes, '\n');
  for (size_t index = 0; index < recipe.programs.size(); ++index) {
    const std::string file = stem_of(recipe, index) + ".cl";
    const Source& source = plan.solution->programs[index]->source;
    text += concat("\noptions ", file, ' ', source.options, '\n');
    text += concat("variant ", file, ' ', variant_of(recipe.programs[index]), '\n');
    if (source.retarget_to_sm90a) text += concat("retarget ", file, " sm_90a\n");
  }
  for (const Launch& launch : recipe.launches) {
    if (launch.gemm) {
      text += describe(*launch.gemm);
      continue;
    }
    text += concat("\nlaunch ", stem_of(recipe, launch.program), ".cl ", launch.kernel, " groups=", launch.groups,
                   " group_size=", launch.group_size, '\n');
    for (const Argument& argument : launch.arguments) text += concat("  ", describe(argument), '\n');
  }
  return text;
}

void write_program(const std::string& stem, const BuiltProgram& built, cl_device_id device) {
  write_file(stem + ".cl", built.source.text);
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

}  // namespace

std::string write_dump(const Plan& plan, const DeviceInfo& device, cl_device_id id, const std::string& folder) {
  if (folder.empty()) fail(Status::invalid_argument, "the dump folder's path is empty");
  std::string path = concat(folder, '/', subfolder_for(plan.problem, plan.options.kernel));
  const Solution& solution = *plan.solution;
  for (size_t index = 0; index < solution.programs.size(); ++index) {
    write_program(concat(path, '/', stem_of(solution.recipe, index)), *solution.programs[index], id);
  }
  write_file(concat(path, kManifest), manifest_of(plan, device));
  return path;
}

Dump::Dump(const Problem& problem, const PlanOptions& options) {
  const std::string& root = options.from_dump;
  if (!open(root) && !open(concat(root, '/', subfolder_for(problem, options.kernel)))) {
    // It may have been dumped under another name, or with another way to force its kernel.
    const std::string mark = mark_of(problem);
    std::vector<std::string> fitting;
    for (const FolderEntry& entry : list_folder(root)) {
      if (entry.name.find(mark) == std::string::npos || !open(concat(root, '/', entry.name))) continue;
      if (names_kernel(options.kernel, kernel())) fitting.push_back(folder_);
    }
    if (fitting.size() > 1) {
      fail(Status::invalid_argument, "several dumps fit the problem; name one of ", join(fitting, ", "));
    }
    if (fitting.empty() || !open(fitting.front())) {
      fail(Status::file_error, root, " holds no dump of \"", text_of(problem), "\": dump that problem there first");
    }
  }
  if (kernel().empty()) fail(Status::file_error, folder_, kManifest, " names no kernel: dump the problem again");
  if (!names_kernel(options.kernel, kernel())) {
    fail(Status::unsupported, folder_, " holds ", kernel(), ", which is not the forced kernel ", options.kernel);
  }
}

bool Dump::open(const std::string& folder) {
  const std::optional<std::string> manifest = read_file(concat(folder, kManifest));
  if (!manifest) return false;
  folder_ = folder;
  manifest_ = replace_all(*manifest, "\r", "");
  return true;
}

std::string Dump::value_of(const std::string& key) const {
  for (const std::string_view line : split(manifest_, '\n')) {
    if (line.starts_with(key + ' ')) return std::string(line.substr(key.size() + 1));
  }
  return "";
}

std::vector<Source> Dump::sources_for(const Recipe& recipe) const {
  std::vector<Source> sources;
  for (size_t index = 0; index < recipe.programs.size(); ++index) {
    const std::string file = stem_of(recipe, index) + ".cl";
    if (value_of("variant " + file) != variant_of(recipe.programs[index])) {
      fail(Status::invalid_argument, folder_, " was dumped for \"", value_of("problem"), "\" on ", value_of("device"),
           ", and this plan needs other programs: dump it first");
    }
    std::optional<std::string> text = read_file(concat(folder_, '/', file));
    if (!text || text->empty()) fail(Status::file_error, folder_, '/', file, " is missing or empty: dump it again");
    sources.push_back({std::move(*text), value_of("options " + file), recipe.programs[index].retarget_to_sm90a});
  }
  return sources;
}

}  // namespace clconv::core
