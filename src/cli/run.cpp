#include <algorithm>
#include <array>
#include <optional>
#include <tuple>
#include <utility>

#include "base/error.hpp"
#include "cli/commands.hpp"
#include "cli/infer_sizes.hpp"
#include "cli/output_file.hpp"
#include "cli/session.hpp"
#include "engine/dump_folder.hpp"
#include "formats/listed_problem.hpp"
#include "formats/problem_list.hpp"
#include "problem/problem_text.hpp"
#include "problem/shapes.hpp"
#include "reference/reference.hpp"

namespace clconv::cli {
namespace {

/// A list or a foreign form must hold one whole problem. Plain words may leave sizes out.
std::string words_of(const std::vector<std::string>& arguments) {
  const auto is_word = [](const std::string& text) {
    return text.empty() || (text.find('=') != std::string::npos && text.find_first_of("@-") > text.find('='));
  };
  std::string words = core::join(arguments, " ");
  if (std::ranges::all_of(arguments, is_word)) return words;
  const std::vector<core::Problem> listed = core::read_problems(arguments);
  if (listed.size() > 1) core::refuse_argument(words, " holds ", listed.size(), " problems; `run` takes one");
  return core::text_of(listed.front());
}

core::Pass pass_of(const RunFiles& files, std::optional<core::Pass> stated) {
  constexpr std::array kFilesOfPass = {"--x --w", "--w --dy", "--x --dy"};
  std::vector<std::string> options;
  if (!files.x.empty()) options.emplace_back("--x");
  if (!files.w.empty()) options.emplace_back("--w");
  if (!files.dy.empty()) options.emplace_back("--dy");
  const std::string given = core::join(options, " ");
  for (size_t index = 0; index < kFilesOfPass.size(); ++index) {
    const auto pass = static_cast<core::Pass>(index);
    if (given == kFilesOfPass.at(index) && pass == stated.value_or(pass)) return pass;
    if (pass == stated) core::refuse_argument("pass=", core::name_of(pass), " takes exactly ", kFilesOfPass.at(index));
  }
  core::refuse_argument("give --x --w for fwd, --dy --w for bwd-data, or --x --dy for bwd-weights");
}

/// The folder's only dump in this pass. With several, the words must choose, if only by their defaults.
std::optional<core::DumpedPlan> dump_in_pass(const std::string& folder, core::Pass pass, Console& console) {
  std::vector<core::DumpedPlan> dumps = core::plans_in(folder);
  std::erase_if(dumps, [&](const auto& dump) { return dump.manifest.problem.pass.value_or(core::Pass::fwd) != pass; });
  if (dumps.size() == 1) return dumps.front();
  if (dumps.empty()) return std::nullopt;
  console.remark(core::concat("clconv: warning: ", folder, " holds ", dumps.size(), " dumps of ", core::name_of(pass),
                              ", so its problem is not taken: name a subfolder, or give the words"));
  return std::nullopt;
}

/// Without the sizes that the files supply.
std::string words_for_files(core::Problem problem) {
  core::shorten_axes(problem);
  problem.n = core::Problem().n;
  if (problem.pass != core::Pass::bwd_data || problem.stride.empty()) problem.in.clear();
  return core::text_of(problem);
}

/// A file switches its part of the prologue or the epilogue on.
void take_steps(core::Problem& problem, const RunFiles& files) {
  problem.in_affine |= !files.in_scales.empty() || !files.in_shifts.empty();
  problem.bias |= !files.bias.empty() || !files.out_bias.empty();
  problem.scales |= !files.scales.empty();
  if (!files.slopes.empty() && problem.act == core::Activation::none) problem.act = core::Activation::prelu;
  if (!files.residual.empty() && problem.residual == core::Residual::none) {
    if (problem.act != core::Activation::none) {
      core::refuse_argument("--residual may come before or after act=", core::name_of(problem.act),
                            "; add residual=pre or residual=post");
    }
    problem.residual = core::Residual::pre;
  }
}

/// So does a zero point. As in ONNX, y's zero point may give the result its type.
void take_zero_points(core::Problem& problem, const RunFiles& files, const TensorFile* w_zero,
                      const TensorFile* y_zero) {
  problem.x_zero |= !files.x_zero.empty();
  if (w_zero != nullptr && problem.w_zero == core::FilterZero::none) {
    problem.w_zero =
        w_zero->array.data.size() > w_zero->array.item_bytes ? core::FilterZero::channel : core::FilterZero::tensor;
  }
  problem.y_zero |= y_zero != nullptr;
  if (y_zero != nullptr && !problem.out_type) problem.out_type = y_zero->byte_type();
}

/// Files of uint8 are often pictures, so they count as reals unless something asks for integers.
bool takes_bytes_as_reals(const core::Problem& problem) {
  return (problem.type == core::Type::u8 || problem.w_type == core::Type::u8) && !core::has_zero_points(problem) &&
         !core::is_integer(problem.out_type.value_or(core::Type::f32));
}

/// All that a run reads.
struct Job {
  Job(const Options& options, Console& console);

