#include "plausible_layers.hpp"

#include <algorithm>
#include <array>
#include <initializer_list>
#include <string_view>
#include <utility>

#include "device/targets.hpp"
#include "problem/problem_text.hpp"
#include "reference/dice.hpp"
#include "select/roofline.hpp"

namespace clconv::bench {
namespace {

using core::PerAxis;

constexpr double kMostFlops = 4e11, kMostBytes = 1e9;

/// A layer in the making. Each choice is a statement of its own, since compilers evaluate arguments in any order.
struct Draft : core::Problem {
  explicit Draft(uint64_t seed) : dice(seed) {}

  int64_t any(std::initializer_list<int64_t> choices) { return dice.among(choices); }

  void set_channels(int64_t count) { c = k = count; }
  void make_depthwise() { groups = *c; }

  void set_padded_filter(const PerAxis& taps, int64_t spacing = 1) {
    filter = taps;
    dilation = {spacing};
    for (const int64_t size : taps) pad.push_back(size / 2 * spacing);
  }

  /// The filter overlaps its neighbours by half, or not at all.
  void set_resampling(int64_t factor) {
    const int64_t overlap = dice.one_in(3) ? 0 : factor;
    stride = {factor};
    filter = {factor + overlap};
    pad = {overlap / 2};
  }

  /// Of a network that halves its picture and doubles its channels.
  void take_picture_stage() {
    const int64_t shrunk = any({1, 2, 4, 8});
    in = dice.among<PerAxis>({{56, 56}, {64, 64}, {96, 96}, {160, 160}, {200, 304}, {256, 256}, {270, 480}});
    for (int64_t& size : in) size /= shrunk;
    set_channels(any({24, 32, 40, 48, 64, 96, 128, 160}) * shrunk);
  }

  void take_picture() {
    in = dice.among<PerAxis>({{224, 224}, {299, 299}, {384, 384}, {512, 512}, {640, 640}, {720, 1280}, {1080, 1920}});
  }

  void take_sound_stage() {
    const int64_t shrunk = any({1, 2, 4, 8});
    in = {any({8192, 16000, 44100, 131072}) / (shrunk * shrunk)};
    set_channels(any({32, 48, 64, 96, 128}) * shrunk);
  }

  void take_samples() { in = {any({16000, 48000, 160000, 480000, 1 << 20})}; }

  void take_volume_stage() {
    const int64_t shrunk = any({1, 2, 4, 8});
    in = dice.among<PerAxis>({{16, 56, 56}, {32, 112, 112}, {64, 64, 64}, {96, 96, 96}, {40, 160, 160}});
    for (int64_t& size : in) size /= shrunk;
    set_channels(any({16, 24, 32, 48, 64}) * shrunk);
  }

