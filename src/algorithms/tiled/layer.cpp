#include "algorithms/tiled/layer.hpp"

#include <algorithm>
#include <numeric>

#include "algorithms/common/input.hpp"
#include "algorithms/common/output.hpp"
#include "algorithms/tiled/search.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core::tiled {

void describe_window(const Correlation& sum, KernelBuilder& kernel) {
  CorrelationAxes axes;
  std::array<int64_t, 3> first_slots{};
  for (size_t index = 0; index < axes.size(); ++index) {
    first_slots[index] = sum.axes[index].window(1).first;
    axes[index] = sum.axes[index].counted_from(first_slots[index]);
  }
  describe_window(sum, axes, first_slots, kernel);
  kernel.define("HAS_DEPTH", sum.rank == 3);
}

Layer::Layer(const Conv& problem, const Shuffle& order)
    : conv(problem),
      sum(correlation_of(conv)),
      source(conv.pass == Pass::fwd ? conv.x : conv.y),
      deep(sum.axes[0]),
      down(sum.axes[1]),
      across(sum.axes[2]),
      fold(pad_fold_of(conv)) {
  require_tileable(conv);
  require_shuffle_only_in_fwd(conv);
  require(fold.axes[0].fits(1, 1, fold.axes[0].leading), "takes a pad_mode in bwd-data only in height and width");
  sum.shuffle = order;
}

std::optional<int64_t> Layer::start_down(const Box& box) const {
  return fold.axes[1].start_for(box.height, down.row_period());
}

std::optional<int64_t> Layer::start_across(const Box& box) const {
  return fold.axes[2].start_for(box.columns(), std::lcm<int64_t>(box.alignment, across.row_period()));
}

Obstacle Layer::fold_obstacle(const Box& box) const {
  if (start_down(box) && start_across(box)) return {};
  return "needs a tile that holds the padding together with the elements that it repeats";
}

double Layer::folding_share(const Box& box) const {
  return 1 - fold.axes[1].inner_share(tiles_down(box)) * fold.axes[2].inner_share(tiles_across(box));
}

int64_t Layer::tiles_down(const Box& box) const {
  return ceil_div(start_down(box).value_or(0) + down.rows + fold.axes[1].trailing, box.height);
}

int64_t Layer::tiles_across(const Box& box) const {
  return ceil_div(start_across(box).value_or(0) + across.rows + fold.axes[2].trailing, box.columns());
}

int64_t Layer::tiles(const Box& box) const {
  return ceil_div(conv.n, box.images) * deep.rows * tiles_down(box) * tiles_across(box);
}

int64_t Layer::folded_rows(int box_width) const {
  return conv.rank == 1 ? ceil_div(across.rows, box_width) : down.rows;
}

Patch Layer::patch(const Box& box, int64_t channels, Type type) const {
  Patch patch{.type = type,
              .channels = channels,
              .images = box.images,
              .rows = down.window(box.height).slots(),
              .width = across.window(box.width).slots(),
              .fold = box.folded ? across.advance(box.width / across.row_period() * across.row_period()) : 0};
  patch.read_input(conv);
  if (fold.is_present()) patch.repeats = false;
  return patch;
}

int Layer::result_vector(int dim, int64_t step) const {
  if (sum.shuffle.is_present()) return dim == kChannel ? sum.shuffle.vector(step) : 1;
  return std::min(vector_along(conv, conv.result(), dim, step), vector_along(conv, conv.residual, dim, step));
}

void Layer::describe(const Box& box, int vector, KernelBuilder& kernel) const {
  require_no(fold_obstacle(box));
  describe_window(sum, kernel);

  kernel.define("TILE_IMAGES", box.images);
  kernel.define("TILE_H", box.height);
  kernel.define("TILE_W", box.width);
  kernel.define("FOLDED", box.folded ? 1 : 0);
  kernel.size("TILES_H", tiles_down(box));
  kernel.size("TILES_W", tiles_across(box));

  add_buffer(conv.w, kernel);
  describe_pad_mode(fold.is_present() ? PadMode::zeros : conv.pad_mode, kernel);
  core::describe(fold, kernel);
  if (fold.is_present()) {
    kernel.define("TILES_START", {Value{start_across(box).value_or(0), true}, Value{start_down(box).value_or(0), true},
                                  Value{0}, Value{0}});
  }
  add_prologue(conv, kernel);
  add_output(output_of(conv), kernel, vector);
}

}  // namespace clconv::core::tiled
