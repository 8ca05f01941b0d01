#pragma once

#include <span>
#include <string_view>

namespace clconv::core {

struct KernelFile {
  std::string_view path;  // under cl_kernels/
  std::string_view text;
};

/// The build generates this from cl_kernels/.
std::span<const KernelFile> kernel_files();

}  // namespace clconv::core