  const TensorFile* file(core::Role role) const {
    const auto found = std::ranges::find(files, role, &TensorFile::role);
    return found == files.end() ? nullptr : &*found;
  }

  std::vector<TensorFile> files;
  core::Problem problem;
  std::vector<int32_t> shifts;
  std::string from_dump;
};

Job::Job(const Options& options, Console& console) : from_dump(options.from_dump) {
  const RunFiles& paths = options.files;
  const auto read = [&](const char* option, const std::string& path, core::Role role) {
    if (path.empty()) return false;
    files.push_back(TensorFile::read(option, path, role));
    return true;
  };
  std::string words = words_of(options.problems);
  const core::Pass pass = pass_of(paths, core::parse_problem(words).pass);
  if (const std::optional dump =
          words.empty() && !from_dump.empty() ? dump_in_pass(from_dump, pass, console) : std::nullopt) {
    words = words_for_files(dump->manifest.problem);
    from_dump = dump->folder;
  }
  read("--x", paths.x, core::Role::x);
  read("--w", paths.w, core::Role::w);
  read("--dy", paths.dy, core::Role::y);
  problem = infer_problem(words, {file(core::Role::x), file(core::Role::w), file(core::Role::y)});
  problem.pass = pass;
  take_steps(problem, paths);
  const std::array zero_points = {std::tuple("--x-zero", paths.x_zero, core::Role::x_zero),
                                  std::tuple("--w-zero", paths.w_zero, core::Role::w_zero),
                                  std::tuple("--y-zero", paths.y_zero, core::Role::y_zero)};
  for (const auto& [option, value, role] : zero_points) {
    if (!value.empty()) files.push_back(TensorFile::read_or_parse(option, value, role));
  }
  take_zero_points(problem, paths, file(core::Role::w_zero), file(core::Role::y_zero));
  if (takes_bytes_as_reals(problem) && !core::has_key(words, "type") && !core::has_key(words, "w_type")) {
    problem.type = core::Type::f32;
    problem.w_type.reset();
  }
  core::validate(problem);

  const auto read_if_needed = [&](const char* option, const std::string& path, core::Role role) {
    const std::optional<core::TensorShape> shape = core::shape_of(problem, role);
    if (read(option, path, role) || !shape || (shape->written && options.beta == 0)) return;
    core::refuse_argument(shape->written ? "--beta scales an earlier " : "this problem reads ", core::name_of(role),
                          "; add ", option, " FILE");
  };
  read_if_needed("--init", paths.init, core::result_role(problem));
  read_if_needed("--bias", paths.bias, core::Role::bias);
  read_if_needed("--scales", paths.scales, core::Role::scales);
  read_if_needed("--slopes", paths.slopes, core::Role::slopes);
  read_if_needed("--residual", paths.residual, core::Role::residual);
  read_if_needed("--in-scales", paths.in_scales, core::Role::in_scales);
  read_if_needed("--in-shifts", paths.in_shifts, core::Role::in_shifts);
  for (const auto& [option, value, role] : zero_points) {
    if (value.empty()) read_if_needed(option, value, role);
  }
  for (const TensorFile& each : files) check_shape(problem, each);
  if (!paths.shifts.empty())
    shifts = shifts_from(problem, TensorFile::read("--shifts", paths.shifts, core::Role::shifts));
}

/// Runs the job, and keeps its tensors on the device.
class Launch {
 public:
  Launch(const Job& job, const Options& options, Console& console) : session_(options, console), problem_(job.problem) {
    Tensors tensors;
    for (const core::Role role : core::kCallerRoles) {
      const TensorFile* file = job.file(role);
      const std::string contents = file != nullptr ? buffer_from(problem_, *file) : "";
      buffers_.push_back(allocate(bytes_of(role), file != nullptr ? contents.data() : nullptr));
      tensors[static_cast<Role>(role)] = buffers_.back().get();
    }
    Plan plan(session_.engine, Problem(core::text_of(problem_)),
              {core::join(options.kernels, ""), job.shifts, job.from_dump});
    const core::ClBuffer workspace = allocate(plan.workspace_bytes(), nullptr);
    if (problem_.constant_w) {
      plan = plan.prepared(session_.queue.get(), std::exchange(tensors.w, {}),
                           allocate(plan.prepared_w_bytes(), nullptr).get());
    }
    plan.enqueue(session_.queue.get(), tensors, workspace.get(), {}, {options.alpha, options.beta}).wait();
    summary_ = core::concat(core::name_of(problem_.pass.value_or(core::Pass::fwd)), " by ", plan.kernel(), " on ",
                            session_.engine.info().device);
  }

