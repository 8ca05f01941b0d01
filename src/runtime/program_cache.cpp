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
    const SharedProgram program = load(source, key);
    return program ? program : compile_and_store(source, key);
  });
}

SharedProgram ProgramCache::load(const Source& source, const std::string& key) {
  std::optional<CacheEntry> entry = disk_.load(key);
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
