#include "algorithms/hopper/shuffle.hpp"

#include <bit>
#include <numeric>

#include "algorithms/common/refusal.hpp"

namespace clconv::core::hopper {
namespace {

constexpr int64_t kShortestBoxRun = 16;  // 32 bytes, the narrowest swizzle

int64_t part_subpixels(int64_t run) {
  return kPartColumns / static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(run)));
}

/// The longest run with which one box of w has all the filters of a part.
int64_t forward_run(const Shuffle& dealt) {
  const int64_t channels = dealt.run, run = std::gcd(channels, kPartColumns);
  if (run == channels || part_subpixels(channels) >= dealt.subpixels()) return channels;
  return dealt.subpixels() % part_subpixels(run) == 0 ? run : 1;
}

}  // namespace

int64_t shuffle_run(const Job& job) {
  const Shuffle dealt = dealt_shuffle_of(job.conv);
  if (!dealt.is_present()) return 1;
  if (dealt.pass == Pass::fwd) return job.factor_along_columns ? 1 : forward_run(dealt);

  require(job.conv.groups == 1, "takes pixel_shuffle with groups only in fwd");
  require(dealt.run % kShortestBoxRun == 0, "needs a multiple of ", kShortestBoxRun, " channels in a shuffled dy");
  const Dim& width = dealt.y.dims[kWidth];
  const int64_t neighbours = width.stride == dealt.run && !width.stride_varies ? dealt.side * dealt.run : dealt.run;
  require(dealt.pass == Pass::bwd_data || neighbours % kPartColumns == 0, "needs runs of a multiple of ", kPartColumns,
          " elements in each pixel of a shuffled dy");
  return dealt.run;
}

FilterBox filter_box(const Job& job, const Config& config) {
  const Shuffle& shuffle = job.sum.shuffle;
  if (shuffle.is_in(Pass::bwd_data)) return {config.chunk, 1};
  return {shuffle.run, part_subpixels(shuffle.run)};
}

bool makes_subpixel_boxes(const Shuffle& shuffle) {
  return shuffle.run >= kShortestBoxRun && kPartColumns % shuffle.run == 0;
}

int element_vector(const Correlation& sum) {
  return sum.shuffle.is_in(Pass::fwd) ? sum.shuffle.vector(sum.columns()) : 1;
}

}  // namespace clconv::core::hopper