  NpyArray download(core::Role role) const {
    std::string contents(bytes_of(role), '\0');
    if (!contents.empty()) {
      core::check_cl(clEnqueueReadBuffer(session_.queue.get(), buffers_.at(static_cast<size_t>(role)).get(), CL_TRUE, 0,
                                         contents.size(), contents.data(), 0, nullptr, nullptr),
                     "clEnqueueReadBuffer");
    }
    return array_from(problem_, role, contents);
  }

  const std::string& summary() const { return summary_; }

 private:
  size_t bytes_of(core::Role role) const {
    return static_cast<size_t>(core::shape_of(problem_, role).value_or(core::TensorShape()).bytes);
  }
  core::ClBuffer allocate(size_t bytes, const void* contents) const {
    return bytes == 0 ? core::ClBuffer() : core::create_buffer(session_.context.get(), bytes, contents);
  }

  Session session_;
  core::Problem problem_;
  std::vector<core::ClBuffer> buffers_;  // by role
  std::string summary_;
};

}  // namespace

Exit run_command(const Options& options, Console& console) {
  const Job job(options, console);
  const bool has_bias_gradient = job.problem.bias && job.problem.pass == core::Pass::bwd_weights;
  if (has_bias_gradient == options.files.out_bias.empty()) {
    core::refuse_argument(has_bias_gradient
                              ? "bias=1 in bwd-weights writes the bias gradient; add --out-bias FILE"
                              : "--out-bias is for the bias gradient of bwd-weights; leave it out, or give --x --dy");
  }
  OutputFile result_file("--out", options.out);
  std::optional<OutputFile> bias_file;
  if (has_bias_gradient) bias_file.emplace("--out-bias", options.files.out_bias);
  if (bias_file && bias_file->destination() == result_file.destination()) {
    core::refuse_argument("--out and --out-bias are both ", options.out, "; give two files");
  }

  const Launch launch(job, options, console);
  const NpyArray result = launch.download(core::result_role(job.problem));
  result_file.stage(npy_bytes(result));
  if (bias_file) {
    bias_file->stage(npy_bytes(launch.download(core::Role::bias)));
    bias_file->commit();
  }
  result_file.commit();
  console.remark(core::concat("wrote ", options.out, ", ", core::name_of(core::result_type(job.problem)), ' ',
                              shape_text(result.shape), ": ", launch.summary()));
  return Exit::success;
}

}  // namespace clconv::cli
