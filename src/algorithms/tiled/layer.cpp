#include "algorithms/tiled/layer.hpp"

#include <algorithm>

#include "algorithms/tiled/search.hpp"
#include "base/arithmetic.hpp"

namespace clconv::core::tiled {

Window::Window(const CorrelationAxis& axis)
    : CorrelationAxis(axis),
      period(row_period()),
      advance(phase_row_step()),
      first_slot(-floor_div(-origin - std::min<int64_t>((terms - 1) * term_step, 0), divisor)),
      shift(origin - first_slot * divisor) {}

int64_t Window::slots(int64_t pixels) const {
  const int64_t farthest_tap = std::max<int64_t>((terms - 1) * term_step, 0);
  return std::max<int64_t>(floor_div((pixels - 1) * row_step + farthest_tap + shift, divisor) + 1, 1);
}

void Window::define(std::string_view suffix, KernelBuilder& kernel) const {
  kernel.define(concat("TAPS", suffix), terms);
  kernel.define(concat("ROW_STEP", suffix), row_step);
  kernel.define(concat("TERM_STEP", suffix), term_step);
  kernel.define(concat("DIVISOR", suffix), divisor);
  kernel.define(concat("SHIFT", suffix), shift);
  kernel.define(concat("PERIOD", suffix), period);
  kernel.define(concat("ADVANCE", suffix), advance);
  kernel.define(concat("FIRST_SLOT", suffix), first_slot);
}

namespace {

const Conv& checked(const Conv& conv) {
  require_tileable(conv);
  return conv;  // NOLINT(bugprone-return-const-ref-from-parameter): the caller's own parameter
}

}  // namespace

Layer::Layer(const Conv& problem)
    : conv(checked(problem)),
      sum(correlation_of(conv)),
      source(conv.pass == Pass::fwd ? conv.x : conv.y),
      deep(sum.axes[0]),
      down(sum.axes[1]),
      across(sum.axes[2]) {}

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
  return {.type = type,
          .channels = channels,
          .images = box.images,
          .rows = down.slots(box.height),
          .width = across.slots(box.width),
          .fold = box.folded ? box.width / across.period * across.advance : 0};
}

int Layer::result_vector(int dim, int64_t step) const {
  return std::min(vector_along(conv, conv.result(), dim, step), vector_along(conv, conv.residual, dim, step));
}

void Layer::describe(const Box& box, int vector, KernelBuilder& kernel) const {
  kernel.define("GROUPS", conv.groups);
  kernel.define("COLUMNS", sum.columns());
  kernel.define("TERM_CHANNELS", sum.term_channels());
  kernel.define("HAS_DEPTH", conv.rank == 3 ? 1 : 0);
  deep.define("_D", kernel);
  down.define("_H", kernel);
  across.define("_W", kernel);

  const auto& dims = sum.factor.dims;
  kernel.define("FACTOR_STRIDES", {stride_of(dims[kWidth]), stride_of(dims[kHeight]), stride_of(dims[kDepth]),
                                   stride_of(dims[kChannel])});
  kernel.define("FACTOR_COLUMN_STRIDE", stride_of(dims[kOuter]));
  kernel.define("FACTOR_GROUP_STRIDE", sum.factor.group_stride);
  define_extents("RESULT", conv.result(), kernel);
  define_strides("RESULT", conv.result(), kernel);
  define_strides("RESIDUAL", conv.residual, kernel);

  kernel.define("TILE_IMAGES", box.images);
  kernel.define("TILE_H", box.height);
  kernel.define("TILE_W", box.width);
  kernel.define("FOLDED", box.folded ? 1 : 0);
  kernel.size("TILES_H", tiles_down(box));
  kernel.size("TILES_W", tiles_across(box));

  kernel.buffer(conv.w);
  kernel.output(output_of(conv), vector);
  kernel.include("tiled/result.cl");
}

}  // namespace clconv::core::tiled
