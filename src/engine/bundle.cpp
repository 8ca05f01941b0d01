#include "engine/bundle.hpp"

#include <utility>

#include "base/error.hpp"
#include "runtime/bundle_format.hpp"

namespace clconv::core {
namespace {

using Kind = BundleEntry::Kind;

/// Goes before the keys of programs and verdicts. Another release has other sources, so its entries would never be
/// used, and would pile up in a bundle that is imported and exported again at each run.
std::string release_line() {
  return concat("clconv ", CLCONV_VERSION_MAJOR, '.', CLCONV_VERSION_MINOR, '.', CLCONV_VERSION_PATCH, '\n');
}

void add_entries(Bundle& bundle, Kind kind, EntriesByKey entries) {
  for (auto& [key, entry] : entries) {
    entry.key = release_line() + key;
    bundle.push_back({kind, std::move(entry)});
  }
}

TuningTable table_in(const CacheEntry& entry) {
  TuningText text = parse_tuning(entry.value);
  if (text.newer) fail(Status::unsupported, "the bundle's tuning is from a newer clconv: update clconv");
  if (text.damaged_lines > 0 || text.tables.size() != 1) refuse_argument("the bundle's tuning is damaged");
  return std::move(text.tables.front());
}

}  // namespace

std::string export_bundle(Engine& engine) {
  engine.background().wait_until_idle();
  Bundle bundle;
  add_entries(bundle, Kind::program, engine.programs().entries());
  add_entries(bundle, Kind::verdict, engine.prover().verdicts());
  bundle.push_back({Kind::tuning, {identity_of(engine.device()), engine.tuning().text(), ""}});
  return encode_bundle(bundle);
}

BundleCounts import_bundle(Engine& engine, std::string_view bytes) {
  Bundle bundle = decode_bundle(bytes);
  BundleCounts counts;
  TuningTable tuning;
  for (const auto& [kind, entry] : bundle) {
    if (kind != Kind::tuning) continue;
    const TuningTable table = table_in(entry);
    if (entry.key == identity_of(engine.device())) {
      tuning.merge(table);
    } else {
      counts.passed_over += table.problems.size();
    }
  }

  // The bundle is sound, and only now does the engine change.
  const std::string release = release_line();
  for (auto& [kind, entry] : bundle) {
    if (kind == Kind::tuning) continue;
    // A stand-in shares its programs with the real device, and nothing else.
    const DeviceInfo& owner = kind == Kind::program ? engine.device().real() : engine.device();
    if (!entry.key.starts_with(release + identity_of(owner))) {
      ++counts.passed_over;
      continue;
    }
    entry.key.erase(0, release.size());
    if (kind == Kind::program) {
      engine.programs().adopt(std::move(entry));
      ++counts.programs;
    } else {
      engine.prover().adopt(std::move(entry));
      ++counts.verdicts;
    }
  }
  counts.tuned_problems = tuning.problems.size();
  engine.tuning().adopt(std::move(tuning));
  return counts;
}

}  // namespace clconv::core
