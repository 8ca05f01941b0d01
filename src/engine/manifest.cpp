#include "engine/manifest.hpp"

#include <algorithm>
#include <limits>
#include <optional>
#include <utility>

#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "engine/line_scanner.hpp"
#include "problem/problem_text.hpp"
#include "problem/shapes.hpp"
#include "problem/words.hpp"
#include "recipe/parts.hpp"
#include "runtime/files.hpp"

namespace clconv::core {
namespace {

// Far beyond any device, and small enough that no sum or product of them below overflows.
constexpr int64_t kMostBytes = int64_t{1} << 56;
constexpr int64_t kMostGroups = int64_t{1} << 46;
constexpr int64_t kLargestGroup = 1 << 16;
constexpr int64_t kLongestSide = 1 << 30;

constexpr size_t kMostPrograms = 256;
constexpr size_t kMostArguments = 1024;  // of a launch, and values of one argument

constexpr int64_t kFloat = bytes_of(Type::f32);

// Writing

std::string text_of(const Argument& argument) {
  if (const auto* buffer = std::get_if<BufferArgument>(&argument)) {
    const bool has_place = buffer->role == Role::workspace || buffer->byte_offset != 0;
    return concat("buffer ", name_of(buffer->role), ' ', name_of(buffer->type),
                  has_place ? concat(" at byte ", buffer->byte_offset) : "");
  }
  if (const auto* blend = std::get_if<Blend>(&argument)) return *blend == Blend::alpha ? "float alpha" : "float beta";
  if (std::holds_alternative<Ticket>(argument)) return "ticket";
  const auto* sizes = std::get_if<SizesArgument>(&argument);
  if (sizes == nullptr) return "buffer absent";
  std::string text = "sizes";
  for (size_t index = 0; index < sizes->names.size(); ++index) {
    text += concat(' ', sizes->names[index], '=', sizes->values.at(index));
  }
  return text;
}

std::string text_of(const Gemm& gemm) {
  std::string text = concat("\nclblast sgemm m=", gemm.m, " n=", gemm.n, " k=", gemm.k, gemm.blends ? " blends" : "",
                            gemm.accumulates ? " accumulates\n" : "\n");
  for (const GemmMatrix& matrix : {gemm.a, gemm.b, gemm.c}) {
    text += concat("  matrix ", name_of(matrix.role), " at element ", matrix.offset, " pitch ", matrix.pitch,
                   matrix.row_major ? " row-major\n" : " column-major\n");
  }
  return text + concat("  scratch at byte ", gemm.scratch_offset, " bytes ", gemm.scratch_bytes, '\n');
}

std::string text_of_launches(const Manifest& manifest) {
  std::string text;
  for (const Launch& launch : manifest.launches) {
    if (launch.gemm) {
      text += text_of(*launch.gemm);
      continue;
    }
    text += concat("\nlaunch ", manifest.programs.at(launch.program).name, ' ', launch.kernel,
                   " groups=", launch.groups, " group_size=", launch.group_size,
                   launch.part_groups > 0 ? concat(" part_groups=", launch.part_groups) : "",
                   launch.prepares ? " prepares\n" : "\n");
    for (const Argument& argument : launch.arguments) text += concat("  ", text_of(argument), '\n');
  }
  return text;
}

std::string digest_of_launches(const Manifest& manifest) {
  return digest_of(concat(manifest.workspace_bytes,
                          manifest.prepared_bytes > 0 ? concat('+', manifest.prepared_bytes) : "",
                          text_of_launches(manifest)));
}

// Reading

/// Version 1 gives no scratch. It lay after the first product's matrices, and held all three in whole tiles.
void place_scratch_of_version_1(const Gemm& first, Gemm& gemm) {
  constexpr int64_t kTile = 128;
  const auto end_of = [](const GemmMatrix& matrix, int64_t elements) {
    return matrix.role == Role::workspace ? (matrix.offset + elements) * kFloat : 0;
  };
  const int64_t end = std::max(
      {end_of(first.a, first.m * first.k), end_of(first.b, first.k * first.n), end_of(first.c, first.m * first.n)});
  const int64_t m = round_up(first.m, kTile), n = round_up(first.n, kTile), k = round_up(first.k, kTile);
  gemm.scratch_offset = round_up(end, kWorkspaceAlignment);
  gemm.scratch_bytes = std::min(m * k + k * n + m * n, kMostBytes) * kFloat + Gemm::kScratchSlack;
}

class ManifestReader {
 public:
  ManifestReader(std::string_view text, std::string_view path) : in_(text, path) {}

