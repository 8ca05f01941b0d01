#include "cli/session.hpp"

#include <set>

#include "base/error.hpp"
#include "base/paths.hpp"
#include "device/targets.hpp"
#include "engine/dump_folder.hpp"
#include "formats/input_file.hpp"
#include "runtime/bundle_format.hpp"
#include "runtime/files.hpp"

namespace clconv::cli {
namespace {

EngineOptions engine_options(const Options& options, Console& console) {
  EngineOptions engine{.cache_dir = options.cache_dir, .disabled_paths = options.disable};
  engine.enabled_paths = options.enable;
  if (options.enables_clblast) engine.enabled_paths->insert(0, options.enable.empty() ? "clblast" : "clblast,");
  engine.choose_as = options.choose_as;
  engine.start = options.start == "quick" ? Start::quick : Start::full;
  const std::string verbose = core::environment("CLCONV_LOG").value_or("");
  if (verbose.empty() || verbose == "0") {  // otherwise the library prints everything itself
    engine.log = [&console](LogLevel level, std::string_view line) {
      if (level == LogLevel::warning) console.remark(core::concat("clconv: warning: ", line));
    };
  }
  return engine;
}

Engine with_bundle(Engine engine, const Options& options, Console& console) {
  if (options.bundle.empty()) return engine;
  const std::string label = "--bundle " + options.bundle;
  std::ifstream file = core::open_input_file(core::native(options.bundle), label);
  try {
    const BundleInfo info = engine.import_bundle(core::read_up_to(file, core::kMaxBundleBytes + 1));
    console.remark(core::concat(label, ": took ", counted(info.programs, "program"), ", ",
                                counted(info.verdicts, "verdict"), " and ",
                                counted(info.tuned_problems, "tuned problem"), ", and passed over ", info.passed_over));
  } catch (const Error& error) {
    throw Error(error.status(), core::concat(label, ": ", error.what()));
  }
  return engine;
}

/// Empty unless the command line gives only dumps, and they are all for one named target.
std::string target_of_dumps(const Options& options) {
  const bool says_more = !options.problems.empty() || !options.device.empty() || !options.choose_as.empty();
  if (says_more || options.from_dump.empty()) return "";
  std::set<std::string> devices;
  if (options.network) {
    for (const core::DumpedSequence& dump : core::sequences_in(options.from_dump)) devices.insert(dump.device);
  } else {
    for (const core::DumpedPlan& dump : core::plans_in(options.from_dump)) devices.insert(dump.manifest.device);
  }
  return std::string(devices.size() == 1 ? core::target_called(*devices.begin()).value_or("") : "");
}

}  // namespace

Session::Session(cl_device_id chosen, const Options& options, Console& console)
    : device(chosen),
      context(core::create_context(device)),
      queue(core::create_queue(context.get(), device)),
      engine(with_bundle({context.get(), device, engine_options(options, console)}, options, console)) {}

bool Session::responds() const {
  try {
    int word = 0;
    const core::ClBuffer buffer = core::create_buffer(context.get(), sizeof(word), &word);
    return clEnqueueReadBuffer(queue.get(), buffer.get(), CL_TRUE, 0, sizeof(word), &word, 0, nullptr, nullptr) ==
           CL_SUCCESS;
  } catch (const core::Error&) {
    return false;
  }
}

void print_headings(const std::vector<Column>& columns, const Options& options, Console& console) {
  if (!options.choose_as.empty()) console.print("On a stand-in for " + options.choose_as + ", not on the card itself");
  console.print(aligned_line(columns, headings(columns)));
}

Engine engine_for_target_or_device(const Options& options, Console& console) {
  const std::string target = options.target.empty() ? target_of_dumps(options) : options.target;
  if (target.empty()) return Session(options, console).engine;
  return with_bundle(Engine::for_target(target, engine_options(options, console)), options, console);
}

}  // namespace clconv::cli
