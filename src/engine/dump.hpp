// A plan as files to read, compile and edit, and the way back.
#pragma once

#include <string>
#include <vector>

#include "engine/manifest.hpp"
#include "engine/sequence.hpp"

namespace clconv::core {

/// Writes a subfolder of `folder`, and returns its path.
std::string write_dump(const Plan& plan, const DeviceInfo& device, cl_device_id id, const std::string& folder);

/// Writes its program into `folder`.
void write_dump(const Chain& chain, cl_device_id id, const std::string& folder);

/// Writes each plan's subfolder, the programs of the chains, and sequence.txt, which lists the launches.
void write_dump(const Sequence& sequence, const DeviceInfo& device, cl_device_id id, const std::string& folder);

/// A chain's program as it now stands in such a folder.
Source dumped_source(const Program& program, const std::string& folder);

/// One plan's files, as they were when it read them.
class Dump {
 public:
  /// `options.from_dump` is one plan's subfolder, or the folder that holds the one for `problem`.
  Dump(const Problem& problem, const PlanOptions& options);

  const Manifest& manifest() const { return manifest_; }
  const std::vector<Source>& sources() const { return sources_; }

  /// Whether the manifest's own launches are the ones to run.
  bool is_for(const Problem& problem, const DeviceInfo& device) const;

  // The programs of these recipes are only names, and stand for sources().

  /// The manifest's. Throws Status::unsupported if the device cannot run it.
  Recipe recipe_on(const DeviceInfo& device) const;

  /// The launches that the library has made for another problem. Throws unless its programs are the dumped ones.
  Recipe recipe_like(Recipe wanted) const;

  /// For another problem, from a manifest of version 1, whose programs the library no longer makes.
  Recipe old_recipe_for(const Problem& problem, const DeviceInfo& device) const;

  /// For a problem that its kernel does not take.
  [[noreturn]] void refuse_kernel(const std::vector<std::string>& refusals) const;

 private:
  /// Says what it was dumped for, to begin a refusal.
  std::string description() const;

  void require_runnable(const Recipe& recipe, const Problem& problem, const DeviceInfo& device) const;
  bool open(const std::string& folder);
  void open_subfolder(const Problem& problem, const PlanOptions& options);
  void read_sources();
  std::vector<Program> named_programs() const;

  std::string folder_;
  Manifest manifest_;
  std::vector<Source> sources_;
};

}  // namespace clconv::core
