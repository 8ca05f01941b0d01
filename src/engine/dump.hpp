// A plan as files to read, compile and edit, and the way back.
#pragma once

#include <string>
#include <vector>

#include "engine/plan.hpp"

namespace clconv::core {

/// Writes a subfolder of `folder`, and returns its path.
std::string write_dump(const Plan& plan, const DeviceInfo& device, cl_device_id id, const std::string& folder);

class Dump {
 public:
  /// `options.from_dump` is one plan's subfolder, or the folder that holds the one for `problem`.
  Dump(const Problem& problem, const PlanOptions& options);

  std::string kernel() const { return value_of("kernel"); }

  /// The recipe's programs as the files now have them. Throws unless they were dumped with the same defines.
  std::vector<Source> sources_for(const Recipe& recipe) const;

 private:
  /// The rest of the manifest's line that begins with `key`, or "".
  std::string value_of(const std::string& key) const;
  bool open(const std::string& folder);

  std::string folder_, manifest_;
};

}  // namespace clconv::core
