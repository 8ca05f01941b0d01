// How the pipeline counts k in a shuffled layer, so that its copies stay whole boxes; see hopper/shuffled.cl.
#pragma once

#include "algorithms/hopper/config.hpp"
#include "algorithms/hopper/job.hpp"

namespace clconv::core::hopper {

/// The filters that one copy of w takes: `run` channels of y, for each of some subpixels.
struct FilterBox {
  int64_t run = 1, subpixels = kPartColumns;

  int64_t filters() const { return run * subpixels; }
};

/// The Shuffle's run. Refuses a dy that makes no boxes.
int64_t shuffle_run(const Job& job);

/// Of fwd and bwd-data, for a job that has its run.
FilterBox filter_box(const Job& job, const Config& config);

/// Whether the columns of a part are whole boxes of y, one for each of its subpixels.
bool makes_subpixel_boxes(const Shuffle& shuffle);

/// The columns that store_elements.cl writes at once. Only a shuffled result has vectors.
int element_vector(const Correlation& sum);

}  // namespace clconv::core::hopper
