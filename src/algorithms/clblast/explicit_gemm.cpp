#include "algorithms/clblast/explicit_gemm.hpp"

#include <algorithm>

#include "algorithms/clblast/matrix_view.hpp"
#include "algorithms/common/correlation.hpp"
#include "algorithms/common/cost_model.hpp"
#include "algorithms/common/long_sum.hpp"
#include "algorithms/common/output.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core {
namespace {

constexpr int64_t kLongestSum = 8192;  // longer ones go chunk by chunk, which keeps their rounding error small
constexpr int64_t kWorkspaceGoal = 48 << 20;
constexpr int64_t kMostProducts = 1024;
constexpr int64_t kLargestTile = 128;  // CLBlast pads its own copies of the matrices to whole tiles
constexpr int64_t kFloat = bytes_of(Type::f32);

bool channel_is_fastest(const Tensor& tensor, int channel_dim) {
  const auto is_slower = [&](int dim) {
    return tensor.dims[dim].size == 1 || tensor.dims[dim].stride > tensor.dims[channel_dim].stride;
  };
  return is_slower(kDepth) && is_slower(kHeight) && is_slower(kWidth);
}

/// Whether the rows or the terms simply walk along the source.
bool is_pointwise(const Correlation& sum) {
  for (int index = 0; index < 3; ++index) {
    const CorrelationAxis& axis = sum.axes[index];
    const bool walks = axis.terms == 1 ? axis.rows == 1 || axis.row_step == 1 : axis.rows == 1 && axis.term_step == 1;
    if (!walks || axis.origin != 0 || axis.rows * axis.terms > sum.source.dims[kDepth + index].size) return false;
  }
  return true;
}

/// Divides an index into pieces of at most `longest` that never cross a multiple of `run`.
struct Cut {
  int64_t size = 1, run = 1, longest = 1;

  Piece piece_at(int64_t first) const { return {first, std::min(longest, run - first % run)}; }
  int64_t pieces() const { return size / run * ceil_div(run, longest); }
};

/// One of the product's matrices, which is used where it lies if it can be, and else staged in the workspace.
struct Operand {
  MatrixView view;
  bool staged = true;
  int64_t chunk_offset = 0;  // in bytes

  /// A chunk has the tensor's own order, so that neighbouring work-items move neighbouring elements.
  bool inner_is_fastest() const { return view.inner.stride() <= view.outer.stride(); }

  bool is_addressable(const Cut& outer, const Cut& inner) const {
    return view.outer.run() % outer.run == 0 && view.inner.run() % inner.run == 0 &&
           view.part(outer.piece_at(0), inner.piece_at(0));
  }

  GemmMatrix part(Piece outer, Piece inner) const {
    const GemmMatrix chunk{Role::workspace, chunk_offset / kFloat, inner_is_fastest() ? inner.count : outer.count,
                           inner_is_fastest()};
    return staged ? chunk : view.part(outer, inner).value_or(chunk);
  }
};

class ExplicitGemm {
 public:
  ExplicitGemm(const Conv& conv, const DeviceInfo& device, bool direct)
      : conv_(conv), device_(device), sum_(correlation_of(conv)) {
    check_problem();
    view_operands();
    rows_ = {result_.view.outer.size(), direct ? source_.view.outer.run() : result_.view.outer.size()};
    terms_ = {factor_.view.outer.size(), direct ? source_.view.inner.run() : factor_.view.outer.size()};
    columns_ = {sum_.columns(), sum_.columns(), sum_.columns()};
    rows_.longest = rows_.run;
    terms_.longest = std::min({terms_.run, kLongestSum, accurate_terms(conv)});

    const Epilogue& epilogue = conv.epilogue;
    const bool only_blends = !epilogue.bias && !epilogue.scales && epilogue.residual == Residual::none &&
                             epilogue.act.kind == Activation::none;
    require(!direct || (is_pointwise(sum_) && source_.is_addressable(rows_, terms_)), "the input is not a matrix");
    source_.staged = !direct;
    factor_.staged = !factor_.is_addressable(terms_, columns_);
    result_.staged = !only_blends || conv.result().type != Type::f32 || !result_.is_addressable(rows_, columns_);

    while (workspace_bytes() > std::min(conv.workspace_limit, kWorkspaceGoal)) {
      int64_t& longer = rows_.longest > terms_.longest ? rows_.longest : terms_.longest;
      if (longer <= kLargestTile) break;
      longer = round_up(longer / 2, kLargestTile);
    }
    require(products() <= kMostProducts, "would take ", products(), " separate products");
    require(!conv.has_f32_bound || terms_.pieces() <= kMostAccurateSplits, "would add up ", terms_.pieces(),
            " products in a row, too many for the error bound");
  }