  Manifest read() {
    read_version();
    while (!in_.at_end() && !read_launch()) {
      read_setting();
      in_.next_line();
    }
    if (manifest_.launches.empty()) in_.refuse("the manifest ends before any launch: dump the problem again");
    while (!in_.at_end()) {
      if (!read_launch()) in_.expected("launch, clblast, or an argument: buffer, float, ticket or sizes");
    }
    if (manifest_.prepared_bytes > 0 && std::ranges::none_of(manifest_.launches, &Launch::prepares)) {
      in_.refuse("prepared_bytes is given, but no launch prepares");
    }
    manifest_.launches_edited = launches_digest_ != digest_of_launches(manifest_);
    return std::move(manifest_);
  }

 private:
  void read_version() {
    manifest_.version = 1;
    if (!in_.accept("clconv-manifest")) return;
    manifest_.version = in_.number("a version", 1, std::numeric_limits<int32_t>::max());
    if (manifest_.version > Manifest::kVersion) {
      in_.refuse("version ", manifest_.version, " is from a newer clconv, and this one reads up to ",
                 Manifest::kVersion, ": update clconv, or dump the problem again");
    }
    in_.next_line();
  }

  void read_setting() {
    const std::string_view key = in_.word("a key");
    if (key == "options" || key == "variant" || key == "retarget") return read_program_setting(key);
    note(std::string(key));
    if (key == "problem") {
      manifest_.problem = in_.problem();
    } else if (key == "kernel") {
      manifest_.kernel = in_.word("a kernel id");
    } else if (key == "device") {
      manifest_.device = in_.rest_of_line();
    } else if (key == "driver") {
      manifest_.driver = in_.rest_of_line();
    } else if (key == "architecture") {
      manifest_.architecture = in_.rest_of_line();
    } else if (key == "paths") {
      while (in_.has_words()) manifest_.paths.insert(in_.choice<Path>(kPathNames));
    } else if (key == "workspace_bytes") {
      manifest_.workspace_bytes = in_.number(key, 0, kMostBytes);
    } else if (key == "prepared_bytes") {
      manifest_.prepared_bytes = in_.number(key, 1, kMostBytes);
    } else if (key == "launches_digest") {
      launches_digest_ = in_.word("a digest");
    } else {
      in_.refuse("no line of a manifest begins with ", excerpt(key), " before the first launch");
    }
  }

  void note(const std::string& setting) {
    if (!settings_.insert(setting).second) in_.refuse(excerpt(setting), " is given twice");
  }

  void read_program_setting(std::string_view key) {
    const std::string name = read_file_name();
    note(concat(key, ' ', name));
    const size_t index = index_of_program(name);
    if (index == kMostPrograms) in_.refuse("a manifest has at most ", kMostPrograms, " programs");
    if (index == manifest_.programs.size()) manifest_.programs.push_back({name});
    ProgramFile& program = manifest_.programs[index];
    if (key == "options") {
      program.options = in_.rest_of_line();
    } else if (key == "variant") {
      program.variant = in_.word("a digest");
    } else {
      in_.expect("sm_90a");
      program.retarget_to_sm90a = true;
    }
  }

  std::string read_file_name() {
    const std::string_view name = in_.word("a file's name");
    if (!name.ends_with(".cl") || percent_encoded(name, "_.+-") != name) {
      in_.refuse(excerpt(name), " is not the name of a .cl file in this folder, of letters, digits and _.+-");
    }
    return std::string(name);
  }

  size_t index_of_program(const std::string& name) const {
    const std::vector<ProgramFile>& programs = manifest_.programs;
    return static_cast<size_t>(std::ranges::find(programs, name, &ProgramFile::name) - programs.begin());
  }

  /// Reads one with the lines that belong to it, if one comes next.
  bool read_launch() {
    const bool is_kernel = in_.accept("launch");
    if (!is_kernel && !in_.accept("clblast")) return false;
    for (const char* needed : {"problem", "kernel", "workspace_bytes"}) {
      if (!settings_.contains(needed)) in_.refuse("a line that gives the ", needed, " must come before any launch");
    }
    manifest_.launches.push_back(is_kernel ? read_kernel_launch() : read_gemm_launch());
    return true;
  }

