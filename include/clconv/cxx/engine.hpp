// Part of clconv.hpp: devices, engines, explanations and tuning.
#ifndef CLCONV_CXX_ENGINE_HPP
#define CLCONV_CXX_ENGINE_HPP

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "clconv/cxx/problem.hpp"

namespace clconv {

inline std::vector<cl_device_id> list_devices() {
  size_t count = 0;
  detail::check(clconv_list_devices(nullptr, 0, &count));
  std::vector<cl_device_id> devices(count);
  detail::check(clconv_list_devices(devices.data(), devices.size(), &count));
  return devices;
}

/// "gpu", "cpu", an index or part of a name. By default the strongest GPU, or else the CPU.
inline cl_device_id find_device(const std::string& selector = {}) {
  cl_device_id device = nullptr;
  detail::check(clconv_find_device(selector.c_str(), &device));
  return device;
}

/// The cards that Engine::for_target knows.
inline std::vector<std::string> target_names() {
  std::vector<std::string> names;
  while (const char* name = clconv_target_name(names.size())) names.emplace_back(name);
  return names;
}

/// Called from any thread. It must not throw.
using Log = std::function<void(LogLevel level, std::string_view line)>;

/// With `quick`, plans run on general, slow programs until their own are compiled. Bits may change at that moment.
enum class Start { full, quick };

/// What is unset here comes from the environment, as clconv_engine_options describes.
struct EngineOptions {
  std::optional<std::string> cache_dir{};  // "" keeps nothing on disk
  size_t cache_limit_bytes = 0;
  std::optional<std::string> dump_dir{};
  std::optional<std::string> disabled_paths{};
  std::optional<std::string> enabled_paths{};
  Log log{};
  Start start = Start::full;
  std::string choose_as{};  // a named target that the device stands in for
};

struct PathInfo {
  std::string name;
  bool present = false;  // the device has it
  bool usable = false;   // and it is switched on, and has failed no probe
  std::string reason;    // why not
};

struct EngineInfo {
  std::string device, platform, driver, architecture;
  int compute_units = 0;
  uint64_t programs_compiled = 0;  // from source, so far
  uint64_t programs_loaded = 0;    // from the disk cache or a bundle, so far
};

/// How many of a bundle's entries were taken, and how many were for another device, driver or release of clconv.
struct BundleInfo {
  size_t programs = 0, verdicts = 0, tuned_problems = 0;
  size_t passed_over = 0;
};

struct SelftestResult {
  bool passed = false;
  std::string report;
};

struct PlanOptions {
  std::string kernel{};           // forces a kernel id, or the best id that begins so
  std::vector<int32_t> shifts{};  // of op=shift: dh and dw for each channel
  std::string from_dump{};        // a folder that Plan::dump wrote: its sources and launches run instead
};

struct Candidate {
  std::string kernel;
  double modelled_us = 0;
  size_t workspace_bytes = 0;
};

struct Explanation {
  Origin origin = Origin::modelled;   // of the first candidate, which is the one that a plan takes
  std::vector<Candidate> candidates;  // best first
  std::vector<std::string> refusals;  // each "algorithm: reason"
  double flops = 0;                   // two for each product of the plain sums
  double bytes = 0;                   // of one pass over the tensors
  double roofline_us = 0;             // the longer of the two at the device's nominal rates
};

struct TuneProgress {
  std::string kernel;      // the candidate that was just tried
  double measured_us = 0;  // 0 if it failed
  std::string failure;
  std::string best_kernel;
  double best_us = 0;
  size_t tried = 0, candidates = 0;
};

struct TuneOptions {
  double seconds = 2;
  std::function<bool(const TuneProgress&)> progress{};  // false stops, and keeps what has been found
  size_t top = 0;                                       // only so many of the cost model's first candidates; 0 for all
};

namespace detail {

inline clconv_plan_options to_c(const PlanOptions& options) {
  const List<int32_t> shifts(options.shifts);
  return {sizeof(clconv_plan_options), or_null(options.kernel), shifts.data(), shifts.size(),
          or_null(options.from_dump)};
}

/// Carries an exception from the caller's progress function around the C frames.
struct TuneRelay {
  const TuneOptions* options;
  std::exception_ptr thrown;

  static int call(const clconv_tune_progress* now, void* user_data) noexcept {
    auto* relay = static_cast<TuneRelay*>(user_data);
    try {
      const TuneProgress progress{now->kernel,  now->measured_us, now->failure,   now->best_kernel,
                                  now->best_us, now->tried,       now->candidates};
      return !relay->options->progress || relay->options->progress(progress) ? 0 : 1;
    } catch (...) {
      relay->thrown = std::current_exception();
      return 1;
    }
  }
};

}  // namespace detail

/// All that clconv knows and keeps about one device in one context. Many threads may use it at once.
class Engine {
 public:
  Engine(cl_context context, cl_device_id device, const EngineOptions& options = {})
      : Engine(options, clconv_engine_create, context, device) {}

  /// For an absent card, such as "gfx942". Its plans can be explained and dumped, but not enqueued.
  static Engine for_target(const std::string& target, const EngineOptions& options = {}) {
    return {options, clconv_engine_create_for_target, target.c_str()};
  }

