// What the command line says. docs/tool.md describes each option.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace clconv::cli {

/// The paths that `run` reads and writes, besides `--out`. An empty one was not given.
struct RunFiles {
  std::string x, w, dy, bias, scales, slopes, residual, shifts, init, out_bias;
  std::string in_scales, in_shifts;
  std::string x_zero, w_zero, y_zero;  // or numbers
};

struct Options {
  std::vector<std::string> problems;

  std::string device, target, choose_as;
  std::optional<std::string> cache_dir, disable;
  std::string enable;
  bool enables_clblast = true;  // besides those
  std::string bundle;
  std::string start = "full";

  std::vector<std::string> kernels;
  bool all_kernels = false;
  bool network = false;
  size_t top = 0;
  std::string from_dump;
  size_t jobs = 0;  // 0: one for each core

  int repeat = 1;
  bool json = false, csv = false, quick = false;
  std::string trace;
  bool machine_code = false, ptx = false;

  std::string out;
  bool force = false;
  RunFiles files;
  float alpha = 1, beta = 0;

  double seconds = 2;
  std::string import_file, export_file;
};

}  // namespace clconv::cli
