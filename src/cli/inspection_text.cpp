#include "base/arithmetic.hpp"
#include "base/text.hpp"
#include "cli/inspection.hpp"
#include "cli/table.hpp"
#include "engine/dump.hpp"
#include "recipe/parts.hpp"

namespace clconv::cli {
namespace {

using core::concat;
using inspect::Kind;
using inspect::LaunchFindings;

bool has_vendor(const Inspection& inspection) { return inspection.device.real().vendor != core::Vendor::unknown; }

std::string groups_text(const Inspection& inspection) {
  const core::Launch& launch = inspection.launch();
  std::string text = concat(launch.groups, " of ", counted(launch.group_size, "work-item"));
  if (inspection.findings && has_vendor(inspection)) {
    const int64_t lanes = inspection.findings->wave_size;
    text += concat(", each in ", counted(core::ceil_div(launch.group_size, lanes), "wave"), " of ", lanes);
  }
  if (launch.part_groups > 0) text += concat(", in ", counted(core::parts_of(launch), "part"));
  return concat(text, ", on ", counted(inspection.device.real().compute_units, "compute unit"));
}

std::string unknown_text(const LaunchFindings& found) {
  return found.missing.empty() ? "unknown" : "unknown without " + found.missing;
}

std::string figure_text(const inspect::Figure& figure, std::string_view unit, const LaunchFindings& found) {
  return figure.value ? concat(*figure.value, unit, " (", figure.origin, ')') : unknown_text(found);
}

std::string spills_text(const LaunchFindings& found) {
  if (!found.spill_bytes) return unknown_text(found);
  const std::string spills = *found.spill_bytes == 0 ? "none" : concat(*found.spill_bytes, " bytes a work-item");
  return found.set_aside_bytes == 0 ? spills
                                    : concat(spills, ", besides ", found.set_aside_bytes, " bytes of sums set aside");
}

std::string occupancy_text(const LaunchFindings& found) {
  if (!found.occupancy) return unknown_text(found);
  const inspect::Occupancy& held = *found.occupancy;
  return concat(fixed(100 * core::ratio(held.waves, held.wave_slots), 0), "%, limited by ", held.limit, ": ",
                held.waves, " of a unit's ", held.wave_slots, " waves, in ", counted(held.groups, "group"),
                held.groups < held.room ? concat(" with room for ", held.room) : "");
}

std::string loop_text(const LaunchFindings& found) {
  if (found.code.empty()) return unknown_text(found);
  const char* subject = !found.main_loop                   ? "not counted; the program "
                        : found.main_loop->is_whole_kernel ? "none; the whole kernel "
                                                           : "";
  return concat(subject, found.product.empty() ? "has no multiply-add" : "multiplies by ", found.product, " (",
                found.code_origin, ')');
}

std::string model_text(const Inspection& inspection) {
  const core::Dump* dump = inspection.plan.solution->dump.get();
  const bool is_edited = dump != nullptr && dump->is_edited();
  if (const std::optional<core::Estimate>& estimate = inspection.estimate) {
    return concat(microseconds(estimate->seconds, 1), " us, set by ", bound_of(*estimate), ": arithmetic ",
                  microseconds(estimate->arithmetic, 1), ", memory ", microseconds(estimate->memory, 1), ", launch ",
                  microseconds(estimate->launch, 1), is_edited ? "; without the edits" : "");
  }
  if (inspection.launch().groups == 0) return "none: a launch with no groups is skipped";
  if (inspection.launch().prepares) return "none: it runs once, to prepare the filter";
  return is_edited ? "none: the library models no such launch" : "none for this launch alone";
}

class Lines {
 public:
  explicit Lines(const std::string& heading) : lines_{"", "   " + printable(heading)} {}

  void add(const std::string& label, const std::string& text) {
    lines_.push_back(aligned_line({{"", 4}, {"", 14}, {""}}, {"", label, text}));
  }

  void add_counts(const inspect::MainLoop& loop) {
    for (const auto& [kind, key, noun] : kKindNames) {
      std::string note;
      if (kind == Kind::vector && loop.multiply_adds > 0)
        note = ", with " + counted(loop.multiply_adds, "multiply-add");
      if (kind == Kind::global_load && loop.stalls > 0) note = ", with " + counted(*loop.stalls, "stall");
      if (loop.count(kind) > 0) add("", concat("  ", counted(loop.count(kind), noun), note));
    }
  }

  void add_portable_findings(const LaunchFindings& found) {
    if (found.private_bytes.value) add("private memory", figure_text(found.private_bytes, " bytes a work-item", found));
    if (found.local_bytes.value) add("local memory", figure_text(found.local_bytes, " bytes a group", found));
    add("registers", "unknown, as are the occupancy and the code: clconv knows no compiler for this device");
  }

  void add_findings(const LaunchFindings& found) {
    add("registers", figure_text(found.registers, " a work-item", found));
    add("private memory", figure_text(found.private_bytes, " bytes a work-item", found));
    add("spills", spills_text(found));
    add("local memory", figure_text(found.local_bytes, " bytes a group", found));
    add("occupancy", occupancy_text(found));
    add("main loop", loop_text(found));
    if (found.main_loop) add_counts(*found.main_loop);
    if (found.overtaking_barriers > 0) {
      add("warning", counted(*found.overtaking_barriers, "barrier") + " may overtake a store to local memory");
    }
    if (!found.error.empty()) add("error", first_error(found.error));
  }

  std::string text() const { return core::join(lines_, "\n"); }

 private:
  std::vector<std::string> lines_;
};

}  // namespace

std::string text_of(const Inspection& inspection) {
  const core::Launch& launch = inspection.launch();
  Lines lines(concat("launch ", inspection.index + 1, " of ", inspection.plan.solution->recipe.launches.size(), ": ",
                     launch.gemm ? "CLBlast's sgemm, whose kernels are its own" : launch.kernel));
  if (launch.gemm) return lines.text();
  lines.add("groups", groups_text(inspection));
  if (inspection.findings && has_vendor(inspection)) lines.add_findings(*inspection.findings);
  if (inspection.findings && !has_vendor(inspection)) lines.add_portable_findings(*inspection.findings);
  lines.add("modelled time", model_text(inspection));
  return lines.text();
}

}  // namespace clconv::cli