  Launch read_kernel_launch() {
    Launch launch;
    const std::string file = read_file_name();
    launch.program = index_of_program(file);
    if (launch.program == manifest_.programs.size()) in_.refuse("no options line names ", file);
    launch.kernel = in_.word("a kernel's name");
    launch.groups = in_.keyed_number("groups", 0, kMostGroups);
    launch.group_size = static_cast<int>(in_.keyed_number("group_size", 1, kLargestGroup));
    if (in_.has_key("part_groups")) launch.part_groups = in_.keyed_number("part_groups", 1, kMostGroups);
    launch.prepares = in_.accept("prepares");
    if (launch.prepares && (!manifest_.problem.constant_w || manifest_.prepared_bytes == 0)) {
      in_.refuse("a launch that prepares needs a problem with constant_w=1, and a line that gives prepared_bytes");
    }
    for (in_.next_line(); std::optional<Argument> argument = read_argument(launch.prepares); in_.next_line()) {
      if (launch.arguments.size() == kMostArguments) in_.refuse("a launch has at most ", kMostArguments, " arguments");
      launch.arguments.push_back(std::move(*argument));
    }
    const auto has_first_group = [](const Argument& argument) {
      const auto* sizes = std::get_if<SizesArgument>(&argument);
      return sizes != nullptr && first_group_index(*sizes);
    };
    if (launch.part_groups > 0 && std::ranges::none_of(launch.arguments, has_first_group)) {
      in_.refuse("the launch of ", launch.kernel, " above has part_groups, but no ", kFirstGroup, " among its sizes");
    }
    return launch;
  }

  std::optional<Argument> read_argument(bool prepares) {
    if (in_.accept("buffer")) return in_.accept("absent") ? Argument(AbsentBuffer{}) : read_buffer(prepares);
    if (in_.accept("float")) return in_.choice<Blend>(std::to_array<std::string_view>({"alpha", "beta"}));
    if (in_.accept("sizes")) return read_sizes();
    if (in_.accept("ticket")) return Ticket{};
    return std::nullopt;
  }

  Role read_role(bool prepares = false) {
    const auto role = in_.choice<Role>(kRoleNames);
    if (prepares && role != Role::w && role != Role::prepared_w) {
      in_.refuse("a launch that prepares has only w and prepared_w, and no ", name_of(role));
    }
    if (role == Role::prepared_w) {
      if (!prepares) in_.refuse("only a launch that prepares has prepared_w: to the others it is w");
      return role;
    }
    const bool exists = role == Role::shifts ? manifest_.problem.op == Op::shift
                                             : role == Role::workspace || shape_of(manifest_.problem, role);
    if (!exists) in_.refuse("the problem has no ", name_of(role));
    return role;
  }

  int64_t bytes_in(Role role) const {
    if (role == Role::prepared_w) return manifest_.prepared_bytes;
    const int64_t given = shape_of(manifest_.problem, role).value_or(TensorShape()).bytes;
    return role == Role::w ? std::max(given, manifest_.prepared_bytes) : given;
  }

  BufferArgument read_buffer(bool prepares) {
    BufferArgument buffer{read_role(prepares), in_.choice<Type>(kTypeNames)};
    if (buffer.role == Role::workspace) {
      in_.expect("at byte");
      buffer.byte_offset = in_.number("a byte of the workspace", 0, manifest_.workspace_bytes);
    } else if (const int64_t bytes = bytes_in(buffer.role); bytes > 0 && in_.accept("at")) {
      in_.expect("byte");
      buffer.byte_offset = in_.number(concat("a byte of ", name_of(buffer.role)), 0, bytes);
    }
    if (buffer.byte_offset % bytes_of(buffer.type) != 0) {
      in_.refuse("an ", name_of(buffer.type), " cannot start at byte ", buffer.byte_offset);
    }
    return buffer;
  }

  SizesArgument read_sizes() {
    using Limits = std::numeric_limits<int64_t>;
    SizesArgument sizes;
    do {
      if (sizes.names.size() == kMostArguments) in_.refuse("an argument has at most ", kMostArguments, " sizes");
      sizes.names.emplace_back(in_.key());
      sizes.values.push_back(in_.number("a whole number", Limits::min(), Limits::max()));
    } while (in_.has_words());
    return sizes;
  }

  Launch read_gemm_launch() {
    Gemm gemm;
    in_.expect("sgemm");
    gemm.m = in_.keyed_number("m", 1, kLongestSide);
    gemm.n = in_.keyed_number("n", 1, kLongestSide);
    gemm.k = in_.keyed_number("k", 1, kLongestSide);
    gemm.blends = in_.accept("blends");
    gemm.accumulates = in_.accept("accumulates");
    gemm.a = read_matrix(gemm.m, gemm.k);
    gemm.b = read_matrix(gemm.k, gemm.n);
    gemm.c = read_matrix(gemm.m, gemm.n);
    if (gemm.c.role != Role::workspace && gemm.c.role != result_role(manifest_.problem)) {
      in_.refuse("the product would overwrite ", name_of(gemm.c.role), ", which is an input");
    }
    read_scratch(gemm);
    in_.next_line();
    manifest_.paths.insert(Path::clblast);
    return {.kernel = "sgemm", .groups = 1, .arguments = {}, .gemm = gemm};
  }

