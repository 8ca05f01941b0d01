#include "trial/guarded_buffer.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"
#include "base/text.hpp"

namespace clconv::core {
namespace {

constexpr int64_t kGuardBytes = 4096;
constexpr size_t kLargestFill = 1U << 30U;  // NVIDIA's fill faults on the bytes from 2 GiB on

}  // namespace

GuardedBuffer::GuardedBuffer(const Testbed& testbed, int64_t bytes, int64_t align, Placement placement,
                             uint8_t poison_byte)
    : queue_(testbed.queue()),
      bytes_(bytes),
      offset_(round_up(kGuardBytes, 2 * align) + (placement == Placement::awkward ? align : 0)),
      poison_byte_(poison_byte),
      buffer_(create_buffer(testbed.context(), static_cast<size_t>(offset_ + bytes + kGuardBytes))) {
  poison();
}

void GuardedBuffer::poison() {
  const auto total = static_cast<size_t>(offset_ + bytes_ + kGuardBytes);
  const size_t filled = std::min(total, kLargestFill);
  check_cl(clEnqueueFillBuffer(queue_, get(), &poison_byte_, 1, 0, filled, 0, nullptr, nullptr), "clEnqueueFillBuffer");
  for (size_t to = filled; to < total; to += filled) {
    check_cl(clEnqueueCopyBuffer(queue_, get(), get(), 0, to, std::min(filled, total - to), 0, nullptr, nullptr),
             "clEnqueueCopyBuffer");
  }
}

void GuardedBuffer::write(std::span<const uint8_t> contents) {
  check_cl(clEnqueueWriteBuffer(queue_, get(), CL_TRUE, static_cast<size_t>(offset_), contents.size(), contents.data(),
                                0, nullptr, nullptr),
           "clEnqueueWriteBuffer");
}

std::vector<uint8_t> GuardedBuffer::read(int64_t from, int64_t count) const {
  std::vector<uint8_t> contents(static_cast<size_t>(count));
  check_cl(clEnqueueReadBuffer(queue_, get(), CL_TRUE, static_cast<size_t>(from), contents.size(), contents.data(), 0,
                               nullptr, nullptr),
           "clEnqueueReadBuffer");
  return contents;
}

std::string GuardedBuffer::guard_damage(std::string_view name) const {
  for (const int64_t start : {-kGuardBytes, bytes_}) {
    const std::vector<uint8_t> zone = read(offset_ + start, kGuardBytes);
    const auto changed = std::ranges::find_if(zone, [&](uint8_t byte) { return byte != poison_byte_; });
    if (changed == zone.end()) continue;
    return concat("the guard zone ", start < 0 ? "before " : "after ", name, " was written, at byte ",
                  start + (changed - zone.begin()), " (", name, " has ", bytes_, " bytes)");
  }
  return {};
}

}  // namespace clconv::core
