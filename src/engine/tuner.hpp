// Measures a problem's candidates in the model's order, and stores what it finds for later plans.
#pragma once

#include <functional>
#include <string>

#include "engine/engine.hpp"

namespace clconv::core {

struct TuneProgress {
  std::string kernel;  // the candidate that was just tried
  double measured_us = 0;
  std::string failure;
  std::string best_kernel;
  double best_us = 0;
  size_t tried = 0;  // in this call and earlier ones
  size_t candidates = 0;
};

struct TuneOptions {
  double seconds = 2;                                   // at least one candidate is tried, however short this is
  std::function<bool(const TuneProgress&)> progress{};  // returns whether to go on
  size_t top = 0;                                       // of the candidates, in the model's order; 0 for all
};

void tune(Engine& engine, const Problem& problem, const TuneOptions& options);

}  // namespace clconv::core
