#include "trial/device_tensor.hpp"

#include <algorithm>
#include <functional>

#include "base/text.hpp"
#include "reference/convert.hpp"
#include "trial/trial_kernels.hpp"

namespace clconv::core {
namespace {

/// Integers have no NaN, and bytes of 0xFF would make a likely -1.
constexpr uint8_t kIntegerPoison = 0x5B;

}  // namespace

DeviceTensor::DeviceTensor(Testbed& testbed, const Tensor& tensor, const Values* values, Placement placement,
                           bool sampled)
    : testbed_(&testbed),
      tensor_(tensor),
      values_(values),
      memory_(testbed, tensor.bytes(), std::max<int64_t>(tensor.align, bytes_of(tensor.type)), placement,
              is_integer(tensor.type) ? kIntegerPoison : kNanByte) {
  if (!sampled) image_.assign(static_cast<size_t>(tensor.bytes()), memory_.poison_byte());
  if (!sampled && values != nullptr) {
    const int64_t elements = tensor.elements();
    const bool dense = tensor.span() == elements;
    for (int64_t position = 0; position < elements; ++position) {
      const int64_t offset = dense ? position : offset_of(tensor, index_at(tensor, position));
      store_element(tensor.type, image_.data(), offset, values->at(offset));
    }
  }
  fill();
}

void DeviceTensor::fill() {
  if (values_ == nullptr) return;
  if (sampled()) {
    testbed_->kernels().fill(buffer(), offset(), tensor_, values_->pattern);
  } else {
    memory_.write(image_);
  }
}

void DeviceTensor::restore() {
  memory_.poison();
  fill();
}

DeviceTensor::Reading DeviceTensor::read(std::span<const int64_t> positions) const {
  if (sampled()) return {testbed_->kernels().gather(buffer(), offset(), tensor_, positions), poison_census()};

  Reading reading;
  std::vector<uint8_t> contents = memory_.read();
  const int64_t bytes = bytes_of(tensor_.type);
  for (const int64_t position : positions) {
    const int64_t element = offset_of(tensor_, index_at(tensor_, position));
    reading.values.push_back(load_element(tensor_.type, contents.data(), element));
    // With every element put back, what still differs is in a gap.
    std::copy_n(image_.begin() + (element * bytes), bytes, contents.begin() + (element * bytes));
  }
  reading.damage = first_change(contents, "a gap in ");
  return reading;
}

std::string DeviceTensor::first_change(const std::vector<uint8_t>& contents, std::string_view what) const {
  if (contents == image_) return {};
  const int64_t byte = std::ranges::mismatch(contents, image_).in1 - contents.begin();
  return concat(what, name_of(role()), " was written, at offset ", byte / bytes_of(tensor_.type));
}

// Samples would miss a lone tile that was left out, but a count of the poison does not.
std::string DeviceTensor::poison_census() const {
  if (is_byte(tensor_.type)) return {};  // the poison is as likely as any other value
  const uint32_t poisoned = testbed_->kernels().survey(buffer(), offset(), tensor_, memory_.poison_byte()).poisoned;
  const auto surplus = static_cast<int32_t>(poisoned - static_cast<uint32_t>(tensor_.span() - tensor_.elements()));
  if (surplus == 0) return {};
  return surplus > 0 ? concat(name_of(role()), " was left unwritten in ", surplus, " of its elements")
                     : concat("a gap in ", name_of(role()), " was written, in ", -int64_t{surplus}, " of its elements");
}

std::string DeviceTensor::damage(bool written) const {
  std::string text = memory_.guard_damage(name_of(role()));
  if (text.empty() && !written && !sampled()) text = first_change(memory_.read(), "the input ");
  return text;
}

uint64_t DeviceTensor::digest() const {
  if (sampled()) return testbed_->kernels().survey(buffer(), offset(), tensor_, memory_.poison_byte()).digest;
  const std::vector<uint8_t> contents = memory_.read();
  return std::hash<std::string_view>{}({reinterpret_cast<const char*>(contents.data()), contents.size()});
}

}  // namespace clconv::core