  double seconds() const {
    constexpr double kCpuShareOfPeak = 0.01, kGpuShareOfPeak = 0.25;
    constexpr double kWorkspacePasses = 3, kLaunches = 6;  // for each product
    constexpr int64_t kTileSide = 32;
    const double share_of_peak = device_.is_cpu ? kCpuShareOfPeak : kGpuShareOfPeak;
    const double fmas = product(round_up(rows_.size, kTileSide), terms_.size, round_up(columns_.size, kTileSide));
    const double copies = kWorkspacePasses * product(products(), workspace_bytes());
    return fmas / (share_of_peak * device_.compute_units * device_.unit_fmas * device_.clock_hz) +
           (tensor_bytes(conv_) + copies) / device_.memory_bytes_per_second +
           product(products(), kLaunches, device_.launch_seconds);
  }

  void append_to(Recipe& recipe) {
    recipe.paths.insert(Path::clblast);
    if (source_.staged) source_.chunk_offset = recipe.reserve(rows_.longest * terms_.longest * kFloat);
    if (factor_.staged) factor_.chunk_offset = recipe.reserve(terms_.longest * columns_.size * kFloat);
    if (result_.staged) result_.chunk_offset = recipe.reserve(rows_.longest * columns_.size * kFloat);
    scratch_offset_ = recipe.reserve(scratch_bytes());
    for (int64_t row = 0; row < rows_.size; row += rows_.piece_at(row).count) append_rows(rows_.piece_at(row), recipe);
  }

 private:
  void check_problem() const {
    require_path(device_, Path::clblast);
    require(sum_.axes[0].divisor * sum_.axes[1].divisor * sum_.axes[2].divisor == 1,
            "would multiply the zeros between the elements of its input");
    for (const Tensor* tensor : {&conv_.x, &conv_.w, &conv_.y}) {
      require(tensor->span() > 0 && tensor->span() < (1 << 30), "takes tensors of 1 to 2^30 elements");
    }
  }

  void view_operands() {
    const auto &source = sum_.source, &factor = sum_.factor, &result = sum_.result;
    const auto rows_of = [&](const Tensor& tensor) {
      return MatrixIndex::over(result, tensor, kOuter, channel_is_fastest(result, kOuter));
    };
    const auto terms_of = [&](const Tensor& tensor) {
      return MatrixIndex::over(factor, tensor, kChannel, channel_is_fastest(factor, kChannel));
    };
    source_.view = {source, rows_of(source), terms_of(source)};
    factor_.view = {factor, terms_of(factor), {{factor.dims[kOuter], Dim{}, Dim{}, Dim{}}}};
    result_.view = {result, rows_of(result), {{result.dims[kChannel], Dim{}, Dim{}, Dim{}}}};
  }

  int64_t products() const { return rows_.pieces() * terms_.pieces(); }

  int64_t scratch_bytes() const {
    const int64_t m = round_up(rows_.longest, kLargestTile), k = round_up(terms_.longest, kLargestTile);
    const int64_t n = round_up(columns_.size, kLargestTile);
    return (m * k + k * n + m * n) * kFloat + Gemm::kScratchSlack;
  }

  int64_t workspace_bytes() const {
    const int64_t m = rows_.longest, k = terms_.longest, n = columns_.size;
    const int64_t chunks = (source_.staged ? m * k : 0) + (factor_.staged ? k * n : 0) + (result_.staged ? m * n : 0);
    return chunks * kFloat + scratch_bytes() + 3 * kWorkspaceAlignment;
  }