  core::Dice dice;
};

// Vision

void stem(Draft& layer) {
  layer.take_picture();
  layer.c = layer.any({1, 3, 3, 3, 4, 6});
  layer.k = layer.any({16, 24, 32, 64, 96, 128});
  layer.set_padded_filter({layer.any({3, 3, 5, 7, 9, 11})});
  layer.stride = {layer.any({1, 2, 2, 4})};
}

void patches(Draft& layer) {
  layer.take_picture();
  layer.c = 3;
  layer.k = layer.any({96, 192, 384, 768, 1024, 1280});
  layer.filter = layer.stride = {layer.any({4, 8, 14, 16, 32})};
}

void block(Draft& layer) {
  layer.take_picture_stage();
  layer.set_padded_filter(layer.dice.among<PerAxis>({{3}, {3}, {3}, {5}, {1, 7}, {7, 1}}));
  if (!layer.dice.one_in(4)) return;
  layer.stride = {2};
  *layer.k *= 2;
}

void atrous(Draft& layer) {
  layer.take_picture_stage();
  layer.set_padded_filter({3}, layer.any({2, 4, 6, 12, 24, 36}));
  if (layer.dice.one_in(2)) layer.make_depthwise();
}

void pointwise(Draft& layer) {
  layer.take_picture_stage();
  layer.filter = {1};
  int64_t& widened = layer.dice.one_in(2) ? *layer.c : *layer.k;
  widened *= layer.any({1, 2, 4, 6});
  if (layer.dice.one_in(6)) layer.stride = {2};
}

void depthwise(Draft& layer) {
  layer.take_picture_stage();
  layer.make_depthwise();
  layer.set_padded_filter(layer.dice.among<PerAxis>({{3}, {3}, {5}, {7}, {9}, {13}, {31}, {1, 21}, {51, 5}}));
  if (layer.dice.one_in(4)) layer.stride = {2};
}

void grouped(Draft& layer) {
  layer.take_picture_stage();
  layer.groups = layer.dice.one_in(2) ? *layer.c / layer.any({4, 8}) : layer.any({2, 4, 8});
  layer.set_padded_filter({layer.any({1, 3, 3})});
}

void head(Draft& layer) {
  layer.take_picture_stage();
  layer.k = layer.any({1, 2, 3, 3, 12, 19, 21, 255});
  layer.set_padded_filter({layer.any({1, 3, 3, 7, 9})});
}

void decoder(Draft& layer) {
  layer.take_picture_stage();
  layer.transposed = true;
  const int64_t factor = layer.any({2, 2, 2, 4, 8});
  layer.set_resampling(factor);
  layer.k = layer.dice.one_in(4) ? 3 : *layer.c / factor;
}

void learnt_resize(Draft& layer) {
  layer.take_picture_stage();
  layer.set_channels(layer.any({2, 19, 21, 64, 150}));
  layer.make_depthwise();
  layer.transposed = true;
  layer.set_resampling(layer.any({2, 4, 8, 16}));
}

void box_head(Draft& layer) {
  layer.c = layer.any({64, 256, 512});
  layer.k = layer.any({256, 1024, 4096});
  const int64_t side = layer.any({4, 6, 7});
  layer.in = layer.filter = {side, side};
  layer.n = layer.any({32, 100, 512});
}

// Audio

void waveform_stem(Draft& layer) {
  layer.take_samples();
  layer.c = layer.any({1, 1, 2});
  layer.k = layer.any({16, 32, 80, 512});
  layer.filter = {layer.any({7, 10, 16, 80, 251})};
  layer.stride = {std::min(layer.any({1, 4, 5, 8, 16}), layer.filter[0])};
}

void dilated_sound(Draft& layer) {
  layer.take_sound_stage();
  const int64_t taps = layer.any({3, 3, 7, 11});
  layer.set_padded_filter({taps}, taps == 3 ? layer.any({1, 2, 8, 64, 512}) : layer.any({1, 3, 5, 9}));
}

void sound_resampler(Draft& layer) {
  layer.take_sound_stage();
  layer.transposed = layer.dice.one_in(2);
  layer.set_resampling(layer.any({2, 4, 5, 8}));
  layer.k = layer.transposed ? *layer.c / 2 : *layer.c * 2;
}

void sound_depthwise(Draft& layer) {
  layer.take_sound_stage();
  layer.make_depthwise();
  layer.set_padded_filter({layer.any({3, 7, 9, 15, 31, 51, 87, 127})});
}

void sound_grouped(Draft& layer) {
  layer.take_sound_stage();
  layer.groups = layer.any({4, 16});
  layer.set_padded_filter({layer.any({19, 41, 128})});
  layer.stride = {layer.any({1, 2, 4})};
}

void waveform_head(Draft& layer) {
  layer.take_sound_stage();
  layer.k = layer.any({1, 1, 2, 4});
  layer.set_padded_filter({layer.any({1, 3, 7})});
}

// Video and volumes

void clip_stem(Draft& layer) {
  layer.in = layer.dice.among<PerAxis>({{8, 224, 224}, {16, 112, 112}, {32, 224, 224}, {128, 128, 128}});
  layer.c = layer.any({1, 3, 3, 4});
  layer.k = layer.any({8, 32, 45, 64});
  layer.set_padded_filter(layer.dice.among<PerAxis>({{3, 3, 3}, {1, 7, 7}, {3, 7, 7}, {5, 7, 7}}));
  layer.stride = layer.dice.among<PerAxis>({{1}, {1, 2, 2}, {2}});
}

void tubelets(Draft& layer) {
  layer.in = {layer.any({2, 8, 16, 32}), 224, 224};
  layer.c = 3;
  layer.k = layer.any({96, 384, 768, 1280});
  const int64_t side = layer.any({4, 14, 16});
  layer.filter = layer.stride = {2, side, side};
}

void volume_block(Draft& layer) {
  layer.take_volume_stage();
  layer.set_padded_filter(layer.dice.among<PerAxis>({{3}, {3}, {1}, {1, 3, 3}, {3, 1, 1}}));
  if (layer.dice.one_in(4)) layer.stride = {2};
}

void volume_depthwise(Draft& layer) {
  layer.take_volume_stage();
  layer.make_depthwise();
  layer.set_padded_filter(layer.dice.among<PerAxis>({{3}, {3}, {5}, {7}, {5, 1, 1}}));
}

void volume_decoder(Draft& layer) {
  layer.take_volume_stage();
  layer.transposed = true;
  layer.set_resampling(2);
  *layer.k /= 2;
}

// Signal processing

void fir(Draft& layer) {
  layer.take_samples();
  layer.set_channels(layer.any({1, 1, 2, 8, 64}));
  layer.make_depthwise();
  layer.filter = {layer.any({16, 63, 128, 511, 1024, 4096})};
  layer.stride = {layer.any({1, 1, 2, 3, 8})};
  layer.transposed = layer.dice.one_in(4);
}

void stft(Draft& layer) {
  const int64_t window = layer.any({400, 512, 1024, 2048, 4096});
  layer.take_samples();
  layer.c = 1;
  layer.k = window + 2;
  layer.filter = {window};
  layer.stride = {window / layer.any({2, 4, 4, 8})};
}

void inverse_stft(Draft& layer) {
  stft(layer);
  std::swap(layer.c, layer.k);
  layer.in[0] /= layer.stride[0];
  layer.transposed = true;
}

void blur(Draft& layer) {
  layer.take_picture();
  layer.set_channels(layer.any({1, 3, 4}));
  layer.make_depthwise();
  const int64_t taps = layer.any({3, 5, 11, 21, 51, 101});
  layer.set_padded_filter(layer.dice.among<PerAxis>({{taps, taps}, {1, taps}, {taps, 1}}));
}

void wavelets(Draft& layer) {
  layer.take_picture();
  layer.groups = layer.any({1, 3, 32});
  layer.c = layer.groups;
  layer.k = 4 * layer.groups;
  layer.filter = {layer.any({2, 4, 8, 12})};
  layer.stride = {2};
}

enum class Domain { network, signals };

struct Kind {
  std::string_view name;
  void (*draw)(Draft&);
  Domain domain = Domain::network;
};

constexpr auto kKinds = std::to_array<Kind>({
    {"stem", stem},
    {"patches", patches},
    {"block", block},
    {"atrous", atrous},
    {"pointwise", pointwise},
    {"depthwise", depthwise},
    {"grouped", grouped},
    {"head", head},
    {"decoder", decoder},
    {"learnt-resize", learnt_resize},
    {"box-head", box_head},
    {"waveform-stem", waveform_stem},
    {"dilated-sound", dilated_sound},
    {"sound-resampler", sound_resampler},
    {"sound-depthwise", sound_depthwise},
    {"sound-grouped", sound_grouped},
    {"waveform-head", waveform_head},
    {"clip-stem", clip_stem},
    {"tubelets", tubelets},
    {"volume-block", volume_block},
    {"volume-depthwise", volume_depthwise},
    {"volume-decoder", volume_decoder},
    {"fir", fir, Domain::signals},
    {"stft", stft, Domain::signals},
    {"inverse-stft", inverse_stft, Domain::signals},
    {"blur", blur, Domain::signals},
    {"wavelets", wavelets, Domain::signals},
});

/// Signals are f32, and their filters are not learnt.
void choose_use(Draft& layer, Domain domain) {
  using enum core::Pass;
  using enum core::Type;
  const bool is_network = domain == Domain::network;
  layer.pass = layer.dice.among({fwd, fwd, bwd_data, is_network ? bwd_weights : fwd});
  layer.n *= layer.pass == fwd ? layer.any({1, 1, 1, 2, 8, 32}) : layer.any({2, 8, 16, 64});
  if (!is_network) return;
  layer.type = layer.dice.among({f32, f32, f16, f16, bf16});
  if (layer.dice.one_in(2)) layer.layout = core::Layout::nhwc;
}

bool is_too_large(const core::Problem& layer) {
  const core::Roofline needs = core::roofline_of(layer, core::named_target("minimal"));
  return needs.flops > kMostFlops || needs.bytes > kMostBytes;
}

}  // namespace

core::Problem plausible_layer(uint64_t seed) {
  const Kind& kind = kKinds[seed % kKinds.size()];
  for (uint64_t attempt = 0;; ++attempt) {
    Draft layer(core::random_bits(seed, attempt));
    layer.name = kind.name;
    kind.draw(layer);
    core::shorten_axes(layer);
    choose_use(layer, kind.domain);
    while (layer.n > 1 && is_too_large(layer)) layer.n /= 2;
    if (!is_too_large(layer)) return layer;
  }
}

}  // namespace clconv::bench
