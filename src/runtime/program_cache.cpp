#include "runtime/program_cache.hpp"

#include <utility>

#include "base/error.hpp"
#include "runtime/compile_gate.hpp"

namespace clconv::core {

std::string identity_of(const DeviceInfo& device) {
  return concat(device.name, '\n', device.platform, '\n', device.driver, '\n');
}

ProgramCache::ProgramCache(const Site& site, std::string identity, DiskCache& disk, Log log)
    : site_(site), identity_(std::move(identity)), disk_(disk), log_(std::move(log)) {}

SharedProgram ProgramCache::get(const Source& source) {
  const std::string key = identity_ + key_of(source);
  return memory_.get(key, [&] {
    if (site_.context == nullptr) return std::make_shared<const BuiltProgram>(BuiltProgram{source});
    SharedProgram program = load(source, adopted_.load(key));
    if (!program) program = load(source, disk_.load(key));
    if (!program) program = compile_and_store(source, key);
    keep_track_of(program);
    return program;
  });
}

void ProgramCache::keep_track_of(const SharedProgram& program) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(built_, [](const auto& known) { return known.expired(); });
  built_.push_back(program);
}

EntriesByKey ProgramCache::entries() const {
  EntriesByKey entries = adopted_.all();
  std::unique_lock lock(mutex_);
  const auto built = built_;
  lock.unlock();  // a driver may take long to give a binary
  for (const auto& known : built) {
    const SharedProgram program = known.lock();
    if (!program) continue;
    const std::string key = identity_ + key_of(program->source);
    std::string binary = binary_of(*program, site_.device);
    if (binary.empty()) {
      log_.warn("a program is left out of the bundle, since the driver gives no binary");
    } else {
      entries[key] = {key, std::move(binary), program->log};
    }
  }
  return entries;
}

SharedProgram ProgramCache::load(const Source& source, std::optional<CacheEntry> entry) {
  if (!entry) return nullptr;
  try {
    BuiltProgram built = load_binary(site_, source, std::move(entry->value));
    built.log = std::move(entry->note);
    ++loaded_;
    return std::make_shared<const BuiltProgram>(std::move(built));
  } catch (const Error& error) {
    log_.warn("compiling again, since the driver refuses a cached program: ", error.what());
    return nullptr;
  }
}

SharedProgram ProgramCache::compile_and_store(const Source& source, const std::string& key) {
  CompileGate::pass();
  SharedProgram program = std::make_shared<const BuiltProgram>(compile(site_, source));
  ++compiled_;
  if (!disk_.enabled()) return program;
  try {
    const CacheEntry entry{key, binary_of(*program, site_.device), program->log};
    if (!entry.value.empty()) disk_.store(entry);
  } catch (const Error& error) {
    log_.warn("a program is not cached on disk: ", error.what());
  }
  return program;
}

}  // namespace clconv::core
