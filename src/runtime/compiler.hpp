// From source text to a program that the driver has built.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/opencl.hpp"
#include "recipe/recipe.hpp"

namespace clconv::core {

/// A device in a context. Both are borrowed.
struct Site {
  cl_context context = nullptr;
  cl_device_id device = nullptr;
};

/// All that the compiler is given.
struct Source {
  std::string text;
  std::string options;
  bool retarget_to_sm90a = false;
};

Source assemble(const Program& program);
std::vector<Source> sources_of(const Recipe& recipe);

/// A text that is equal for equal sources only.
std::string key_of(const Source& source);

struct BuiltProgram {
  Source source;
  ClProgram program{};  // none on a named target
  std::string log{};
  std::string loaded_binary{};  // what the driver was given, if that was not the source
};

/// Throws Status::build_failed with the compiler's log.
BuiltProgram compile(const Site& site, const Source& source);

/// The way back from binary_of().
BuiltProgram load_binary(const Site& site, const Source& source, std::string binary);

/// Empty if the driver has none to give.
std::string binary_of(const BuiltProgram& built, cl_device_id device);

/// NVIDIA's compiler passes over #line, and counts the lines of the whole source as <kernel>. This applies them to a
/// log.
std::string with_named_places(std::string_view log, std::string_view source);

/// Turns NVIDIA's PTX for sm_90 into PTX for sm_90a, whose own instructions came through the front end as comments.
std::string retarget_to_sm90a(std::string_view ptx);

}  // namespace clconv::core
