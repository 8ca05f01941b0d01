// What every search keeps of the configurations that it estimates.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "algorithms/common/id_codec.hpp"

namespace clconv::core {

/// A kernel id is "<algorithm>/<config>", such as "igemm/mma-128x128x32-w64x64-s3".
struct Candidate {
  std::string config;
  double seconds = 0;  // by the cost model
};

/// Keeps the fastest configuration of each kind, so that the tuner gets a few that differ in more than details.
class Shortlist {
 public:
  /// The numbers that tell kinds apart, as many as the search needs.
  using Kind = std::array<int64_t, 7>;

  /// Which of two with the same time comes first: the one of the lower kind and then the earlier, or the lower text.
  enum class Ties { by_kind, by_text };

  explicit Shortlist(Ties ties = Ties::by_kind) : ties_(ties) {}

  /// A kind that comes after all so far.
  Kind new_kind() const { return {best_.empty() ? 0 : best_.rbegin()->first[0] + 1}; }

  template <typename Config>
  void offer(const Kind& kind, const Config& config, double seconds) {
    const auto kept = best_.find(kind);
    if (kept == best_.end() || seconds <= kept->second.seconds) consider(kind, {print_id(config), seconds});
  }

  /// How many kinds it holds.
  size_t size() const { return best_.size(); }
  bool empty() const { return best_.empty(); }

  /// At most `count`, fastest first and each once, that take at most `cut_off` times as long as the first.
  std::vector<Candidate> fastest(size_t count, double cut_off = std::numeric_limits<double>::infinity()) const;

 private:
  void consider(const Kind& kind, Candidate candidate);
  bool precedes(const Candidate& a, const Candidate& b) const;

  Ties ties_;
  std::map<Kind, Candidate> best_;
};

}  // namespace clconv::core
