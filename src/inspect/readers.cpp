#include "inspect/readers.hpp"

#include <algorithm>
#include <cctype>
#include <set>

#include "base/text.hpp"
#include "inspect/scan.hpp"

namespace clconv::inspect {
namespace {

using core::concat;

std::string without_lines(std::string_view text, std::string_view beginning) {
  std::string kept;
  for (const std::string_view line : core::split(text, '\n')) {
    if (!trimmed(line).empty() && !trimmed(line).starts_with(beginning)) kept.append(line) += '\n';
  }
  return kept;
}

/// MessagePack's form of a text of up to 255 bytes.
std::string packed(std::string_view text) {
  constexpr size_t kLongestShort = 31;
  if (text.size() <= kLongestShort) return concat(static_cast<char>(0xa0 + text.size()), text);
  return concat('\xd9', static_cast<char>(text.size()), text);
}

/// The value of the first such key in MessagePack, if it is a number of up to 32 bits.
std::optional<int64_t> packed_number(std::string_view map, std::string_view key) {
  constexpr unsigned char kLargestBare = 0x7f, kOneByte = 0xcc, kFourBytes = 0xce;
  const std::string_view value = after(map, packed(key));
  if (value.empty()) return std::nullopt;
  const auto tag = static_cast<unsigned char>(value[0]);
  if (tag <= kLargestBare) return tag;
  if (tag < kOneByte || tag > kFourBytes) return std::nullopt;
  int64_t number = 0;
  for (const char byte : value.substr(1, size_t{1} << (tag - kOneByte))) {
    number = number << 8 | static_cast<unsigned char>(byte);
  }
  return number;
}

/// Intel's compiler tells only how many a wave holds, so those that the code names are counted.
int64_t named_registers(std::string_view code) {
  std::set<int64_t> numbers;
  for (const std::string_view line : core::split(code, '\n')) {
    const std::string_view instruction = before(line, "//");
    for (size_t at = 1; at < instruction.size(); ++at) {
      if (instruction[at] != 'r' || std::isalpha(static_cast<unsigned char>(instruction[at - 1])) != 0) continue;
      if (const std::optional<int64_t> number = leading_number(instruction.substr(at + 1))) numbers.insert(*number);
    }
  }
  return std::ssize(numbers);
}

/// A register is a wave's, with 8 or 16 words. So is the scratch memory.
Report intel_report(std::string_view assembly, int64_t lanes, int64_t scratch_bytes, int64_t local_bytes) {
  const std::string_view platform = first_word(after(assembly, "//.platform "));
  const int64_t words = platform.starts_with("PVC") || platform.starts_with("XE2") ? 16 : 8;
  return {.registers = named_registers(assembly) * words / lanes,
          .reserved_registers = number_after(assembly, "numGRF=").value_or(128) * words / lanes,
          .private_bytes = scratch_bytes / lanes,
          .local_bytes = local_bytes,
          .wave_size = lanes,
          .machine_code = without_lines(assembly, "//.")};
}

}  // namespace

Reports read_amd_assembly(std::string_view assembly) {
  Reports reports;
  for (const std::string_view section : sections(assembly, ".amdhsa_kernel ")) {
    const std::string name(first_word(section));
    const std::string_view figures = before(after(section, "; Kernel info:"), "; Occupancy:");
    const std::optional<int64_t> with_accumulators = number_after(figures, "; TotalNumVgprs:");
    const std::string_view code = after(after(assembly, concat('\n', name, ':')), "\n");
    reports[name] = {.registers = with_accumulators ? with_accumulators : number_after(figures, "; NumVgprs:"),
                     .private_bytes = number_after(figures, "; ScratchSize:"),
                     .local_bytes = number_after(figures, "; LDSByteSize:"),
                     .wave_size = number_after(section, ".amdhsa_wavefront_size32") == 1 ? 32 : 64,
                     .machine_code = without_lines(before(code, "\t.section"), ";")};
  }
  return reports;
}

Report read_amd_binary(std::string_view binary, std::string_view kernel) {
  // A kernel's keys are in the order of the alphabet, so these two follow its symbol.
  const std::string_view map = after(binary, packed(".symbol") + packed(concat(kernel, ".kd")));
  return {.registers = packed_number(map, ".vgpr_count"), .wave_size = packed_number(map, ".wavefront_size")};
}

std::string_view intel_kernel_name(std::string_view assembly) { return first_word(after(assembly, "//.kernel ")); }

Report read_intel_patch_list(std::string_view assembly, std::string_view patch_list) {
  const auto figure = [&](std::string_view key) { return number_after(patch_list, key).value_or(0); };
  const int64_t lanes = figure("LargestCompiledSIMDSize");
  if (lanes <= 0) return {};
  // The list rounds scratch space up to a power of two, which would pass for a spill beside a private array.
  const std::optional<int64_t> arrays = number_after(assembly, "//.private memory size");
  const int64_t space = figure("PerThreadScratchSpace ");
  const int64_t used = arrays ? *arrays + number_after(assembly, "//.spill size").value_or(0) : space;
  const int64_t scratch_bytes = std::min(space, used) + lanes * figure("PerThreadPrivateMemorySize");
  return intel_report(assembly, lanes, scratch_bytes, figure("TotalInlineLocalMemorySize"));
}

Report read_intel_zeinfo(std::string_view assembly, std::string_view zeinfo) {
  const std::vector<std::string_view> kernels = sections(before(zeinfo, "kernels_misc_info:"), "\n  - name:");
  const auto kernel = std::ranges::find(kernels, intel_kernel_name(assembly), first_word);
  if (kernel == kernels.end()) return {};
  const auto figure = [&](std::string_view key) { return number_after(*kernel, key).value_or(0); };
  const int64_t lanes = figure("simd_size:");
  if (lanes <= 0) return {};
  return intel_report(assembly, lanes, figure("private_size:") + figure("spill_size:"), figure("slm_size:"));
}

Reports read_ptxas_log(std::string_view log) {
  Reports reports;
  for (const std::string_view section : sections(log, "Compiling entry function '")) {
    const std::string_view used = before(after(section, ": Used "), "\n");
    if (used.empty()) continue;
    reports[std::string(before(section, "'"))] = {.registers = leading_number(used),
                                                  .private_bytes = number_before(section, "bytes stack frame"),
                                                  .local_bytes = number_before(used, "bytes smem").value_or(0)};
  }
  return reports;
}

std::string_view ptx_product(std::string_view ptx) {
  const std::vector<std::string_view> lines = core::split(ptx, '\n');
  for (const std::string_view name : {"wgmma.mma_async.", "mma.sync.", "dp4a.", "fma."}) {
    for (const std::string_view line : lines) {
      const size_t at = before(line, "//").find(name);
      if (at != std::string_view::npos) return first_word(line.substr(at));
    }
  }
  return {};
}

std::string read_sass(std::string_view listing, std::string_view kernel) {
  return without_lines(before(after(listing, concat("\n.text.", kernel, ":\n")), "\n//---"), "//");
}

}  // namespace clconv::inspect
