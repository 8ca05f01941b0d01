#include <vector>

#include "api/boundary.hpp"
#include "device/discovery.hpp"
#include "device/targets.hpp"
#include "engine/bundle.hpp"
#include "engine/engine.hpp"
#include "engine/selftest.hpp"
#include "engine/tuner.hpp"

using namespace clconv::core;

namespace {

clconv_engine* new_engine(const Site& site, const DeviceInfo& device, const clconv_engine_options* given) {
  const clconv_engine_options options = read_options(given, CLCONV_ENGINE_OPTIONS_INIT);
  return new clconv_engine{std::make_shared<Engine>(site, device_from(device, options), settings_from(options))};
}

void check_membership(cl_context context, cl_device_id device) {
  const auto members = cl_info<std::vector<cl_device_id>>(context, CL_CONTEXT_DEVICES);
  // Some drivers list a sub-device as the device that it is part of.
  for (cl_device_id at = device; at != nullptr; at = cl_info<cl_device_id>(at, CL_DEVICE_PARENT_DEVICE)) {
    if (std::find(members.begin(), members.end(), at) != members.end()) return;
  }
  fail(Status::invalid_argument, "the device is not one of the context's");
}

}  // namespace

clconv_status clconv_list_devices(cl_device_id* devices, size_t capacity, size_t* count) {
  return guarded([&] {
    required(count, "count") = 0;
    const std::vector<cl_device_id> found = list_devices();
    *count = found.size();
    if (capacity > 0) std::copy_n(found.begin(), std::min(capacity, found.size()), &required(devices, "devices"));
  });
}

clconv_status clconv_find_device(const char* selector, cl_device_id* device) {
  return guarded([&] {
    cl_device_id& found = cleared(device, "device");
    found = find_device(text_or_empty(selector));
  });
}

const char* clconv_target_name(size_t index) {
  const char* name = nullptr;
  guarded([&] {
    const std::vector<std::string_view> names = target_names();
    if (index < names.size()) name = names[index].data();
  });
  return name;
}

clconv_status clconv_engine_create(cl_context context, cl_device_id device, const clconv_engine_options* options,
                                   clconv_engine** engine) {
  return guarded([&] {
    clconv_engine*& made = cleared(engine, "engine");
    if (context == nullptr || device == nullptr) {
      fail(Status::invalid_argument, "the argument `", context == nullptr ? "context" : "device", "` is null");
    }
    check_membership(context, device);
    made = new_engine({context, device}, read_device(device), options);
  });
}

clconv_status clconv_engine_create_for_target(const char* target, const clconv_engine_options* options,
                                              clconv_engine** engine) {
  return guarded([&] {
    clconv_engine*& made = cleared(engine, "engine");
    made = new_engine({}, named_target(&required(target, "target")), options);
  });
}

void clconv_engine_release(clconv_engine* engine) { delete engine; }

clconv_status clconv_engine_start_is_over(const clconv_engine* engine, int* over) {
  return guarded([&] { required(over, "over") = required(engine, "engine").engine->background().is_idle() ? 1 : 0; });
}

clconv_status clconv_engine_wait_for_start(const clconv_engine* engine) {
  return guarded([&] { required(engine, "engine").engine->background().wait_until_idle(); });
}

clconv_status clconv_engine_get_info(const clconv_engine* engine, clconv_engine_info* info) {
  return guarded([&] {
    const Engine& self = *required(engine, "engine").engine;
    const DeviceInfo& device = self.device();
    write_info(info,
               {0, device.name.c_str(), device.platform.c_str(), device.driver.c_str(), device.architecture.c_str(),
                device.compute_units, kPathNames.size(), self.programs().compiled(), self.programs().loaded()});
  });
}

clconv_status clconv_engine_get_path(const clconv_engine* engine, size_t index, clconv_path_info* info) {
  return guarded([&] {
    const DeviceInfo& device = required(engine, "engine").engine->device();
    if (index >= kPathNames.size())
      fail(Status::invalid_argument, "there is no path ", index, " of ", kPathNames.size());
    const PathState& state = device.paths[index];
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the names are literals
    write_info(info, {0, kPathNames[index].data(), state.present ? 1 : 0, state.obstacle.empty() ? 1 : 0,
                      state.obstacle.c_str()});
  });
}

clconv_status clconv_engine_selftest(clconv_engine* engine, int* passed, char** report) {
  return guarded([&] {
    required(passed, "passed") = 0;
    char*& text = cleared(report, "report");
    const SelftestReport found = selftest(*required(engine, "engine").engine);
    text = export_text(found.text);
    *passed = found.passed ? 1 : 0;
  });
}

clconv_status clconv_tune(clconv_engine* engine, const clconv_problem* problem, const clconv_tune_options* options) {
  return guarded([&] {
    const clconv_tune_options chosen = read_options(options, CLCONV_TUNE_OPTIONS_INIT);
    const auto go_on = [&](const TuneProgress& now) {
      const clconv_tune_progress progress{sizeof progress,     now.kernel.c_str(),      now.measured_us,
                                          now.failure.c_str(), now.best_kernel.c_str(), now.best_us,
                                          now.tried,           now.candidates};
      return chosen.progress == nullptr || chosen.progress(&progress, chosen.progress_user_data) == 0;
    };
    tune(*required(engine, "engine").engine, required(problem, "problem").problem, {chosen.seconds, go_on, chosen.top});
  });
}

clconv_status clconv_tuning_export(const clconv_engine* engine, char** text) {
  return guarded([&] {
    char*& exported = cleared(text, "text");
    exported = export_text(required(engine, "engine").engine->tuning().text());
  });
}

clconv_status clconv_tuning_import(clconv_engine* engine, const char* text, size_t* imported) {
  return guarded([&] {
    if (imported != nullptr) *imported = 0;
    TuningStore& store = required(engine, "engine").engine->tuning();
    const size_t count = store.import(&required(text, "text"));
    if (imported != nullptr) *imported = count;
  });
}

clconv_status clconv_bundle_export(const clconv_engine* engine, void** bytes, size_t* size) {
  return guarded([&] {
    void*& exported = cleared(bytes, "bytes");
    required(size, "size") = 0;
    const std::string bundle = export_bundle(*required(engine, "engine").engine);
    exported = export_text(bundle);
    *size = bundle.size();
  });
}

void clconv_bundle_release(void* bytes) { clconv_text_release(static_cast<char*>(bytes)); }

clconv_status clconv_bundle_import(clconv_engine* engine, const void* bytes, size_t size, clconv_bundle_info* info) {
  return guarded([&] {
    if (info != nullptr) write_info(info, {});  // which refuses a wrong size before anything changes
    const std::span<const char> given = array_of(static_cast<const char*>(bytes), size, "bytes");
    const BundleCounts counts = import_bundle(*required(engine, "engine").engine, {given.data(), given.size()});
    if (info != nullptr) {
      write_info(info, {0, counts.programs, counts.verdicts, counts.tuned_problems, counts.passed_over});
    }
  });
}
