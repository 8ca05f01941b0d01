// Plans that run from a dump's manifest.
#include <filesystem>

#include "api/rig.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "runtime/files.hpp"
#include "support/scratch_folder.hpp"

namespace clconv::app {
namespace {

void edit_manifest(const std::string& dump, std::string_view from, std::string_view to) {
  const std::string path = dump + "/manifest.txt";
  REQUIRE(has(contents_of(path), from));
  core::write_file(path, core::replace_all(contents_of(path), from, to));
}

struct Dumped : Rig {
  Plan load(const std::string& words = "") const { return {shared, layer(words), {.from_dump = dump}}; }

  test::ScratchFolder folder;
  Engine shared = engine();
  std::string dump = plain_plan(shared).dump(folder.path());
  std::string source = dump + "/0-direct_general.cl";
};

}  // namespace

TEST_CASE_FIXTURE(Rig, "from dump: one that clconv 0.1.0 wrote still runs, and can be dumped again") {
  const std::filesystem::path manifest = test::source_path("tests/engine/dump_of_0.1.0/manifest.txt");
  const Problem problem = layer("n=8 in=64x64 pass=bwd-weights bias=1");
  const Plan plan(engine(), problem, {.from_dump = manifest.parent_path().generic_string()});
  CHECK(plan.launches() == 3);
  CHECK(plan.workspace_bytes() == 1024);
  CHECK(fault_of(*this, plan) == "");

  const test::ScratchFolder folder;
  CHECK(fault_of(*this, Plan(engine(), problem, {.from_dump = plan.dump(folder.path())})) == "");
}

TEST_CASE_FIXTURE(Rig, "from dump: one that clconv 0.1.0 wrote serves other sizes, as it did then") {
  const std::filesystem::path manifest = test::source_path("tests/engine/dump_of_0.1.0/manifest.txt");
  const PlanOptions options{.from_dump = manifest.parent_path().generic_string()};
  const Plan plan(engine(), layer("n=9 in=70x61 pass=bwd-weights bias=1"), options);
  CHECK(fault_of(*this, plan) == "");
  CHECK(fault_of(*this, plan.resized(8, {64, 72})) == "");
  CHECK(plan.resized(64, {64, 64}).launches() == 3);
  const auto other_filter = [&] { Plan(engine(), layer("n=8 in=64x64 pass=bwd-weights bias=1 filter=2x2"), options); };
  CHECK(has(refusal(Status::invalid_argument, other_filter), "needs other programs"));
}

TEST_CASE_FIXTURE(Dumped, "from dump: it runs though the library does not know its kernel") {
  edit_manifest(dump, kPlainKernel, "retired/kernel");
  CHECK(shared.explain(layer(), {.from_dump = dump}).candidates.at(0).kernel == "retired/kernel");
  CHECK(load().kernel() == "retired/kernel");
  CHECK(fault_of(*this, load()) == "");
  CHECK(has(refusal(Status::unsupported, [&] { load("n=3"); }), "its kernel does not apply here"));
}

TEST_CASE_FIXTURE(Dumped, "from dump: edited launches are used, and serve no other size") {
  edit_manifest(dump, "workspace_bytes 0", "workspace_bytes 256");
  edit_manifest(dump, " groups=4 ", " groups=1 ");
  CHECK(load().workspace_bytes() == 256);
  CHECK(fault_of(*this, load()) != "");
  Journal journal;
  const Plan edited(engine(options_with("", &journal)), layer(), {.from_dump = dump});
  CHECK(has(journal.warnings(), "were edited"));
  CHECK(has(refusal(Status::invalid_argument, [&] { load().resized(3, {7, 7}); }), "edited launches"));
  edit_manifest(dump, "group_size=64", "group_size=65536");
  CHECK(has(refusal(Status::unsupported, [&] { load(); }), "group_size=65536"));
}

TEST_CASE_FIXTURE(Dumped, "from dump: another size gets launches of its own, if it has the dumped programs") {
  CHECK(fault_of(*this, load("n=3 in=9x7")) == "");
  const Plan found_in_folder(shared, layer(), {.from_dump = folder.path()});
  CHECK(fault_of(*this, found_in_folder.resized(3, {9, 7}).resized(2, {6, 5})) == "");

  edit_manifest(dump, "variant 0-direct_general.cl ", "variant 0-direct_general.cl old");
  CHECK(fault_of(*this, load()) == "");
  CHECK(has(refusal(Status::invalid_argument, [&] { load("n=3 in=9x7"); }), "needs other programs"));
}

TEST_CASE_FIXTURE(Dumped, "from dump: a source has one title, and an error gives its own line") {
  const std::string text = contents_of(source);
  CHECK(text.starts_with(core::concat("// Problem:   ", kLayer, "\n// Kernel id: direct/general\n")));
  CHECK(!has(text, "\n#line "));
  const size_t kernel_line = core::split(text.substr(0, text.find("\nKERNEL ") + 1), '\n').size();
  CHECK(has(text, core::concat("\n// Kernel at: line ", kernel_line, '\n')));
  CHECK(contents_of(load().dump(folder.path() + "/again") + "/0-direct_general.cl") == text);

  core::write_file(source, text + "oops;\n");
  const std::string log = refusal(Status::build_failed, [&] { load(); });
  CHECK_MESSAGE(has(log, core::concat(core::split(text, '\n').size())), log);
}

TEST_CASE_FIXTURE(Dumped, "from dump: an engine's dump folder keeps an edit, and so does a copy of one") {
  const std::string original = contents_of(source);
  core::write_file(source, original + "// mine\n");
  Journal journal;
  EngineOptions options = options_with("", &journal);
  options.dump_dir = folder.path();
  const Plan own = plain_plan(engine(options));
  CHECK(has(journal.warnings(), "not dumped: the edits in " + source));
  CHECK(contents_of(source) == original + "// mine\n");

  const test::ScratchFolder other;
  const std::string copy = Plan(shared, layer(), {.kernel = kPlainKernel, .from_dump = dump}).dump(other.path());
  CHECK(has(refusal(Status::file_error, [&] { own.dump(other.path()); }), copy + "/0-direct_general.cl"));
  CHECK(contents_of(own.force_dump(other.path()) + "/0-direct_general.cl") == original);
}

TEST_CASE_FIXTURE(Dumped, "from dump: a subfolder is found under the name that clconv 0.1.0 gave it") {
  const auto rename_as_of_old = [](const std::string& path) {
    std::filesystem::rename(core::native(path), core::native(path.substr(0, path.rfind('-'))));
  };
  rename_as_of_old(dump);
  const Plan chosen(shared, layer());
  rename_as_of_old(chosen.dump(folder.path()));
  CHECK(Plan(shared, layer(), {.from_dump = folder.path()}).kernel() == chosen.kernel());
  CHECK(Plan(shared, layer(), {.kernel = kPlainKernel, .from_dump = folder.path()}).kernel() == kPlainKernel);
}

TEST_CASE("from dump: vendor paths must be usable, and builtins are for the chip that they were dumped for") {
  const test::ScratchFolder folder;
  const Problem problem = layer("c=64 k=64 type=f16 layout=nhwc");
  const auto plan_on = [&](const char* target, const PlanOptions& options) {
    return Plan(Engine::for_target(target, options_with()), problem, options);
  };
  const PlanOptions mma{.from_dump = plan_on("sm_80", {.kernel = "igemm/mma"}).dump(folder.path())};
  CHECK(plan_on("sm_89", mma).kernel().starts_with("igemm/mma"));
  CHECK(has(refusal(Status::unsupported, [&] { plan_on("sm_70", mma); }), "needs nvidia-mma"));

  const PlanOptions wmma{.from_dump = plan_on("gfx1100", {.kernel = "igemm/wmma"}).dump(folder.path())};
  CHECK(has(refusal(Status::invalid_argument, [&] { plan_on("gfx1201", wmma); }), "needs other programs"));
}

}  // namespace clconv::app
