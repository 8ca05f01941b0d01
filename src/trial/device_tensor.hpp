// One tensor of a trial. A small one is made and examined on the host, and a sampled one on the device.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "problem/tensor.hpp"
#include "reference/reference.hpp"
#include "trial/guarded_buffer.hpp"

namespace clconv::core {

class DeviceTensor {
 public:
  struct Reading {
    std::vector<double> values;
    std::string damage;  // a sentence about gaps that were written or elements that were not, or nothing
  };

  /// The tensor must have elements. They are poisoned like its gaps, or else take `values`.
  DeviceTensor(Testbed& testbed, const Tensor& tensor, const Values* values, Placement placement, bool sampled);

  Role role() const { return tensor_.role; }
  cl_mem buffer() const { return memory_.get(); }
  int64_t offset() const { return memory_.offset() / bytes_of(tensor_.type); }

  /// Puts back its first contents and its guard zones.
  void restore();

  /// For a written tensor: its values at `positions`, which are all of them unless it is sampled.
  Reading read(std::span<const int64_t> positions) const;

  /// A sentence about a write to its guard zones or, unless it is `written` or sampled, to itself; or nothing.
  std::string damage(bool written) const;

  uint64_t digest() const;

 private:
  bool sampled() const { return image_.empty(); }
  void fill();
  std::string first_change(const std::vector<uint8_t>& contents, std::string_view what) const;
  std::string poison_census() const;

  Testbed* testbed_;
  Tensor tensor_;
  const Values* values_;
  GuardedBuffer memory_;
  std::vector<uint8_t> image_;  // its first contents, unless it is sampled
};

}  // namespace clconv::core
