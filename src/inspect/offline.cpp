#include "inspect/offline.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "device/architectures.hpp"
#include "inspect/readers.hpp"
#include "inspect/scan.hpp"
#include "inspect/toolchain.hpp"
#include "runtime/files.hpp"

namespace clconv::inspect {
namespace {

using core::concat;
using core::Status;

constexpr int kNewestForClang = 90;          // of NVIDIA's; ptxas takes that PTX to later chips
constexpr int kLargestUnlimitedGroup = 256;  // of NVIDIA's, whose work-items may each have all their registers

/// OpenCL's own alone, since a dump's manifest must not make a compiler load or write files. A vendor's begin -cl-.
std::vector<std::string> checked_options(std::string_view text) {
  std::vector<std::string> options;
  for (const std::string_view word : core::split(text, ' ')) {
    if (!options.empty() && options.back() == "-D") {
      options.back() += word;
    } else if (word.starts_with("-cl-") || word.starts_with("-D") || word == "-w" || word == "-Werror") {
      options.emplace_back(word);
    } else if (!word.empty()) {
      core::fail(Status::build_failed, "an offline compiler is given only -cl-..., -D, -w and -Werror, not ", word);
    }
  }
  return options;
}

/// ptxas holds static arrays to CUDA's 48 KiB, which OpenCL's driver does not. It reports all the same.
bool has_only_large_arrays(std::string_view log) {
  const std::vector<std::string_view> errors = sections(log, "error");
  const auto is_large_array = [](std::string_view error) {
    return contains(before(error, "\n"), "too much shared data");
  };
  return !errors.empty() && std::ranges::all_of(errors, is_large_array);
}

std::string with_small_local_arrays(std::string_view ptx) {
  std::string text;
  for (const std::string_view line : core::split(ptx, '\n')) {
    const bool is_large = trimmed(line).starts_with(".shared") && number_after(line, "[") > 1024;
    text += is_large ? concat(before(line, "["), "[1024];\n") : concat(line, '\n');
  }
  return text;
}

class Compilation {
 public:
  Compilation(const core::Source& source, const core::DeviceInfo& device, Reports& reports)
      : source_(source), chip_(device.architecture), options_(checked_options(source.options)), reports_(reports) {
    workshop_.write(kSourceFile, source.text);
  }

  void for_amd() {
    const std::string libraries = find_rocm_libraries();
    reports_ = read_amd_assembly(
        clang({"--target=amdgcn-amd-amdhsa", "-mcpu=" + chip_, "--rocm-device-lib-path=" + libraries}));
    sign("clang-19");
  }

  void for_intel() {
    Command ocloc = find_ocloc(chip_);
    ocloc.environment.insert(ocloc.environment.end(), {"IGC_ShaderDumpEnable=1", "IGC_DumpToCustomDir=dump"});
    // The driver defines these macros on a card with matrix units, but the older ocloc does not.
    const std::string options = core::join(options_, " ") +
                                " -Dcl_intel_subgroup_matrix_multiply_accumulate -Dcl_intel_subgroup_local_block_io";
    run(ocloc.add({"compile", "-file", kSourceFile, "-device", chip_, "-options", options}));
    read_intel_dump();
    sign("ocloc");
  }

  void for_nvidia(NvidiaCode code, std::string_view driver_ptx) {
    Command ptxas = find_ptxas();
    ptxas.add({"-v", concat("-arch=", chip_, chip_ == "sm_90" ? "a" : ""), "kernel.ptx", "-o", "kernel.cubin"});
    if (const std::optional<int64_t> most = number_after(source_.options, "-cl-nv-maxrregcount")) {
      ptxas.add({concat("-maxrregcount=", *most)});
    } else if (const auto items = number_after(source_.text, "#define GROUP_SIZE"); items > kLargestUnlimitedGroup) {
      ptxas.add({concat("-maxntid=", *items)});  // which Clang's PTX does not tell
    }
    const std::string ptx = driver_ptx.empty() ? clangs_ptx() : std::string(driver_ptx);
    workshop_.write("kernel.ptx", ptx);
    const Outcome assembled = workshop_.run(ptxas);
    if (contains(assembled.output, "option 'gpu-name'")) throw NotInstalled("a ptxas that knows " + chip_);
    if (!has_only_large_arrays(assembled.output)) require_success(assembled);
    reports_ = read_ptxas_log(assembled.output);
    sign(driver_ptx.empty() ? "ptxas on clang-19's PTX" : "ptxas on the driver's PTX");
    if (code == NvidiaCode::ptx) {
      for (auto& [name, report] : reports_) report.ptx = ptx;
      return;
    }

    Command nvdisasm = find_nvdisasm();
    if (!assembled.succeeded) {
      workshop_.write("kernel.ptx", with_small_local_arrays(ptx));
      run(ptxas);
    }
    const std::string listing = run(nvdisasm.add({"--print-code", "--no-dataflow", "kernel.cubin"}));
    for (auto& [name, report] : reports_) {
      report.machine_code = read_sass(listing, name);
      if (!assembled.succeeded) report.code_origin += ", with local arrays cut to the size that it allows";
    }
  }

