// CLBlast's GEMM. The library is loaded at run time, so clconv builds and runs without it.
#pragma once

#include <cstddef>

#include "recipe/recipe.hpp"
#include "runtime/bindings.hpp"
#include "runtime/compiler.hpp"

namespace clconv::core {

class Clblast {
 public:
  static bool is_installed() { return load() != nullptr; }

  /// Has CLBlast compile its kernels now, and not in the first call. Throws Status::build_failed.
  explicit Clblast(const Site& site);

  void enqueue(const Gemm& gemm, const Bindings& bindings, const Submission& submission) const;

 private:
  /// CLBlastSgemmWithTempBuffer of clblast_c.h.
  using Sgemm = int (*)(int layout, int a_transpose, int b_transpose, size_t m, size_t n, size_t k, float alpha,
                        cl_mem a, size_t a_offset, size_t a_pitch, cl_mem b, size_t b_offset, size_t b_pitch,
                        float beta, cl_mem c, size_t c_offset, size_t c_pitch, cl_command_queue* queue, cl_event* event,
                        cl_mem scratch);

  static Sgemm load();
  void warm_up(const Site& site) const;
  ClBuffer scratch_for(const Gemm& gemm, const BoundBuffer& workspace) const;

  Sgemm sgemm_;
  int64_t origin_alignment_;  // of a sub-buffer, in bytes
};

}  // namespace clconv::core
