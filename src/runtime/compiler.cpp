#include "runtime/compiler.hpp"

#include <algorithm>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"

namespace clconv::core {
namespace {

constexpr std::string_view kDirective = "#line ", kUnnamedSource = "<kernel>:";

std::string log_of(cl_program program, cl_device_id device) {
  try {
    const auto log = query_cl<std::string>("clGetProgramBuildInfo", clGetProgramBuildInfo, program, device,
                                           cl_program_build_info{CL_PROGRAM_BUILD_LOG});
    return log.substr(0, log.find_last_not_of(" \r\n") + 1);
  } catch (const Error&) {
    return "";  // a build that never began has none, and its own code says more
  }
}

/// The file and line that the source's #line directives give to its line `number`.
std::string place_of(const std::vector<std::string_view>& lines, int64_t number) {
  for (int64_t index = std::min<int64_t>(number - 1, std::ssize(lines)) - 1; index >= 0; --index) {
    const std::vector<std::string_view> parts = split(lines[index], '"');
    if (parts.size() != 3 || !parts[0].starts_with(kDirective)) continue;
    if (const auto first = parse_integer(trimmed(parts[0].substr(kDirective.size())))) {
      return concat(parts[1], ':', *first + (number - index - 2));
    }
  }
  return concat(kUnnamedSource, number);
}

/// Returns the log.
std::string build(const Site& site, cl_program program, const char* options, std::string_view source = {}) {
  const cl_int code = clBuildProgram(program, 1, &site.device, options, nullptr, nullptr);
  if (code == CL_OUT_OF_HOST_MEMORY) fail_cl(code, "clBuildProgram");
  std::string log = with_named_places(log_of(program, site.device), source);
  if (code != CL_SUCCESS) {
    fail(Status::build_failed, "clBuildProgram failed with ", cl_error_text(code), log.empty() ? "" : ":\n", log);
  }
  return log;
}

}  // namespace

Source assemble(const Program& program) {
  // Some drivers count warnings on the application's standard error.
  return {program.text, concat("-cl-std=CL1.2 -w", program.options.empty() ? "" : " ", program.options),
          program.retarget_to_sm90a};
}

std::vector<Source> sources_of(const Recipe& recipe) {
  std::vector<Source> sources(recipe.programs.size());
  std::ranges::transform(recipe.programs, sources.begin(), assemble);
  return sources;
}

std::string key_of(const Source& source) {
  return concat(source.options, source.retarget_to_sm90a ? "\nsm_90a\n" : "\n\n", source.text);
}

BuiltProgram compile(const Site& site, const Source& source) {
  const char* text = source.text.c_str();
  const size_t length = source.text.size();
  BuiltProgram built{source};
  built.program =
      create_cl<ClProgram>("clCreateProgramWithSource", clCreateProgramWithSource, site.context, 1U, &text, &length);
  built.log = build(site, built.program.get(), source.options.c_str(), source.text);
  if (!source.retarget_to_sm90a) return built;

  BuiltProgram retargeted = load_binary(site, source, retarget_to_sm90a(binary_of(built, site.device)));
  retargeted.log = concat(built.log, built.log.empty() ? "" : "\n", retargeted.log);
  return retargeted;
}

BuiltProgram load_binary(const Site& site, const Source& source, std::string binary) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.c_str());
  const size_t length = binary.size();
  BuiltProgram built{source};
  built.program = create_cl<ClProgram>("clCreateProgramWithBinary", clCreateProgramWithBinary, site.context, 1U,
                                       &site.device, &length, &bytes, nullptr);
  // NVIDIA's binaries are assembled at this point, so its -cl-nv options still matter.
  const bool assembler_options = source.options.find("-cl-nv-") != std::string::npos;
  built.log = build(site, built.program.get(), assembler_options ? source.options.c_str() : nullptr);
  built.loaded_binary = std::move(binary);
  return built;
}

std::string binary_of(const BuiltProgram& built, cl_device_id device) {
  if (!built.program || !built.loaded_binary.empty()) return built.loaded_binary;

  // A program has a place for each device of its context, and some drivers write to all of them.
  const auto devices = cl_info<std::vector<cl_device_id>>(built.program.get(), CL_PROGRAM_DEVICES);
  const auto sizes = cl_info<std::vector<size_t>>(built.program.get(), CL_PROGRAM_BINARY_SIZES);
  std::vector<std::string> binaries(sizes.size());
  std::vector<char*> places(sizes.size());
  for (size_t index = 0; index < sizes.size(); ++index) {
    binaries[index].resize(sizes[index]);
    places[index] = binaries[index].data();
  }
  check_cl(clGetProgramInfo(built.program.get(), CL_PROGRAM_BINARIES, places.size() * sizeof(char*),
                            static_cast<void*>(places.data()), nullptr),
           "clGetProgramInfo");
  const auto index = static_cast<size_t>(std::find(devices.begin(), devices.end(), device) - devices.begin());
  return index < binaries.size() ? binaries[index] : "";
}

std::string with_named_places(std::string_view log, std::string_view source) {
  std::vector<std::string> lines;
  for (const std::string_view line : split(log, '\n')) {
    const size_t start = kUnnamedSource.size(), end = line.find(':', start);
    const bool has_place = line.starts_with(kUnnamedSource) && end != std::string_view::npos;
    const std::optional<int64_t> number = has_place ? parse_integer(line.substr(start, end - start)) : std::nullopt;
    lines.push_back(number ? concat(place_of(split(source, '\n'), *number), line.substr(end)) : std::string(line));
  }
  return join(lines, "\n");
}

std::string retarget_to_sm90a(std::string_view ptx) {
  constexpr std::string_view kTarget = "\n.target sm_90";
  std::string text = replace_all(ptx, "//sm90a ", "");
  const size_t at = text.find(kTarget);
  if (at == std::string::npos) fail(Status::build_failed, "the driver's binary is not PTX text for sm_90");
  if (text[at + kTarget.size()] != 'a') text.insert(at + kTarget.size(), 1, 'a');
  return text;
}

}  // namespace clconv::core
