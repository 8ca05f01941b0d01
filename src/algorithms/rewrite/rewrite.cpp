#include "algorithms/rewrite/rewrite.hpp"

#include <algorithm>
#include <iterator>

#include "algorithms/common/axes.hpp"
#include "algorithms/common/in_portions.hpp"
#include "algorithms/expand/expand.hpp"
#include "algorithms/rewrite/fold.hpp"

namespace clconv::core::rewrite {
namespace {

constexpr size_t kMostCandidates = 4;

// Where the plain problem is about as fast, the model's error would choose, and the plain one needs no copies.
constexpr double kFoldHandicap = 1.15, kAxesHandicap = 1.2;

struct Config {
  Folding folding;
  std::string rest{};  // the kernel id for the problem that it leaves
};

void spell(IdCodec& id, Config& config) {
  if (!id.optional("fold#", config.folding.axes > 0, {&config.folding.axes})) id.word("axes");
  id.unless_one("-band#", config.folding.band);
  id.word("+");
  id.rest(config.rest);
}

bool is_absent(const Axis& axis) { return is_pointwise(axis) && axis.in == 1; }

/// Axes of size 1 go, and pointwise neighbours merge where they are contiguous.
Conv with_fewest_axes(Conv conv) {
  for (int pass = 0; pass < 2; ++pass) {
    for (const int inner : {kHeight, kWidth}) {
      const Axis &outer_axis = conv.axes.at(inner - 1 - kDepth), &inner_axis = conv.axes.at(inner - kDepth);
      if (is_pointwise(outer_axis) && is_pointwise(inner_axis)) merge_axes(conv, inner - 1, inner);
      if (is_absent(inner_axis)) swap_axes(conv, inner - 1, inner);
    }
  }
  const auto first = std::ranges::find_if_not(conv.axes.begin(), conv.axes.end() - 1, is_absent);
  conv.rank = static_cast<int>(conv.axes.end() - first);
  for (int dim = kDepth; dim < kDims - conv.rank; ++dim) {
    conv.axes.at(dim - kDepth) = {};
    for (Tensor* tensor : {&conv.x, &conv.w, &conv.y, &conv.residual}) tensor->dims.at(dim) = {};
  }
  for (Tensor* tensor : {&conv.x, &conv.y, &conv.residual}) {
    Dim& channels = tensor->dims[kChannel];
    if (channels.stride == 1) channels.stride_varies = false;  // an image of one pixel has contiguous channels
  }
  return conv;
}

Folded rewritten(const Conv& conv, const Folding& folding, Recipe& recipe) {
  require(conv.x.elements() > 0 && conv.y.elements() > 0, "takes no empty tensor");
  Folded folded = fold(with_fewest_axes(conv), folding, recipe);
  folded.rest = with_fewest_axes(folded.rest);
  return folded;
}

/// The pixels of a pointwise layer with contiguous channels are only rows to every kernel, however they are counted.
bool gains_by_fewer_axes(const Conv& conv, const Conv& simple) {
  const bool is_gemm = std::ranges::all_of(conv.axes, is_pointwise) && conv.x.dims[kChannel].stride == 1;
  return simple.rank < conv.rank && !is_gemm;
}

InPortions in_portions(const Conv& conv, const DeviceInfo& device, const Folding& folding) {
  return {conv, device, [&](const Conv& portion, Recipe& recipe) { rewritten(portion, folding, recipe); }};
}

std::vector<Candidate> search(std::span<const Algorithm> others, const Conv& conv, const DeviceInfo& device,
                              const Folding& folding) {
  Recipe scratch;
  const Folded folded = rewritten(conv, folding, scratch);
  double copying = 0;
  for (const expand::Gather& gather : folded.gathers) {
    if (!gather.prepares()) copying += estimate_of(gather, conv, device).seconds;
  }
  const double handicap = folding.axes > 0 ? kFoldHandicap : kAxesHandicap;
  Shortlist list;
  for (const Algorithm& other : others) {
    if (other.name() == kName || other.name() == expand::kName) continue;
    unless_refused([&] {
      for (const Candidate& rest : other.candidates(folded.rest, device)) {
        list.offer(list.new_kind(), Config{folding, concat(other.name(), '/', rest.config)},
                   handicap * (copying + rest.seconds));
      }
    });
  }
  return list.fastest(folding.axes > 0 ? kMostCandidates : 1);
}

}  // namespace

std::vector<Candidate> candidates(std::span<const Algorithm> others, const Conv& conv, const DeviceInfo& device) {
  const Conv simple = with_fewest_axes(conv);
  std::vector<Folding> foldings = worthwhile_foldings(simple);
  if (gains_by_fewer_axes(conv, simple)) foldings.emplace_back();
  std::vector<Candidate> found;
  std::string reason = "is for patches, large strides, long filters of few channels, and axes that can go";
  for (const Folding& folding : foldings) {
    const auto search_portion = [&](const Conv& portion) { return search(others, portion, device, folding); };
    try {
      std::ranges::copy(in_portions(conv, device, folding).candidates(search_portion), std::back_inserter(found));
    } catch (const Error& error) {
      if (error.status() != Status::unsupported) throw;
      reason = error.what();
    }
  }
  require(!found.empty(), reason);
  std::ranges::stable_sort(found, {}, &Candidate::seconds);
  found.resize(std::min(found.size(), kMostCandidates));
  return found;
}

void build(std::span<const Algorithm> others, const Conv& conv, const DeviceInfo& device, std::string_view config,
           Recipe& recipe) {
  const auto id = read_id<Config>(config);
  require(!id.rest.starts_with(kName), "rewrites a problem only once");
  const auto build_portion = [&](const Conv& portion, Recipe& into) {
    const Folded folded = rewritten(portion, id.folding, into);
    const auto append_gathers = [&](bool of_result) {
      for (const expand::Gather& gather : folded.gathers) {
        if (gather.is_of_result == of_result) append(gather, portion, device, into);
      }
    };
    append_gathers(false);
    build_kernel(others, folded.rest, device, id.rest, into);
    append_gathers(true);
  };
  in_portions(conv, device, id.folding).build(build_portion, recipe);
}

}  // namespace clconv::core::rewrite
