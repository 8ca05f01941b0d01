#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

struct Weights {
  std::vector<int64_t> shape;
  std::vector<float> values;
};

/// The float32 tensors of a safetensors file, by name.
std::map<std::string, Weights> read_safetensors(const std::string& path);
