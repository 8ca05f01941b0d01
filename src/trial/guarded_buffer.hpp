// Device memory between two guard zones, which show a stray write and spoil the result of a stray read.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "trial/testbed.hpp"

namespace clconv::core {

enum class Placement {
  awkward,  // every offset is a multiple of the problem's `align` and of nothing larger
  natural,  // aligned like an allocation of its own, as timing needs
};

/// Bytes of this make a NaN in every floating type.
inline constexpr uint8_t kNanByte = 0xFF;

class GuardedBuffer {
 public:
  /// Starts out poisoned. `testbed` is borrowed.
  GuardedBuffer(const Testbed& testbed, int64_t bytes, int64_t align, Placement placement, uint8_t poison_byte);

  cl_mem get() const { return buffer_.get(); }
  int64_t bytes() const { return bytes_; }
  int64_t offset() const { return offset_; }  // of the contents, in bytes
  uint8_t poison_byte() const { return poison_byte_; }

  /// Fills the guard zones and the contents.
  void poison();

  void write(std::span<const uint8_t> contents);
  std::vector<uint8_t> read() const { return read(offset_, bytes_); }

  /// A sentence about a changed guard zone of the buffer with this name, or nothing.
  std::string guard_damage(std::string_view name) const;

 private:
  std::vector<uint8_t> read(int64_t from, int64_t count) const;

  cl_command_queue queue_;
  int64_t bytes_;
  int64_t offset_;
  uint8_t poison_byte_;
  ClBuffer buffer_;
};

}  // namespace clconv::core
