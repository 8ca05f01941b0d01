#include "engine/old_launches.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <string>
#include <string_view>

#include "base/text.hpp"

namespace clconv::core {
namespace {

/// The start of a size's name, in the kernels that `kernels` lists by the starts of theirs.
struct Renaming {
  std::string_view kernels, old, now;
};

constexpr std::string_view kStencils = "depthwise_ grouped_";
constexpr std::string_view kSliding = "tiled_correlate tiled_few_";

constexpr auto kRenamings = std::to_array<Renaming>({
    {"igemm", "row_tiles", "m_tiles"},
    {"winograd_from_points", "side_", "result_"},
    {"tiled_gradient", "out_extents", "row_extents"},
    {kSliding, "result_extents", "row_extents"},
    {"tiled_correlate tiled_few_in", "source_", "patch_"},
    {"tiled_few_out", "source_extents_w", "row_extents_w"},
    {"tiled_few_out", "source_strides", "source_row_strides"},
    {"tiled_few_out", "source_channel_stride", "source_term_strides_w"},
    {kSliding, "result_channel_stride", "result_column_stride"},
    {kSliding, "residual_channel_stride", "residual_column_stride"},
    {kStencils, "batch", "row_extents_w"},
    {kStencils, "source_w", "source_extents_x"},
    {kStencils, "source_h", "source_extents_y"},
    {kStencils, "source_d", "source_extents_z"},
    {kStencils, "target_w", "row_extents_x"},
    {kStencils, "target_h", "row_extents_y"},
    {kStencils, "target_d", "row_extents_z"},
    {kStencils, "source_stride_w", "source_row_strides_x"},
    {kStencils, "source_stride_h", "source_row_strides_y"},
    {kStencils, "source_stride_d", "source_row_strides_z"},
    {kStencils, "source_stride_n", "source_row_strides_w"},
    {kStencils, "source_stride_c", "source_term_strides_w"},
    {kStencils, "target_stride_w", "result_strides_x"},
    {kStencils, "target_stride_h", "result_strides_y"},
    {kStencils, "target_stride_d", "result_strides_z"},
    {kStencils, "target_stride_n", "result_strides_w"},
    {kStencils, "target_stride_c", "result_column_stride"},
    {kStencils, "residual_stride_w", "residual_strides_x"},
    {kStencils, "residual_stride_h", "residual_strides_y"},
    {kStencils, "residual_stride_d", "residual_strides_z"},
    {kStencils, "residual_stride_n", "residual_strides_w"},
    {kStencils, "residual_stride_c", "residual_column_stride"},
});

/// Where today's kernel has no such size, the old one took it without reading it.
constexpr auto kUnread = std::to_array<std::string_view>({"image_extents_x", "image_extents_y", "tiles", "unused"});

std::string name_today(std::string_view kernel, std::string_view name) {
  const auto names_kernel = [&](std::string_view start) { return kernel.starts_with(start); };
  for (const auto& [kernels, old, now] : kRenamings) {
    if (name.starts_with(old) && std::ranges::any_of(split(kernels, ' '), names_kernel))
      return concat(now, name.substr(old.size()));
  }
  return std::string(name);
}

/// Returns whether `now` accounts for all of them.
bool renumber(SizesArgument& sizes, const Launch& now) {
  std::map<std::string_view, int64_t> known;
  for (const SizesArgument* list : {&std::get<SizesArgument>(now.arguments.back()), &now.unread_sizes}) {
    for (size_t index = 0; index < list->names.size(); ++index) known[list->names[index]] = list->values[index];
  }
  for (size_t index = 0; index < sizes.names.size(); ++index) {
    const auto found = known.find(name_today(now.kernel, sizes.names[index]));
    if (found != known.end()) {
      sizes.values[index] = found->second;
    } else if (std::ranges::count(kUnread, sizes.names[index]) == 0) {
      return false;
    }
  }
  return true;
}

/// `old` with the numbers of `now`, if that has them all.
std::optional<Launch> renumbered(Launch old, const Launch& now) {
  if (old.gemm || now.gemm || old.kernel != now.kernel || old.group_size != now.group_size) return {};
  old.groups = now.groups;
  const auto in_workspace = [](const Argument& argument) {
    const auto* buffer = std::get_if<BufferArgument>(&argument);
    return buffer != nullptr && buffer->role == Role::workspace;
  };
  auto next = now.arguments.begin();
  for (Argument& argument : old.arguments) {
    if (in_workspace(argument)) {
      next = std::find_if(next, now.arguments.end(), in_workspace);
      if (next == now.arguments.end()) return {};
      argument = *next++;
    }
    auto* sizes = std::get_if<SizesArgument>(&argument);
    if (sizes != nullptr && !renumber(*sizes, now)) return {};
  }
  return old;
}

}  // namespace

std::optional<std::vector<Launch>> old_launches(const Manifest& manifest, const Recipe& dumped, const Recipe& wanted) {
  if (manifest.launches.size() != dumped.launches.size()) return {};
  std::vector<const Launch*> old_of_program(dumped.programs.size());
  for (size_t index = 0; index < dumped.launches.size(); ++index) {
    const Launch &old = manifest.launches[index], &now = dumped.launches[index];
    if (old.gemm && now.gemm) continue;
    if (renumbered(old, now) != old) return {};
    old_of_program[now.program] = &old;
  }

  std::vector<Launch> launches;
  for (const Launch& now : wanted.launches) {
    std::optional<Launch> launch = now;
    if (!now.gemm) {
      const auto program = std::ranges::find(dumped.programs, wanted.programs[now.program]);
      if (program == dumped.programs.end()) return {};
      launch = renumbered(*old_of_program[program - dumped.programs.begin()], now);
    }
    if (!launch) return {};
    launches.push_back(std::move(*launch));
  }
  return launches;
}

}  // namespace clconv::core
