#include "photo.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <stdexcept>

#define STB_IMAGE_IMPLEMENTATION
#define STBI_ONLY_JPEG
#define STBI_ONLY_PNG
#include <stb_image.h>

namespace {

constexpr int kColours = 3;
constexpr std::array<double, kColours> kMean = {0.485, 0.456, 0.406}, kDeviation = {0.229, 0.224, 0.225};

struct Tap {
  int source;
  double weight;
};

/// For each position on a resized axis, its taps: a triangle, widened when shrinking so that nothing aliases.
std::vector<std::vector<Tap>> resampling(int from, int to) {
  const double scale = static_cast<double>(from) / to, radius = std::max(scale, 1.0);
  std::vector<std::vector<Tap>> all(to);
  for (int position = 0; position < to; ++position) {
    double total = 0;
    for (int source = 0; source < from; ++source) {
      const double weight = 1 - std::abs(source + 0.5 - (position + 0.5) * scale) / radius;
      if (weight <= 0) continue;
      all[position].push_back({source, weight});
      total += weight;
    }
    for (Tap& tap : all[position]) tap.weight /= total;
  }
  return all;
}

}  // namespace

std::vector<float> read_photo(const std::string& path, int side) {
  int width = 0, height = 0, colours_in_file = 0;
  const std::unique_ptr<stbi_uc, void (*)(void*)> pixels(
      stbi_load(path.c_str(), &width, &height, &colours_in_file, kColours), stbi_image_free);
  if (!pixels) throw std::runtime_error("cannot read " + path + " as JPEG or PNG: " + stbi_failure_reason());

  const int square = std::min(width, height), top = (height - square) / 2, left = (width - square) / 2;
  const std::vector<std::vector<Tap>> taps = resampling(square, side);
  const auto sample = [&](int colour, const std::vector<Tap>& rows, const std::vector<Tap>& columns) {
    double sum = 0;
    for (const Tap& row : rows) {
      for (const Tap& column : columns) {
        const int pixel = (top + row.source) * width + left + column.source;
        sum += row.weight * column.weight * pixels.get()[pixel * kColours + colour];
      }
    }
    return static_cast<float>((sum / 255 - kMean[colour]) / kDeviation[colour]);
  };

  std::vector<float> image;
  for (int colour = 0; colour < kColours; ++colour) {
    for (const std::vector<Tap>& rows : taps) {
      for (const std::vector<Tap>& columns : taps) image.push_back(sample(colour, rows, columns));
    }
  }
  return image;
}
