// The file is the length of a JSON header in eight bytes, that header, and the data. All of it is little-endian.
#include "safetensors.hpp"

#include <fstream>
#include <nlohmann/json.hpp>
#include <stdexcept>

namespace {

void require(bool condition, const std::string& path) {
  if (!condition) throw std::runtime_error(path + " is not a whole safetensors file");
}

}  // namespace

std::map<std::string, Weights> read_safetensors(const std::string& path) {
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  if (!file) throw std::runtime_error("cannot open " + path);
  const int64_t file_bytes = file.tellg();

  int64_t header_bytes = 0;
  file.seekg(0).read(reinterpret_cast<char*>(&header_bytes), sizeof header_bytes);
  require(file && header_bytes > 0 && header_bytes < file_bytes, path);
  std::string text(header_bytes, ' ');
  file.read(text.data(), header_bytes);
  const auto header = nlohmann::json::parse(text, nullptr, false);
  require(file && header.is_object(), path);
  const int64_t data_start = file.tellg();

  std::map<std::string, Weights> tensors;
  for (const auto& [name, entry] : header.items()) {
    if (entry.value("dtype", "") != "F32") continue;
    const int64_t begin = entry.at("data_offsets").at(0), end = entry.at("data_offsets").at(1);
    require(0 <= begin && begin <= end && end <= file_bytes - data_start, path);
    Weights& tensor = tensors[name];
    entry.at("shape").get_to(tensor.shape);
    double bytes = sizeof(float);
    for (const int64_t size : tensor.shape) bytes *= static_cast<double>(size);
    require(bytes == static_cast<double>(end - begin), path);
    tensor.values.resize((end - begin) / sizeof(float));
    require(!file.seekg(data_start + begin).read(reinterpret_cast<char*>(tensor.values.data()), end - begin).fail(),
            path);
  }
  return tensors;
}
