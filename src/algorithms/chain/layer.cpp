#include "algorithms/chain/layer.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <span>

#include "algorithms/common/cost_model.hpp"
#include "algorithms/common/features.hpp"
#include "algorithms/common/refusal.hpp"

namespace clconv::core::chain {
namespace {

constexpr Features kFeatures = {kEveryPass,        kFloatTypes,      Feature::groups,
                                Feature::upsample, Feature::dynamic, Feature::strict_math};
constexpr int64_t kMostPhases = 16;
constexpr int64_t kMostElements = int64_t{1} << 30;
constexpr int kPositionBits = 31;  // the last one marks a term that does not exist

/// What one step of a digit adds to the source's position and to each offset.
struct Digit {
  int64_t extent = 1;
  int64_t position = 0, source = 0, factor = 0, result = 0, residual = 0;
};
using Member = int64_t Digit::*;

/// Width, height, depth and channel, or the channel first.
using Digits = std::array<Digit, 4>;

struct PlainSum {
  Digits rows, terms;
  Digit origin;
  int64_t last_position = 0, guard_bits = int64_t{1} << kPositionBits;
};

/// The bits that a position along the axis takes, with its sign. It takes none if it is never in the padding.
int position_bits(const CorrelationAxis& axis, const Phase& phase, int64_t extent) {
  if (phase.terms == 0) return 0;
  const int64_t reach = (phase.terms - 1) * axis.phase_term_step();
  const int64_t lowest = phase.origin + std::min<int64_t>(reach, 0);
  const int64_t highest = phase.origin + std::max<int64_t>(reach, 0) + (phase.rows - 1) * axis.phase_row_step();
  if (lowest >= 0 && highest < extent) return 0;
  const int64_t span = std::max(highest, extent) - std::min<int64_t>(lowest, 0);
  return static_cast<int>(std::bit_width(static_cast<uint64_t>(span))) + 1;
}

PlainSum plain_sum(const Correlation& sum, int64_t index) {
  PlainSum plain;
  int used_bits = 0;
  for (int digit = 0; digit < 3; ++digit) {
    const CorrelationAxis& axis = sum.axes[2 - digit];
    const int64_t first_row = index % axis.row_period();
    index /= axis.row_period();
    const Phase phase = axis.phase(first_row);
    const Dim& source = sum.source.dims[kWidth - digit];
    const auto stride = [&](const Tensor& tensor) { return tensor.dims[kWidth - digit].stride; };

    const int bits = position_bits(axis, phase, source.size);
    require(used_bits + bits <= kPositionBits, "has no room for the positions of so large an image");
    const int64_t unit = bits == 0 ? 0 : int64_t{1} << used_bits;
    plain.last_position += (source.size - 1) * unit;
    if (bits > 0) plain.guard_bits += unit << (bits - 1);
    used_bits += bits;

    plain.rows[digit] = {.extent = phase.rows,
                         .position = axis.phase_row_step() * unit,
                         .source = axis.phase_row_step() * source.stride,
                         .result = axis.row_period() * stride(sum.result),
                         .residual = axis.row_period() * stride(sum.residual)};
    plain.terms[digit] = {.extent = phase.terms,
                          .position = axis.phase_term_step() * unit,
                          .source = axis.phase_term_step() * source.stride,
                          .factor = axis.term_period() * stride(sum.factor)};
    plain.origin.position += phase.origin * unit;
    plain.origin.source += phase.origin * source.stride;
    plain.origin.factor += phase.first_term * stride(sum.factor);
    plain.origin.result += first_row * stride(sum.result);
    plain.origin.residual += first_row * stride(sum.residual);
  }
  plain.rows[3] = {.extent = sum.row_channels(),
                   .source = sum.source.dims[kOuter].stride,
                   .result = sum.result.dims[kOuter].stride,
                   .residual = sum.residual.dims[kOuter].stride};
  plain.terms[3] = {.extent = sum.term_channels(),
                    .source = sum.source.dims[kChannel].stride,
                    .factor = sum.factor.dims[kChannel].stride};
  return plain;
}

int64_t count_of(const Digits& digits) {
  int64_t count = 1;
  for (const Digit& digit : digits) count *= std::max<int64_t>(digit.extent, 0);
  return count;
}

/// From one index to the next, and far if there is no next.
int64_t step_of(const Digits& digits, Member stride) {
  const auto fastest = std::ranges::find_if(digits, [](const Digit& digit) { return digit.extent > 1; });
  return fastest == digits.end() ? kMostElements : std::abs((*fastest).*stride);
}

/// Puts the channel first if it has the shortest stride.
void order(Digits& digits, Member stride) {
  if (digits[3].extent > 1 && digits[3].*stride <= step_of(digits, stride)) {
    std::ranges::rotate(digits, digits.begin() + 3);
  }
}

bool are_multiples(std::span<const Digit> digits, Member stride, int64_t multiple) {
  return std::ranges::all_of(digits,
                             [&](const Digit& digit) { return digit.extent <= 1 || digit.*stride % multiple == 0; });
}

/// Whether the terms come in aligned runs of `vector`, which are in the padding whole or not at all.
bool has_runs(const Digits& terms, Member stride, int64_t vector) {
  int64_t run = 1;
  size_t next = 0;
  for (; next < terms.size(); ++next) {
    const Digit& digit = terms[next];
    const bool is_guarded = stride == &Digit::source && digit.position != 0;
    if (digit.extent > 1 && (digit.*stride != run || is_guarded)) break;
    run *= digit.extent;
  }
  return run % vector == 0 && are_multiples(std::span(terms).subspan(next), stride, vector);
}

bool is_aligned(const Tensor& tensor, int64_t elements) {
  return tensor.align % (elements * bytes_of(tensor.type)) == 0;
}

bool source_has_vectors(const Correlation& sum, const PlainSum& plain, int64_t vector) {
  return is_aligned(sum.source, vector) && has_runs(plain.terms, &Digit::source, vector) &&
         are_multiples(plain.rows, &Digit::source, vector) && plain.origin.source % vector == 0 &&
         sum.source.group_stride.value % vector == 0;
}

bool factor_has_vectors(const Correlation& sum, const PlainSum& plain, int64_t vector) {
  return is_aligned(sum.factor, vector) && has_runs(plain.terms, &Digit::factor, vector) &&
         (sum.columns() == 1 || sum.factor.dims[kOuter].stride % vector == 0) && plain.origin.factor % vector == 0 &&
         sum.factor.group_stride.value % vector == 0;
}

bool source_has_quads(const Correlation& sum, const PlainSum& plain) {
  return sum.columns() == 1 && sum.groups % kQuad == 0 && sum.source.group_stride.value == 1 &&
         is_aligned(sum.source, kQuad) && are_multiples(plain.rows, &Digit::source, kQuad) &&
         are_multiples(plain.terms, &Digit::source, kQuad) && plain.origin.source % kQuad == 0;
}

bool has_quads(const Tensor& tensor, const PlainSum& plain, Member stride) {
  return tensor.dims[kChannel].stride == 1 && is_aligned(tensor, kQuad) && are_multiples(plain.rows, stride, kQuad) &&
         plain.origin.*stride % kQuad == 0;
}

/// Offsets wrap round on the way, and those of elements that exist come out right.
uint32_t word(int64_t value) { return static_cast<uint32_t>(value); }

Words4 words_of(const Digits& digits, Member member) {
  return {word(digits[0].*member), word(digits[1].*member), word(digits[2].*member), word(digits[3].*member)};
}

Radix radix_of(Digits digits) {
  for (Digit& digit : digits) digit.extent = std::max<int64_t>(digit.extent, 1);
  return chain::radix_of(words_of(digits, &Digit::extent));
}

EpilogueData data_of(const Conv& conv) {
  const auto& [blends, bias, scales, residual, act, y_zero] = conv.epilogue;
  require(!bias || bias == Type::f32 || bias == conv.operand_type(), "takes a bias of f32 or of the operands' type");
  const auto bias_kind = bias == Type::f32 ? EpilogueData::kF32Bias : EpilogueData::kOperandBias;
  return {.alpha = 1,
          .beta = 0,
          .slope = act.params[0],
          .upper_end = act.params[1],
          .has_scales = scales ? 1 : 0,
          .bias = bias ? bias_kind : EpilogueData::kNoBias,
          .residual = static_cast<int32_t>(residual),
          .activation = static_cast<int32_t>(act.kind)};
}

Piece piece_of(const Correlation& sum, const PlainSum& plain) {
  const auto& [rows, terms, origin, last_position, guard_bits] = plain;
  Piece piece{};
  piece.row_radix = radix_of(rows);
  piece.term_radix = radix_of(terms);
  piece.row_positions = words_of(rows, &Digit::position);
  piece.row_sources = words_of(rows, &Digit::source);
  piece.row_results = words_of(rows, &Digit::result);
  piece.row_residuals = words_of(rows, &Digit::residual);
  piece.term_positions = words_of(terms, &Digit::position);
  piece.term_sources = words_of(terms, &Digit::source);
  piece.term_factors = words_of(terms, &Digit::factor);
  piece.row_origin = {word(origin.position), word(origin.source), word(origin.result), word(origin.residual)};
  piece.factor_origin = word(origin.factor);
  piece.last_position = word(last_position);
  piece.guard_bits = word(guard_bits);
  piece.rows = word(count_of(rows));
  piece.terms = word(count_of(terms));
  piece.columns = word(sum.columns());
  piece.columns_reciprocal = reciprocal_of(piece.columns);
  piece.source_group_stride = word(sum.source.group_stride.value);
  piece.factor_group_stride = word(sum.factor.group_stride.value);
  piece.factor_column_stride = word(sum.factor.dims[kOuter].stride);
  piece.result_column_stride = word(sum.result.dims[kChannel].stride);
  piece.residual_column_stride = word(sum.residual.dims[kChannel].stride);
  return piece;
}

void require_chainable(const Conv& conv, const Correlation& sum) {
  require_features(conv, kFeatures);
  require(!conv.bias_gradient, "takes no bias gradient");
  require(!is_integer(conv.result().type), "takes no integer result");
  require(sum.phases() <= kMostPhases, "takes at most ", kMostPhases, " phases");
  for (const Tensor* tensor : {&conv.x, &conv.w, &conv.y, &conv.residual}) {
    require(tensor->elements() > 0, "takes no empty tensor");
    require(std::max(tensor->span(), tensor->elements()) <= kMostElements, "takes no tensor of over 2^30 elements");
  }
}

}  // namespace

Layer layer_of(const Conv& conv) {
  const Correlation sum = correlation_of(conv);
  require_chainable(conv, sum);
  const EpilogueData epilogue = data_of(conv);
  const bool has_residual = conv.epilogue.residual != Residual::none;

  Layer layer;
  layer.roles = {sum.source.role, sum.factor.role, sum.result.role, Role::residual,
                 Role::bias,      Role::scales,    Role::slopes};
  layer.tensors = 3 + static_cast<int>(std::ranges::count(
                          std::array{has_residual, conv.epilogue.bias.has_value(), conv.epilogue.scales,
                                     conv.epilogue.act.kind == Activation::prelu},
                          true));
  layer.groups = sum.groups;
  layer.columns = sum.columns();
  layer.rows = sum.phase_rows();
  layer.terms = sum.phase_terms();
  layer.operand_bytes = bytes_of(conv.operand_type());
  layer.result_bytes = bytes_of(conv.result().type);
  layer.filter_bytes = sum.taps_are_rows || conv.w.span() > 2 * conv.w.elements() ? 0 : conv.w.bytes();
  layer.memory_bytes = tensor_bytes(conv);

  const int64_t vector = kVectorBytes / layer.operand_bytes;
  const auto column_step = [&](const Tensor& tensor, int dim) {
    return sum.groups * sum.columns() > 1 ? tensor.dims[dim].stride : kMostElements;
  };
  layer.source.has_vectors = layer.factor.has_vectors = layer.source_has_quads = layer.result_has_quads = true;
  for (int64_t index = 0; index < sum.phases(); ++index) {
    PlainSum plain = plain_sum(sum, index);
    if (count_of(plain.rows) == 0) continue;
    order(plain.rows, &Digit::result);
    order(plain.terms, &Digit::source);
    layer.phases.push_back(piece_of(sum, plain));
    layer.phases.back().epilogue = epilogue;

    layer.source.has_vectors &= source_has_vectors(sum, plain, vector);
    layer.factor.has_vectors &= factor_has_vectors(sum, plain, vector);
    layer.source_has_quads &= source_has_quads(sum, plain);
    layer.result_has_quads &= has_quads(sum.result, plain, &Digit::result) &&
                              (!has_residual || has_quads(sum.residual, plain, &Digit::residual));
    if (layer.phases.size() > 1) continue;
    layer.source.terms_are_near = step_of(plain.terms, &Digit::source) <= step_of(plain.rows, &Digit::source);
    layer.factor.terms_are_near = step_of(plain.terms, &Digit::factor) <= column_step(sum.factor, kOuter);
    layer.result_goes_down = step_of(plain.rows, &Digit::result) < column_step(sum.result, kChannel);
  }
  return layer;
}

}  // namespace clconv::core::chain
