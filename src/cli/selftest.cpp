#include "cli/commands.hpp"
#include "cli/session.hpp"

namespace clconv::cli {

Exit selftest_command(const Options& options, Console& console) {
  const Session session(options, console);
  console.progress("testing " + session.engine.info().device);
  const auto [passed, report] = session.engine.selftest();
  console.print(report.substr(0, report.find_last_not_of('\n') + 1));
  return passed ? Exit::success : Exit::failure;
}

}  // namespace clconv::cli
