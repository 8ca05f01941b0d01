// The tool's output: results on one stream, and remarks and progress on the other.
#pragma once

#include <cstddef>
#include <iosfwd>
#include <mutex>
#include <string>
#include <string_view>

namespace clconv::cli {

/// Any thread may write. Each line is flushed, so that a run that is killed keeps what it has found.
class Console {
 public:
  Console(std::ostream& results, std::ostream& remarks, bool shows_progress)
      : results_(results), remarks_(remarks), shows_progress_(shows_progress) {}

  /// Throws if the line cannot be written.
  void print(std::string_view line);
  void remark(std::string_view line);

  /// A line that the next one replaces.
  void progress(std::string_view line);

 private:
  void erase_progress();

  std::ostream& results_;
  std::ostream& remarks_;
  bool shows_progress_;
  size_t progress_width_ = 0;
  std::mutex mutex_;
};

/// With that many digits after the point.
std::string fixed(double value, int decimals);

/// Such as "2.5e-07".
std::string scientific(double value);

/// Such as "1 plan" or "2 plans".
std::string counted(size_t count, std::string_view noun);

/// Control characters become `?`, so that text from a file cannot steer the terminal.
std::string printable(std::string_view text);

}  // namespace clconv::cli
