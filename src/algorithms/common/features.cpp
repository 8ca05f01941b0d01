#include "algorithms/common/features.hpp"

#include <string>

#include "algorithms/common/refusal.hpp"

// Each struct is taken apart field by field, and each switch has no default, so that a new field or value does not
// compile until it is classed here: as a Feature, or as something that every algorithm handles, with the reason.
#ifdef __GNUC__
#pragma GCC diagnostic error "-Wswitch"
#endif

namespace clconv::core {
namespace {

constexpr Features kEveryType = {kFloatTypes, Feature::i8};

Features when(bool condition, Feature feature) { return condition ? Features(feature) : Features{}; }

Features features_of(Pass pass) {
  switch (pass) {
    case Pass::fwd: return Feature::fwd;
    case Pass::bwd_data: return Feature::bwd_data;
    case Pass::bwd_weights: return Feature::bwd_weights;
  }
  fail(Status::internal_error, "a pass is not classed");
}

Features features_of(Type operand) {
  switch (operand) {
    case Type::f32: return Feature::f32;
    case Type::f16: return Feature::f16;
    case Type::bf16: return Feature::bf16;
    case Type::i8: return Feature::i8;
    case Type::u8: return {Feature::i8, Feature::unsigned_bytes};
    case Type::i32: break;  // only a result
  }
  fail(Status::internal_error, "the operand type ", name_of(operand), " is not classed");
}

Features features_of(Op op) {
  switch (op) {
    case Op::conv: return {};
    case Op::shift: return Feature::shift;
  }
  fail(Status::internal_error, "an operation is not classed");
}

Features features_of(Math math) {
  switch (math) {
    case Math::standard:
    case Math::tf32:
    case Math::bf16x3: return {};  // only permissions
    case Math::strict: return Feature::strict_math;
  }
  fail(Status::internal_error, "a math mode is not classed");
}

Features features_of(const Axis& axis) {
  // The Correlation turns the rest into positions, but for the window, which belongs to Feature::shift.
  const auto& [in, out, filter, stride, dilation, upsample, pad, pad_end, window, nearest] = axis;
  return {when(upsample > 1, Feature::upsample), when(nearest > 1, Feature::nearest)};
}

Features features_of(const Epilogue& epilogue) {
  // Every kernel stores through common/epilogue.cl or common/epilogue_as_data.cl, which do all of these.
  [[maybe_unused]] const auto& [blends, bias, scales, residual, act, y_zero] = epilogue;
  return {};
}

std::string_view name_of(Feature feature) {
  switch (feature) {
    case Feature::fwd: return "fwd";
    case Feature::bwd_data: return "bwd-data";
    case Feature::bwd_weights: return "bwd-weights";
    case Feature::f32: return "f32";
    case Feature::f16: return "f16";
    case Feature::bf16: return "bf16";
    case Feature::i8: return "i8";
    case Feature::groups: return "groups";
    case Feature::upsample: return "upsampling";
    case Feature::shift: return "shift convolution";
    case Feature::dynamic: return "dynamic=1";
    case Feature::strict_math: return "math=strict";
    case Feature::padded_source: return "pad_mode";
    case Feature::padded_result: return "pad_mode in bwd-data";
    case Feature::nearest: return "nearest";
    case Feature::pixel_shuffle: return "pixel_shuffle";
    case Feature::source_prologue: return "in_affine or in_act";
    case Feature::factor_prologue: return "in_affine or in_act in a transposed layer's bwd-weights";
    case Feature::unsigned_bytes: return "u8";
    case Feature::zero_points: return "zero points";
  }
  fail(Status::internal_error, "a feature has no name");
}

/// Such as "f32, f16 and bf16".
std::string names_of(Features features) {
  std::string text;
  while (!features.empty()) {
    const Feature feature = features.first();
    features = features.without(feature);
    text += concat(text.empty() ? "" : features.empty() ? " and " : ", ", name_of(feature));
  }
  return text;
}

}  // namespace

Features features_of(const Conv& conv) {
  // Any rank, sizes, strides and result type are plain. The edge belongs to Feature::shift, the registry adds the bias
  // gradient and holds the workspace limit, `deterministic=0` and `constant_w=1` are only permissions, and
  // `work_groups` steers searches. long_sum.hpp keeps the error bound.
  const auto& [pass, op, edge, pad_mode, pixel_shuffle, rank, n, c, k, groups, axes, x, w, y, residual, prologue,
               zero_points, epilogue, bias_gradient, math, deterministic, workspace_limit, has_default_workspace,
               work_groups, dynamic, constant_w, has_f32_bound] = conv;
  const bool changes_factor = prologue.of_y && pass == Pass::bwd_weights;
  return {features_of(pass),
          features_of(op),
          features_of(conv.operand_type()),
          features_of(axes[0]),
          features_of(axes[1]),
          features_of(axes[2]),
          features_of(math),
          features_of(epilogue),
          when(pad_mode != PadMode::zeros, pass == Pass::bwd_data ? Feature::padded_result : Feature::padded_source),
          when(pixel_shuffle > 1, Feature::pixel_shuffle),
          when(prologue.is_present(), changes_factor ? Feature::factor_prologue : Feature::source_prologue),
          when(w.type == Type::u8, Feature::unsigned_bytes),
          when(zero_points.is_present(), Feature::zero_points),
          when(groups > 1, Feature::groups),
          when(dynamic, Feature::dynamic)};
}

void require_features(const Conv& conv, Features handled) {
  const Features missing = features_of(conv).without(handled);
  if (missing.empty()) return;
  for (const Features kind : {kEveryPass, kEveryType}) {
    require(!kind.has(missing.first()), "takes only ", names_of(kind.without(kind.without(handled))));
  }
  fail(Status::unsupported, "takes no ", name_of(missing.first()));
}

}  // namespace clconv::core