  void append_rows(Piece rows, Recipe& recipe) const {
    const Piece columns = columns_.piece_at(0);
    for (int64_t term = 0; term < terms_.size; term += terms_.piece_at(term).count) {
      const Piece terms = terms_.piece_at(term);
      const bool still_packed = rows.first > 0 && terms_.pieces() == 1;
      if (source_.staged) append_move("clblast/unfold_source.cl", source_, rows, terms, recipe);
      if (factor_.staged && !still_packed) append_move("clblast/pack_factor.cl", factor_, terms, columns, recipe);
      const Gemm gemm{.m = rows.count,
                      .n = columns.count,
                      .k = terms.count,
                      .a = source_.part(rows, terms),
                      .b = factor_.part(terms, columns),
                      .c = result_.part(rows, columns),
                      .blends = !result_.staged && conv_.epilogue.blends,
                      .accumulates = term > 0,
                      .scratch_offset = scratch_offset_,
                      .scratch_bytes = scratch_bytes()};
      recipe.launches.push_back({.kernel = "sgemm", .groups = 1, .arguments = {}, .gemm = gemm});
    }
    if (result_.staged) append_move("clblast/store_sums.cl", result_, rows, columns, recipe);
  }

  /// The launch that fills an operand's chunk, or empties the result's.
  void append_move(const std::string& path, const Operand& operand, Piece outer, Piece inner, Recipe& recipe) const {
    const size_t stem = path.find('/') + 1;
    KernelBuilder kernel = start_kernel(path.substr(stem, path.find('.') - stem), path, conv_, device_);
    kernel.define("ROW_CHANNEL_IS_FASTEST", channel_is_fastest(sum_.result, kOuter));
    kernel.define("TERM_CHANNEL_IS_FASTEST", channel_is_fastest(sum_.factor, kChannel));
    kernel.define("INNER_IS_FASTEST", operand.inner_is_fastest());
    kernel.size("FIRST_OUTER", outer.first);
    kernel.size("FIRST_INNER", inner.first);
    kernel.size("OUTER_COUNT", outer.count);
    kernel.size("INNER_COUNT", inner.count);
    kernel.cover(product(rows_.longest + columns_.size, terms_.longest + columns_.size));
    describe(sum_, kernel);
    add_operands(sum_, kernel);
    add_buffer({.dims = {}, .role = Role::workspace, .byte_offset = operand.chunk_offset}, kernel);
    if (&operand == &result_) add_output(output_of(conv_), kernel);
    const int group_size = std::min(256, device_.max_group_size);
    kernel.launch(recipe, ceil_div(outer.count * inner.count, group_size), group_size);
  }

  const Conv& conv_;
  const DeviceInfo& device_;
  Correlation sum_;
  Operand source_, factor_, result_;
  Cut rows_, terms_, columns_;
  int64_t scratch_offset_ = 0;
};

struct Config {
  bool direct = false;
};

void spell(IdCodec& id, Config& config) {
  id.flag("direct", config.direct);
  if (!config.direct) id.word("im2col");
}

std::vector<Candidate> candidates(const Conv& conv, const DeviceInfo& device) {
  const auto candidate_of = [&](Config config) {
    return Candidate{print_id(config), ExplicitGemm(conv, device, config.direct).seconds()};
  };
  std::vector<Candidate> found;
  unless_refused([&] { found.push_back(candidate_of({.direct = true})); });
  if (found.empty()) found.push_back(candidate_of({.direct = false}));
  return found;
}

void build(const Conv& conv, const DeviceInfo& device, std::string_view config, Recipe& recipe) {
  ExplicitGemm(conv, device, read_id<Config>(config).direct).append_to(recipe);
}

}  // namespace

// Not dynamic: it has other launches at each size.
constexpr Algorithm kClblastGemm = {
    "clblast", {kEveryPass, Feature::f32, Feature::upsample, Feature::strict_math}, candidates, build};

}  // namespace clconv::core
