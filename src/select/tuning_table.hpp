// What the tuner has measured on one device, and its text form. docs/tuning.md describes the format.
#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace clconv::core {

/// Only a verified kernel can be chosen. One that is slow was dropped after a first look.
enum class Outcome { verified, slow, failed };
inline constexpr std::array<std::string_view, 3> kOutcomeNames = {"verified", "slow", "failed"};

struct Measurement {
  Outcome outcome = Outcome::failed;
  double us = 0;

  bool operator==(const Measurement&) const = default;
};

/// By kernel id.
using Measurements = std::map<std::string, Measurement>;

/// The ids of the verified kernels, fastest first.
std::vector<std::string> verified_kernels(const Measurements& measurements);

struct TuningTable {
  std::string device, driver;
  std::map<std::string, Measurements> problems{};  // by key_of(problem)

  /// Where both have measured a kernel, the other's figure stays.
  void merge(const TuningTable& other);

  bool operator==(const TuningTable&) const = default;
};

/// Tables may follow one another in a text, so that one file can serve several devices.
struct TuningText {
  std::vector<TuningTable> tables;
  bool newer = false;  // it has a table in a later format, which was skipped
  size_t damaged_lines = 0;
};

/// Takes any bytes, and keeps what is sound.
TuningText parse_tuning(std::string_view text);
std::string text_of(const TuningTable& table);

/// A device's or driver's name as a table spells it: on one line, with single spaces.
std::string tuning_label(std::string_view name);

}  // namespace clconv::core