 private:
  static void require_success(const Outcome& outcome) {
    if (outcome.succeeded) return;
    core::fail(Status::build_failed,
               outcome.output.empty() ? "the compiler failed in silence" : trimmed(outcome.output));
  }

  std::string run(const Command& command) const {
    Outcome outcome = workshop_.run(command);
    require_success(outcome);
    return std::move(outcome.output);
  }

  std::string clang(const std::vector<std::string>& flags) const {
    std::vector<std::string> options = options_;
    std::erase_if(options,
                  [](std::string_view word) { return word.starts_with("-cl-nv-") || word.starts_with("-cl-intel-"); });
    run(find_clang().add({"-x", "cl", "-O3", "-S", kSourceFile, "-o", "kernel.s"}).add(options).add(flags));
    return workshop_.read("kernel.s");
  }

  std::string clangs_ptx() const {
    const int capability = std::min(core::compute_capability(chip_), kNewestForClang);
    const std::string ptx =
        clang({"-Dasm=__asm__", "--target=nvptx64--nvidiacl", concat("-march=sm_", capability), "-Xclang",
               "-target-feature", "-Xclang", "+ptx85", "-Xclang", "-mlink-builtin-bitcode", "-Xclang", find_libclc()});
    return source_.retarget_to_sm90a ? core::retarget_to_sm90a(ptx) : ptx;
  }

  /// The compiler tries again after a spill, and dumps each attempt. The one that it keeps has the width of wave that
  /// the .zeinfo gives, or from the older compiler a patch list, and comes last by name.
  void read_intel_dump() {
    std::vector<std::string> stems;
    std::string zeinfo;
    for (const core::FolderEntry& entry : core::list_folder(workshop_.path("dump"))) {
      const std::string file = "dump/" + entry.name;
      if (file.ends_with(".zeinfo")) zeinfo = workshop_.read(file);
      if (file.ends_with(".asm") && contains(file, "_entry_")) stems.push_back(file.substr(0, file.rfind('.')));
    }
    for (const std::string& stem : stems) {
      const std::string assembly = workshop_.read(stem + ".asm"), patch_list = workshop_.read(stem + ".cos");
      Report report =
          zeinfo.empty() ? read_intel_patch_list(assembly, patch_list) : read_intel_zeinfo(assembly, zeinfo);
      if (report.wave_size == number_after(stem, "_simd"))
        reports_[std::string(intel_kernel_name(assembly))] = std::move(report);
    }
  }

  void sign(std::string_view origin) {
    for (auto& [name, report] : reports_) report.origin = report.code_origin = origin;
  }

  const core::Source& source_;
  std::string chip_;
  std::vector<std::string> options_;
  Reports& reports_;
  Workshop workshop_;
};

}  // namespace

Compiled compile_offline(const core::Source& source, const core::DeviceInfo& device, NvidiaCode code,
                         std::string_view driver_ptx) {
  Compiled compiled;
  try {
    Compilation compilation(source, device, compiled.reports);
    if (device.vendor == core::Vendor::amd) compilation.for_amd();
    if (device.vendor == core::Vendor::intel) compilation.for_intel();
    if (device.vendor == core::Vendor::nvidia) compilation.for_nvidia(code, driver_ptx);
  } catch (const NotInstalled& first) {
    const std::vector<std::string> all = missing_tools(device, !driver_ptx.empty());
    compiled.missing = all.empty() ? first.what() : core::join(all, ", ");
  } catch (const core::Error& error) {
    compiled.error = error.what();
  }
  return compiled;
}

}  // namespace clconv::inspect
