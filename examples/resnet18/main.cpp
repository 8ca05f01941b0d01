// Classifies a photograph with ResNet-18. examples/README.md says where the weights come from.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <exception>
#include <fstream>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

#include "network.hpp"
#include "photo.hpp"

namespace {

constexpr const char* kUsage =
    "usage: resnet18 WEIGHTS.safetensors PHOTO [LABELS | --logits]\n"
    "Prints the five likeliest classes, named by the lines of LABELS, or else all the logits.\n";

std::vector<std::string> read_labels(const std::string& path) {
  std::ifstream file(path);
  if (!file) throw std::runtime_error("cannot open " + path);
  std::vector<std::string> labels;
  for (std::string line; std::getline(file, line);) labels.push_back(line);
  return labels;
}

void print_likeliest(const std::vector<float>& logits, const std::vector<std::string>& labels) {
  std::vector<size_t> classes(logits.size());
  std::iota(classes.begin(), classes.end(), 0);
  std::sort(classes.begin(), classes.end(), [&](size_t a, size_t b) { return logits[a] > logits[b]; });
  const auto odds = [&](size_t index) { return std::exp(logits[index] - logits[classes[0]]); };
  double total = 0;
  for (const size_t index : classes) total += odds(index);
  for (size_t rank = 0; rank < std::min<size_t>(5, classes.size()); ++rank) {
    const size_t index = classes[rank];
    std::printf("%5.1f%%  class %3zu  %s\n", 100 * odds(index) / total, index,
                index < labels.size() ? labels[index].c_str() : "");
  }
}

void classify(const std::string& weights_path, const std::string& photo_path, const std::string& output) {
  const std::vector<float> image = read_photo(photo_path, ResNet18::kSide);
  ResNet18 network(cl::Device(clconv::find_device()), read_safetensors(weights_path));
  const std::vector<float> logits = network.logits(image);
  if (output == "--logits") {
    for (const float logit : logits) std::printf("%.9g\n", logit);
  } else {
    print_likeliest(logits, output.empty() ? std::vector<std::string>() : read_labels(output));
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3 && argc != 4) {
    std::fputs(kUsage, stderr);
    return 2;
  }
  try {
    classify(argv[1], argv[2], argc == 4 ? argv[3] : "");
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
