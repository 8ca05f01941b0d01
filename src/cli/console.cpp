#include "cli/console.hpp"

#include <algorithm>
#include <iomanip>
#include <locale>
#include <sstream>

#include "base/error.hpp"

namespace clconv::cli {
namespace {

std::string formatted(double value, std::ios_base& (*notation)(std::ios_base&), int decimals) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  text << notation << std::setprecision(decimals) << value;
  return text.str();
}

}  // namespace

void Console::print(std::string_view line) {
  const std::scoped_lock lock(mutex_);
  erase_progress();
  results_ << line << '\n' << std::flush;
  if (!results_) core::fail(core::Status::file_error, "cannot write to standard output; is the disk full?");
}

void Console::remark(std::string_view line) {
  const std::scoped_lock lock(mutex_);
  erase_progress();
  remarks_ << line << '\n' << std::flush;
}

void Console::progress(std::string_view line) {
  if (!shows_progress_) return;
  constexpr size_t kNarrowestTerminal = 79;  // a line that wraps could not be erased
  const std::string shown = printable(line.substr(0, kNarrowestTerminal));
  const std::scoped_lock lock(mutex_);
  erase_progress();
  remarks_ << shown << std::flush;
  progress_width_ = shown.size();
}

void Console::erase_progress() {
  if (progress_width_ == 0) return;
  remarks_ << '\r' << std::string(progress_width_, ' ') << '\r' << std::flush;
  progress_width_ = 0;
}

std::string fixed(double value, int decimals) { return formatted(value, std::fixed, decimals); }
std::string scientific(double value) { return formatted(value, std::scientific, 1); }

std::string counted(size_t count, std::string_view noun) {
  return core::concat(count, ' ', noun, count == 1 ? "" : "s");
}

std::string printable(std::string_view text) {
  std::string shown(text);
  std::ranges::replace_if(shown, [](unsigned char byte) { return byte < ' ' || byte == 0x7f; }, '?');
  return shown;
}

}  // namespace clconv::cli
