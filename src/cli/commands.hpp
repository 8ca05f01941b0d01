// The tool, and its commands. Each command has a file of its own.
#pragma once

#include <exception>
#include <string>
#include <vector>

#include "clconv/clconv.hpp"
#include "cli/console.hpp"
#include "cli/options.hpp"

namespace clconv::cli {

enum class Exit { success = 0, failure = 1, bad_input = 2, interrupted = 130 };

/// Of an error from the API or from the internals that the tool shares with the library.
Status status_of(const std::exception& error);

/// Does what the arguments after the program's name say, and reports any error on the console.
Exit run_tool(std::vector<std::string> arguments, Console& console);

Exit devices_command(const Options& options, Console& console);
Exit run_command(const Options& options, Console& console);
Exit check_command(const Options& options, Console& console);
Exit bench_command(const Options& options, Console& console);
Exit explain_command(const Options& options, Console& console);
Exit dump_command(const Options& options, Console& console);
Exit inspect_command(const Options& options, Console& console);
Exit tune_command(const Options& options, Console& console);
Exit bundle_command(const Options& options, Console& console);
Exit selftest_command(const Options& options, Console& console);

/// The list as one sequence, with no tensors.
Sequence plan_network(const Engine& engine, const Options& options, Console& console);

Exit check_network_command(const Options& options, Console& console);
Exit bench_network_command(const Options& options, Console& console);
Exit explain_network_command(const Options& options, Console& console);
Exit dump_network_command(const Options& options, Console& console);

}  // namespace clconv::cli
