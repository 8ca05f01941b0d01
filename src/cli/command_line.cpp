// The grammar of the command line. Only this file includes CLI11, which is slow to compile.
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <array>
#include <cmath>
#include <new>

#include "base/error.hpp"
#include "cli/commands.hpp"

namespace clconv::cli {
namespace {

constexpr const char* kProblemsHelp = R"(PROBLEMS follow the command, in any of these forms:
  n=8 c=64 k=64 in=56x56 filter=3x3 pad=1 type=f16 layout=nhwc
  @FILE type=f16            one problem a line; the words apply to each
  MIOpenDriver conv ...     also whole MIOpen logs, as @FILE
  mb8ic64oc64ih56kh3ph1     benchdnn descriptors; also batch files and its output, as @FILE
  @onednn.log               what an application printed under ONEDNN_VERBOSE=1
Without pass=fwd, pass=bwd-data or pass=bwd-weights, all that apply are covered.)";

constexpr const char* kRunHelp =
    R"(Problem words follow the command, and the files supply the sizes that they leave out:
  clconv run stride=2 pad=1 --x x.npy --w w.npy --out y.npy
--x --w is fwd, --dy --w is bwd-data, and --x --dy is bwd-weights. Files are in the layout's axis order.)";

CLI::Validator positive() {
  const auto complaint = [](const std::string& text) {
    const std::optional<double> value = core::parse_real(text);
    return value && *value > 0 && std::isfinite(*value) ? "" : core::concat("give a number above 0, not ", text);
  };
  return {complaint, ""};
}

template <typename Value>
CLI::Option* add(CLI::App& app, const char* name, const char* placeholder, Value& value, const char* help) {
  return app.add_option(name, value, help)->type_name(placeholder);
}

/// An empty value, as from an unset shell variable, must not pass for an absent option.
CLI::Validator not_empty(const char* what) {
  return {[what](const std::string& text) { return text.empty() ? core::concat("the ", what, " is empty") : ""; }, ""};
}

CLI::Option* add_path(CLI::App& app, const char* name, const char* placeholder, std::string& path, const char* help) {
  return add(app, name, placeholder, path, help)->check(not_empty("path"));
}

/// For an option whose empty value differs from its absence.
void add(CLI::App& app, const char* name, const char* placeholder, std::optional<std::string>& value,
         const char* help) {
  const auto store = [&value](const std::string& text) { value = text; };
  app.add_option_function<std::string>(name, store, help)->type_name(placeholder);
}

void add_engine_options(CLI::App& app, Options& options) {
  add(app, "--device", "NAME", options.device, "gpu, cpu, an index or part of a name; default: the strongest");
  add(app, "--choose-as", "CARD", options.choose_as, "Run what would be chosen for this card, such as sm_86")
      ->check(not_empty("name"));
  add(app, "--disable", "PATHS", options.disable, "Vendor paths to avoid, separated by commas, or all");
  add(app, "--enable", "PATHS", options.enable, "Paths that are off unless they are asked for");
  add(app, "--cache-dir", "DIR", options.cache_dir, "Where programs and tuning results are kept; '' for nowhere");
  add_path(app, "--bundle", "FILE", options.bundle, "Take programs and tuning from a bundle that you trust");
}

void add_problems(CLI::App& app, const char* help = kProblemsHelp) {
  app.allow_extras()->footer(help);  // not positionals, since the foreign forms have options of their own
}

void add_kernel_choice(CLI::App& app, Options& options) {
  add_problems(app);
  add(app, "--kernel", "ID", options.kernels, "Force a kernel id, or the best that begins so; may be repeated")
      ->allow_extra_args(false);
  CLI::Option* all = app.add_flag("--all-kernels", options.all_kernels, "Every candidate, or all that --kernel names");
  add(app, "--top", "N", options.top, "The model's N best candidates")->check(positive())->excludes(all);
}

void add_kernel_options(CLI::App& app, Options& options) {
  add_kernel_choice(app, options);
  app.add_flag("--network", options.network, "The list is one sequence, with a call for each line and pass")
      ->excludes("--all-kernels")
      ->excludes("--top");
}

void add_jobs(CLI::App& app, Options& options) {
  add(app, "--jobs", "N", options.jobs, "Threads that compile; default: one for each core")->check(positive());
}

void add_from_dump(CLI::App& app, Options& options) {
  add_path(app, "--from-dump", "DIR", options.from_dump,
           "Take what `dump` wrote there, edited or not; its problems are the default");
}

void add_start(CLI::App& app, Options& options) {
  add(app, "--start", "HOW", options.start, "quick: run on general programs while the fast ones compile; default: full")
      ->check(CLI::IsMember({"full", "quick"}).description(""));
}

void add_target(CLI::App& app, Options& options) {
  add(app, "--target", "CARD", options.target, "An absent card, such as gfx942; `devices` lists them")
      ->excludes("--device")
      ->excludes("--choose-as");
}

void add_run_options(CLI::App& app, Options& options) {
  RunFiles& files = options.files;
  add_problems(app, kRunHelp);
  add_path(app, "--x", "FILE", files.x, "The layer's input");
  add_path(app, "--w", "FILE", files.w, "The filters");
  add_path(app, "--dy", "FILE", files.dy, "The gradient of the layer's output");
  add_path(app, "--out", "FILE", options.out, "Receives the result")->required();
  add_path(app, "--bias", "FILE", files.bias,
           "A value per channel; in bwd-weights, the bias gradient that --beta scales");
  add_path(app, "--scales", "FILE", files.scales, "A factor per channel");
  add_path(app, "--slopes", "FILE", files.slopes, "A slope per channel, for act=prelu");
  add_path(app, "--residual", "FILE", files.residual, "Added before or after the activation, as residual= says");
  add_path(app, "--in-scales", "FILE", files.in_scales, "N x C factors of x, for in_affine=1");
  add_path(app, "--in-shifts", "FILE", files.in_shifts, "N x C values that are then added to x");
  add_path(app, "--x-zero", "FILE|N", files.x_zero, "The zero point of x");
  add_path(app, "--w-zero", "FILE|N", files.w_zero, "The zero point of w, or a file with one per channel");
  add_path(app, "--y-zero", "FILE|N", files.y_zero, "The zero point of the result");
  add_path(app, "--shifts", "FILE", files.shifts, "C x 2 integers, for op=shift");
  add(app, "--alpha", "X", options.alpha, "Scales the sums; default: 1");
  add(app, "--beta", "X", options.beta, "Scales --init, which is added to the result; default: 0");
  add_path(app, "--init", "FILE", files.init, "What the result holds beforehand");
  add_path(app, "--out-bias", "FILE", files.out_bias, "Receives the bias gradient of bwd-weights");
  add(app, "--kernel", "ID", options.kernels, "Force a kernel id, or the best that begins so")
      ->expected(1)
      ->allow_extra_args(false);
  add_from_dump(app, options);
  add_start(app, options);
}

void add_check_options(CLI::App& app, Options& options) {
  add_kernel_options(app, options);
  add_jobs(app, options);
  add_from_dump(app, options);
  add_start(app, options);
  add(app, "--repeat", "N", options.repeat, "Demand the same bits from N runs")->check(positive());
}

void add_bench_options(CLI::App& app, Options& options) {
  add_kernel_options(app, options);
  add_jobs(app, options);
  add_from_dump(app, options);
  add_start(app, options);
  CLI::Option* json = app.add_flag("--json", options.json, "A line of JSON for each case");
  app.add_flag("--csv", options.csv, "Comma-separated values")->excludes(json);
  app.add_flag("--quick", options.quick, "Fewer and shorter batches, for sweeps");
  add_path(app, "--trace", "FILE", options.trace, "Receives the time of each launch, for Perfetto");
}

void add_explain_options(CLI::App& app, Options& options) {
  add_kernel_options(app, options);
  add_target(app, options);
  add_from_dump(app, options);
}

void add_dump_options(CLI::App& app, Options& options) {
  add_kernel_options(app, options);
  add_target(app, options);
  add_jobs(app, options);
  add_path(app, "--out", "DIR", options.out, "Receives a subfolder for each plan")->required();
  app.add_flag("--force", options.force, "Overwrite edits to an earlier dump");
}

void add_inspect_options(CLI::App& app, Options& options) {
  add_kernel_choice(app, options);
  add_target(app, options);
  add_jobs(app, options);
  add_from_dump(app, options);
  CLI::Option* json = app.add_flag("--json", options.json, "A line of JSON for each launch");
  CLI::Option* quick = app.add_flag("--quick", options.quick, "Only the launches and their modelled times");
  app.add_flag("--asm", options.machine_code, "Print the machine code too")->excludes(json)->excludes(quick);
  app.add_flag("--ptx", options.ptx, "On NVIDIA, read the PTX in place of the machine code")->excludes(quick);
}

void add_tune_options(CLI::App& app, Options& options) {
  add_problems(app);
  add(app, "--top", "N", options.top, "Only the model's N best candidates")->check(positive());
  add(app, "--seconds", "S", options.seconds, "The time for each case; default: 2")->check(positive());
  add_path(app, "--import", "FILE", options.import_file, "First add the results in this file to the store");
  add_path(app, "--export", "FILE", options.export_file, "Afterwards write the store to this file");
}

void add_bundle_options(CLI::App& app, Options& options) {
  add_kernel_options(app, options);
  add_jobs(app, options);
  add_start(app, options);
  add_path(app, "--out", "FILE", options.out, "Receives the bundle")->required();
}

struct Command {
  const char* name;
  const char* summary;
  void (*add_options)(CLI::App&, Options&);
  Exit (*run)(const Options&, Console&);
  Exit (*run_network)(const Options&, Console&) = nullptr;
};

constexpr std::array<Command, 10> kCommands = {{
    {"devices", "List the devices, and the paths that each can use", nullptr, devices_command},
    {"run", "Convolve .npy files", add_run_options, run_command},
    {"check", "Compare results with the float64 reference", add_check_options, check_command, check_network_command},
    {"bench", "Time problems, and check a sample of each result", add_bench_options, bench_command,
     bench_network_command},
    {"explain", "Show the chosen kernel, its runners-up, and why others refused", add_explain_options, explain_command,
     explain_network_command},
    {"dump", "Write a plan's sources, build logs, binaries and manifest", add_dump_options, dump_command,
     dump_network_command},
    {"inspect", "Show each launch's registers, occupancy, main loop and machine code", add_inspect_options,
     inspect_command},
    {"tune", "Measure candidates and store the winners", add_tune_options, tune_command},
    {"bundle", "Plan problems, and write their programs and the tuning as one file", add_bundle_options, bundle_command,
     bundle_command},
    {"selftest", "Test every path of a device, and print a report for a bug", nullptr, selftest_command},
}};

Exit parse_and_run(std::vector<std::string> arguments, Console& console) {
  Options options;
  CLI::App app("Convolution for every OpenCL device.", "clconv");
  app.set_version_flag("--version", "clconv " + version());
  app.footer("`clconv COMMAND --help` lists a command's options.")->require_subcommand(0, 1);
  for (const Command& command : kCommands) {
    CLI::App& parser = *app.add_subcommand(command.name, command.summary)->footer("");
    add_engine_options(parser, options);
    if (command.add_options != nullptr) command.add_options(parser, options);
  }
  if (!arguments.empty() && !arguments[0].starts_with('-') &&
      std::ranges::count(kCommands, arguments[0], &Command::name) == 0) {
    core::fail(core::Status::invalid_argument, "there is no command \"", arguments[0], "\"; --help lists them");
  }

  try {
    std::ranges::reverse(arguments);  // as CLI11 wants them
    app.parse(arguments);
  } catch (const CLI::CallForHelp&) {
    console.print(app.help());
    return Exit::success;
  } catch (const CLI::CallForVersion& request) {
    console.print(request.what());
    return Exit::success;
  } catch (const CLI::ExtrasError&) {
    core::fail(core::Status::invalid_argument, "did not expect ", core::join(app.remaining(true), " "),
               "; options follow their command, and --help lists them");
  } catch (const CLI::ParseError& error) {
    core::fail(core::Status::invalid_argument, error.what(), "; see --help");
  }

  for (const Command& command : kCommands) {
    if (!app.got_subcommand(command.name)) continue;
    options.problems = app.get_subcommand(command.name)->remaining();
    return (options.network ? command.run_network : command.run)(options, console);
  }
  console.remark(app.help());
  return Exit::bad_input;
}

Exit exit_for(Status status) {
  const bool is_users = status == Status::invalid_argument || status == Status::invalid_problem ||
                        status == Status::unsupported || status == Status::file_error;
  return is_users ? Exit::bad_input : Exit::failure;
}

}  // namespace

Status status_of(const std::exception& error) {
  if (const auto* from_api = dynamic_cast<const Error*>(&error)) return from_api->status();
  if (const auto* internal = dynamic_cast<const core::Error*>(&error)) return static_cast<Status>(internal->status());
  return Status::internal_error;
}

Exit run_tool(std::vector<std::string> arguments, Console& console) {
  try {
    return parse_and_run(std::move(arguments), console);
  } catch (const std::bad_alloc&) {
    console.remark("clconv: out of memory; try a smaller batch");
    return Exit::failure;
  } catch (const std::exception& error) {
    console.remark(core::concat("clconv: ", error.what()));
    return exit_for(status_of(error));
  }
}

}  // namespace clconv::cli
