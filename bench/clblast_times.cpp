// Times CLBlast's Convgemm, and checks its result, exactly as `clconv bench` does for a plan.
#include <clblast.h>

#include <algorithm>

#include "base/text.hpp"
#include "cli/sweep.hpp"
#include "harness.hpp"
#include "problem/shapes.hpp"
#include "trial/trial.hpp"

namespace clconv::bench {
namespace {

bool suits_convgemm(const core::Problem& problem) {
  const auto is_padded_evenly = [](const core::Axis& axis) { return axis.pad >= 0 && axis.pad == axis.pad_end; };
  return problem.pass == core::Pass::fwd && problem.in.size() <= 2 && problem.groups == 1 &&
         problem.type == core::Type::f32 && core::result_type(problem) == core::Type::f32 &&
         problem.layout == core::Layout::nchw && core::filter_layout_of(problem) == core::FilterLayout::kcrs &&
         std::ranges::all_of(core::axes_of(problem), is_padded_evenly);
}

core::Subject convgemm(const core::Problem& problem) {
  const std::vector<core::Axis> axes = core::axes_of(problem);
  const core::Axis height = axes.size() == 2 ? axes.front() : core::Axis();
  const core::Axis width = axes.back();
  return {.enqueue = [=](const core::TrialCall& call) {
    const auto tensor = [&](core::Role role) {
      return *std::ranges::find(call.tensors, role, &core::TrialTensor::role);
    };
    const core::TrialTensor x = tensor(core::Role::x);
    const core::TrialTensor w = tensor(core::Role::w);
    const core::TrialTensor y = tensor(core::Role::y);
    cl_command_queue queue = call.queue;
    const clblast::StatusCode status = clblast::Convgemm<float>(
        clblast::KernelMode::kCrossCorrelation, problem.c.value_or(0), height.in, width.in, height.filter, width.filter,
        height.pad, width.pad, height.stride, width.stride, height.dilation, width.dilation, problem.k.value_or(0),
        problem.n, x.buffer, x.offset, w.buffer, w.offset, y.buffer, y.offset, &queue);
    if (status != clblast::StatusCode::kSuccess) {
      throw std::runtime_error(core::concat("Convgemm returned ", static_cast<int>(status)));
    }
  }};
}

void time_clblast(const cli::Options& options, cli::Console& console) {
  const std::vector<cli::Case> cases = cli::read_cases(options);
  cl_device_id device = find_device(options.device);
  const core::ClContext context = core::create_context(device);
  core::Testbed testbed(context.get(), device);
  time_cases(cases, core::cl_info<std::string>(device, CL_DEVICE_NAME), console, [&](const core::Problem& problem) {
    if (!suits_convgemm(problem))
      throw std::runtime_error("Convgemm is forward only, in f32 NCHW, with no groups or 3D");
    core::Trial trial(testbed, problem, core::TrialOptions::for_timing());
    const core::Subject subject = convgemm(problem);
    const core::Verdict verdict = trial.verify(subject);
    if (!verdict.passed()) throw std::runtime_error(verdict.failure);
    return trial.time(subject, cli::timing_of(options)).median_us;
  });
  clblast::ClearCache();  // its programs would otherwise be released after the driver has shut down
}

}  // namespace
}  // namespace clconv::bench

int main(int argc, char** argv) { return clconv::bench::run_program(argc, argv, clconv::bench::time_clblast); }
