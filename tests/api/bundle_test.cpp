#include "api/rig.hpp"
#include "base/text.hpp"
#include "runtime/bundle_format.hpp"
#include "runtime/files.hpp"
#include "support/scratch_folder.hpp"

namespace clconv::app {
namespace {

using Kind = core::BundleEntry::Kind;

void tune_by_text(const Engine& engine, double us) {
  const std::string lines = core::concat("problem ", kLayer, "\nverified ", kPlainKernel, ' ', us, '\n');
  REQUIRE(engine.import_tuning(engine.export_tuning() + lines) == 1);
}

struct Shipped {
  Shipped() {
    const Engine engine = rig.engine();
    tune_by_text(engine, 5);
    REQUIRE(Plan(engine, layer()).kernel() == kPlainKernel);
    programs = engine.info().programs_compiled;
    bytes = engine.export_bundle();
  }

  template <typename Change>
  std::string changed(const Change& change) const {
    core::Bundle bundle = core::decode_bundle(bytes);
    for (auto& [kind, entry] : bundle) change(kind, entry);
    return core::encode_bundle(bundle);
  }

  std::string with_keys(const std::string& from, const std::string& to) const {
    return changed([&](Kind, core::CacheEntry& entry) { entry.key = core::replace_all(entry.key, from, to); });
  }

  Rig rig;
  size_t programs = 0;
  std::string bytes;
};

const Shipped& shipped() {
  static const Shipped* const once = new Shipped;  // it must not be released after the driver has gone
  return *once;
}

}  // namespace

TEST_CASE("bundles: a new engine takes its own entries, starts at once on its tuned kernel, and compiles nothing") {
  const auto& [rig, programs, bytes] = shipped();
  EngineOptions options = options_with();
  options.start = Start::quick;
  const Engine engine = rig.engine(options);
  const std::string others = shipped().with_keys(engine.info().driver + '\n', "another driver\n") +
                             shipped().with_keys(engine.info().device + '\n', "another device\n");
  const BundleInfo info = engine.import_bundle(others + bytes + others);
  CHECK(info.programs == programs);
  CHECK(info.tuned_problems == 1);
  CHECK(info.passed_over == 4 * (programs + 1));
  CHECK(engine.export_bundle() == bytes);  // though none of it has been used

  const Plan plan(engine, layer());
  CHECK(engine.start_is_over());
  CHECK(plan.origin() == Origin::tuned);
  CHECK(fault_of(rig, plan) == "");
  CHECK(engine.info().programs_compiled == 0);
  CHECK(engine.info().programs_loaded == programs);
  CHECK(engine.export_bundle() == bytes);
}

TEST_CASE("bundles: of another release, only the tuning is taken") {
  const BundleInfo info = shipped().rig.engine().import_bundle(shipped().with_keys("clconv " + version(), "clconv 0"));
  CHECK(info.programs == 0);
  CHECK(info.passed_over == shipped().programs);
  CHECK(info.tuned_problems == 1);
}

TEST_CASE("bundles: one that is refused changes nothing") {
  const std::string& bytes = shipped().bytes;
  const Engine engine = shipped().rig.engine();
  const std::string empty = engine.export_bundle();
  const std::string bad_tuning = shipped().changed([](Kind kind, core::CacheEntry& entry) {
    if (kind == Kind::tuning) entry.value += "verified\n";
  });
  for (const std::string& bad : {std::string(), bytes.substr(0, bytes.size() - 1), bytes + bad_tuning}) {
    CHECK(has(refusal(Status::invalid_argument, [&] { engine.import_bundle(bad); }), "bundle"));
  }
  CHECK(has(refusal(Status::unsupported, [&] { engine.import_bundle(bytes + "clconv-bundle 2\n"); }), "newer"));
  clconv_bundle_info untagged{};
  CHECK(clconv_bundle_import(engine.get(), bytes.data(), bytes.size(), &untagged) == CLCONV_INVALID_ARGUMENT);
  CHECK(clconv_bundle_import(engine.get(), nullptr, 1, nullptr) == CLCONV_INVALID_ARGUMENT);
  CHECK(engine.export_bundle() == empty);
  CHECK(clconv_bundle_import(engine.get(), bytes.data(), bytes.size(), nullptr) == CLCONV_SUCCESS);
  CHECK(engine.export_bundle() == bytes);
}

TEST_CASE("bundles: one writes nothing to the cache folder, and leaves this machine's measurements") {
  const test::ScratchFolder folder;
  const Engine engine = shipped().rig.engine(options_with(folder.path()));
  engine.import_bundle(shipped().bytes);
  CHECK(Plan(engine, layer()).origin() == Origin::tuned);
  CHECK(core::list_folder(folder.path()).empty());

  tune_by_text(engine, 7);
  engine.import_bundle(shipped().bytes);
  CHECK(has(engine.export_tuning(), core::concat(kPlainKernel, " 7\n")));
}

TEST_CASE("bundles: a program that the driver refuses is compiled, with a warning") {
  Journal journal;
  const Engine engine = shipped().rig.engine(options_with("", &journal));
  engine.import_bundle(shipped().changed([](Kind kind, core::CacheEntry& entry) {
    if (kind == Kind::program) entry.value = std::string(256, 'x');
  }));
  CHECK(fault_of(shipped().rig, Plan(engine, layer())) == "");
  CHECK(engine.info().programs_compiled == shipped().programs);
  CHECK(has(journal.warnings(), "the driver refuses"));
}

}  // namespace clconv::app
