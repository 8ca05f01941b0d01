#include "algorithms/tiled/layer.hpp"

#include <algorithm>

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
      across(sum.axes[2]) {
  require_tileable(conv);
  require_shuffle_only_in_fwd(conv);
  sum.shuffle = order;
}

int64_t Layer::tiles_down(const Box& box) const { return ceil_div(down.rows, box.height); }

int64_t Layer::tiles_across(const Box& box) const {
  return ceil_div(across.rows, int64_t{box.width} * (box.folded ? box.height : 1));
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
  return patch;
}

int Layer::result_vector(int dim, int64_t step) const {
  if (sum.shuffle.is_present()) return dim == kChannel ? sum.shuffle.vector(step) : 1;
  return std::min(vector_along(conv, conv.result(), dim, step), vector_along(conv, conv.residual, dim, step));
}

void Layer::describe(const Box& box, int vector, KernelBuilder& kernel) const {
  describe_window(sum, kernel);

  kernel.define("TILE_IMAGES", box.images);
  kernel.define("TILE_H", box.height);
  kernel.define("TILE_W", box.width);
  kernel.define("FOLDED", box.folded ? 1 : 0);
  kernel.size("TILES_H", tiles_down(box));
  kernel.size("TILES_W", tiles_across(box));

  add_buffer(conv.w, kernel);
  describe_pad_mode(conv.pad_mode, kernel);
  add_prologue(conv, kernel);
  add_output(output_of(conv), kernel, vector);
}

}  // namespace clconv::core::tiled
