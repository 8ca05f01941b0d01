#pragma once

#include <string>
#include <vector>

/// The central square of a JPEG or PNG file as 3 x side x side floats, normalised as for ImageNet.
std::vector<float> read_photo(const std::string& path, int side);