  GemmMatrix read_matrix(int64_t rows, int64_t columns) {
    GemmMatrix matrix;
    in_.next_line();
    in_.expect("matrix");
    matrix.role = read_role();
    in_.expect("at element");
    matrix.offset = in_.number("an element", 0, kLongestSide);
    in_.expect("pitch");
    matrix.pitch = in_.number("a pitch", 1, kLongestSide);
    matrix.row_major = in_.choice<bool>(std::to_array<std::string_view>({"column-major", "row-major"}));

    const auto [lines, length] = matrix.row_major ? std::pair(rows, columns) : std::pair(columns, rows);
    if (matrix.pitch < length) in_.refuse("the pitch is less than the ", length, " elements that lie side by side");
    if (const int64_t floats = floats_in(matrix.role); matrix.offset + (lines - 1) * matrix.pitch + length > floats) {
      in_.refuse("a matrix of ", rows, 'x', columns, " passes the ", floats, " f32 elements of ", name_of(matrix.role));
    }
    return matrix;
  }

  int64_t floats_in(Role role) const {
    if (role == Role::workspace) return manifest_.workspace_bytes / kFloat;
    if (role == Role::w && manifest_.prepared_bytes > 0) return manifest_.prepared_bytes / kFloat;
    const std::optional<TensorShape> shape = shape_of(manifest_.problem, role);
    return shape && shape->type == Type::f32 ? shape->bytes / kFloat : 0;
  }

  void read_scratch(Gemm& gemm) {
    if (manifest_.version == 1) {
      if (!first_gemm_) first_gemm_ = gemm;
      place_scratch_of_version_1(*first_gemm_, gemm);
    } else {
      in_.next_line();
      in_.expect("scratch at byte");
      gemm.scratch_offset = in_.number("a byte of the workspace", 0, manifest_.workspace_bytes);
      in_.expect("bytes");
      gemm.scratch_bytes = in_.number("a size", Gemm::kScratchSlack + 1, kMostBytes);
    }
    if (gemm.scratch_offset + gemm.scratch_bytes > manifest_.workspace_bytes) {
      in_.refuse("CLBlast's scratch ends at byte ", gemm.scratch_offset + gemm.scratch_bytes, ", past workspace_bytes ",
                 manifest_.workspace_bytes);
    }
  }

  LineScanner in_;
  Manifest manifest_;
  std::set<std::string> settings_;  // that have been read
  std::string launches_digest_;
  std::optional<Gemm> first_gemm_;
};

}  // namespace

std::string text_of(const Manifest& manifest) {
  std::string text = concat("clconv-manifest ", Manifest::kVersion, '\n');
  const auto add = [&](std::string_view key, const std::string& value) {
    if (!value.empty()) text += concat(key, ' ', replace_all(value, "\n", " "), '\n');
  };
  std::vector<std::string_view> paths;
  paths.reserve(manifest.paths.size());
  for (const Path path : manifest.paths) paths.push_back(name_of(path));

  add("problem", text_of(manifest.problem));
  add("kernel", manifest.kernel);
  add("device", manifest.device);
  add("driver", manifest.driver);
  add("architecture", manifest.architecture);
  add("paths", join(paths, " "));
  add("workspace_bytes", concat(manifest.workspace_bytes));
  if (manifest.prepared_bytes > 0) add("prepared_bytes", concat(manifest.prepared_bytes));
  if (!manifest.launches_edited) add("launches_digest", digest_of_launches(manifest));
  for (const ProgramFile& program : manifest.programs) {
    text += concat("\noptions ", program.name, ' ', program.options, '\n');
    add("variant " + program.name, program.variant);
    if (program.retarget_to_sm90a) add("retarget " + program.name, "sm_90a");
  }
  return text + text_of_launches(manifest);
}

Manifest parse_manifest(std::string_view text, std::string_view path) {
  if (text.find('\0') != std::string_view::npos) {
    fail(Status::file_error, path, " is binary or UTF-16: save it as UTF-8 text");
  }
  return ManifestReader(text, path).read();
}

}  // namespace clconv::core