  EngineInfo info() const {
    const auto found = detail::info<clconv_engine_info>(clconv_engine_get_info, get());
    return {found.device,        found.platform,          found.driver,         found.architecture,
            found.compute_units, found.programs_compiled, found.programs_loaded};
  }

  /// What kernels may use beyond portable OpenCL, such as "nvidia-mma".
  std::vector<PathInfo> paths() const {
    std::vector<PathInfo> all(detail::info<clconv_engine_info>(clconv_engine_get_info, get()).path_count);
    for (size_t i = 0; i < all.size(); ++i) {
      const auto path = detail::info<clconv_path_info>(clconv_engine_get_path, get(), i);
      all[i] = {path.name, path.present != 0, path.usable != 0, path.reason};
    }
    return all;
  }

  /// Whether the plans that have been made so far have their final kernels, as they always do after a full start.
  bool start_is_over() const {
    int over = 0;
    detail::check(clconv_engine_start_is_over(get(), &over));
    return over != 0;
  }

  void wait_for_start() const { detail::check(clconv_engine_wait_for_start(get())); }

  SelftestResult selftest() const {
    int passed = 0;
    std::string report = detail::text(clconv_engine_selftest, get(), &passed);
    return {passed != 0, std::move(report)};
  }

  Explanation explain(const Problem& problem, const PlanOptions& options = {}) const {
    const clconv_plan_options given = detail::to_c(options);
    const auto handle = detail::create(clconv_explanation_release, clconv_explain, get(), problem.get(), &given);
    const auto found = detail::info<clconv_explanation_info>(clconv_explanation_get_info, handle.get());
    std::vector<Candidate> candidates(found.candidate_count);
    for (size_t i = 0; i < candidates.size(); ++i) {
      const auto candidate = detail::info<clconv_candidate_info>(clconv_explanation_get_candidate, handle.get(), i);
      candidates[i] = {candidate.kernel, candidate.modelled_us, candidate.workspace_bytes};
    }
    std::vector<std::string> refusals(found.refusals, found.refusals + found.refusal_count);
    const auto origin = static_cast<Origin>(found.origin);
    return {origin, std::move(candidates), std::move(refusals), found.flops, found.bytes, found.roofline_us};
  }

  /// Measures candidates, and stores the fastest correct one for later plans.
  void tune(const Problem& problem, const TuneOptions& options = {}) const {
    detail::TuneRelay relay{&options, nullptr};
    const clconv_tune_options given{sizeof(clconv_tune_options), detail::TuneRelay::call, &relay, options.top,
                                    options.seconds};
    const clconv_status status = clconv_tune(get(), problem.get(), &given);
    if (relay.thrown) std::rethrow_exception(relay.thrown);
    detail::check(status);
  }

  std::string export_tuning() const { return detail::text(clconv_tuning_export, get()); }

  /// Returns how many entries were taken, and throws if they cannot be stored.
  size_t import_tuning(const std::string& text) const {
    if (text.find('\0') != std::string::npos) {  // C would take it for the end
      throw Error(Status::invalid_argument, "the tuning text is damaged: it has a zero byte");
    }
    size_t imported = 0;
    detail::check(clconv_tuning_import(get(), text.c_str(), &imported));
    return imported;
  }

  /// The compiled programs, the verdicts of probes and the tuning, as bytes. Those of several devices may be joined.
  std::string export_bundle() const {
    void* bytes = nullptr;
    size_t size = 0;
    detail::check(clconv_bundle_export(get(), &bytes, &size));
    const std::unique_ptr<void, void (*)(void*)> owner(bytes, clconv_bundle_release);
    return {static_cast<const char*>(bytes), size};
  }

  /// A bundle is code: take it only from a trusted place. If this throws, nothing has changed.
  BundleInfo import_bundle(std::string_view bytes) const {
    const auto found = detail::info<clconv_bundle_info>(clconv_bundle_import, get(), bytes.data(), bytes.size());
    return {found.programs, found.verdicts, found.tuned_problems, found.passed_over};
  }

  clconv_engine* get() const noexcept { return handle_.get(); }

 private:
  friend class Plan;
  friend class Recording;

  template <typename Create, typename... Where>
  Engine(const EngineOptions& options, Create function, Where... where) : log_(std::make_shared<Log>(options.log)) {
    const clconv_engine_options given{sizeof(clconv_engine_options),
                                      detail::or_null(options.cache_dir),
                                      options.cache_limit_bytes,
                                      detail::or_null(options.dump_dir),
                                      detail::or_null(options.disabled_paths),
                                      detail::or_null(options.enabled_paths),
                                      options.log ? relay_log : nullptr,
                                      log_.get(),
                                      static_cast<int64_t>(options.start),
                                      options.choose_as.c_str()};
    handle_ = detail::create(clconv_engine_release, function, where..., &given);
  }

  static void relay_log(clconv_log_level level, const char* line, void* log) {
    (*static_cast<Log*>(log))(static_cast<LogLevel>(level), line);
  }

  std::shared_ptr<Log> log_;
  std::shared_ptr<clconv_engine> handle_;
};

}  // namespace clconv

#endif  // CLCONV_CXX_ENGINE_HPP
