#include <atomic>
#include <csignal>
#include <optional>

#include "base/error.hpp"
#include "base/paths.hpp"
#include "cli/cases.hpp"
#include "cli/commands.hpp"
#include "cli/output_file.hpp"
#include "cli/session.hpp"
#include "cli/table.hpp"
#include "engine/settings.hpp"
#include "formats/input_file.hpp"

namespace clconv::cli {
namespace {

constexpr size_t kMaxImportBytes = size_t{64} << 20U;

/// While one lives, the first Ctrl-C only sets a flag. A second one ends the process.
class Interruption {
 public:
  Interruption() {
    seen = false;
    earlier_ = std::signal(SIGINT, note);
  }
  ~Interruption() { std::signal(SIGINT, earlier_); }
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;

  static inline std::atomic<bool> seen;

 private:
  static void note(int /*signal*/) {
    seen = true;
    std::signal(SIGINT, SIG_DFL);
  }
  void (*earlier_)(int) = nullptr;
};

Cells tune_case(const Engine& engine, const Case& on, const Options& options, const std::string& place,
                Console& console) {
  std::optional<TuneProgress> last;
  const auto follow = [&](const TuneProgress& now) {
    if (!now.failure.empty()) console.remark(core::concat("rejected ", now.kernel, ": ", now.failure));
    console.progress(core::concat(place, ": tried ", now.tried, " of ", now.candidates, ", best ",
                                  fixed(now.best_us, 1), " us: ", now.best_kernel));
    last = now;
    return !Interruption::seen;
  };
  console.progress(place);
  engine.tune(on.problem, {options.seconds, follow, options.top});
  if (!last) return {on.label(), on.pass(), "earlier", "", engine.explain(on.problem).candidates.at(0).kernel};
  return {on.label(), on.pass(), core::concat(last->tried, " of ", last->candidates), fixed(last->best_us, 1),
          last->best_kernel};
}

Exit tune_cases(const Engine& engine, const std::vector<Case>& cases, const Options& options, Console& console) {
  const std::vector<Column> columns = {
      {"name", label_width(cases)}, {"pass", 11}, {"tried", 10, true}, {"time, us", 11, true}, {"kernel"}};
  print_headings(columns, options, console);
  const Interruption interruption;
  Exit exit = Exit::success;
  for (size_t index = 0; index < cases.size() && !Interruption::seen; ++index) {
    const Case& on = cases[index];
    try {
      const std::string place = core::concat("case ", index + 1, " of ", cases.size());
      console.print(aligned_line(columns, tune_case(engine, on, options, place, console)));
    } catch (const Error& error) {
      console.remark(core::concat("FAILED ", on.label(), ", ", on.pass(), ": ", error.what()));
      exit = Exit::failure;
    }
  }
  if (!Interruption::seen) return exit;
  console.remark("interrupted; what was found is kept, and the same command goes on from here");
  return Exit::interrupted;
}

void import_results(const Engine& engine, const Options& options, Console& console) {
  const std::string label = "--import " + options.import_file;
  const bool is_used_now = !options.problems.empty() || !options.export_file.empty();
  if (!is_used_now && core::cache_folder(options.cache_dir ? options.cache_dir->c_str() : nullptr).empty()) {
    core::fail(core::Status::invalid_argument, label, " would store nothing: give a --cache-dir");
  }
  const std::string text = core::read_text_file(core::native(options.import_file), label, kMaxImportBytes);
  const size_t count = engine.import_tuning(text);
  if (count == 0) core::fail(core::Status::invalid_argument, label, " has no result for ", engine.info().device);
  console.print("imported " + counted(count, "result"));
}

}  // namespace

Exit tune_command(const Options& options, Console& console) {
  const bool only_transfers = options.problems.empty() && !(options.import_file.empty() && options.export_file.empty());
  const std::vector<Case> cases = only_transfers ? std::vector<Case>() : read_cases(options);
  std::optional<OutputFile> exported;
  if (!options.export_file.empty()) exported.emplace("--export", options.export_file);

  const Session session(options, console);
  if (!options.import_file.empty()) import_results(session.engine, options, console);
  const Exit exit = cases.empty() ? Exit::success : tune_cases(session.engine, cases, options, console);
  if (exported) {
    exported->stage(session.engine.export_tuning());
    exported->commit();
  }
  return exit;
}

}  // namespace clconv::cli
