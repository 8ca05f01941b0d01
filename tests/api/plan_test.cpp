#include <algorithm>

#include "api/rig.hpp"
#include "base/text.hpp"
#include "runtime/files.hpp"
#include "support/scratch_folder.hpp"

namespace clconv::app {
namespace {

void edit(const std::string& path, std::string_view from, std::string_view to) {
  REQUIRE(has(contents_of(path), from));
  core::write_file(path, core::replace_all(contents_of(path), from, to));
}

}  // namespace

TEST_CASE("plans: a kernel is forced by its id or its beginning") {
  const Engine engine = Engine::for_target("sm_90", options_with());
  CHECK(Plan(engine, layer()).origin() == Origin::modelled);
  for (const Candidate& candidate : engine.explain(layer()).candidates) {
    const Plan plan(engine, layer(), {.kernel = candidate.kernel});
    CHECK(plan.kernel() == candidate.kernel);
    CHECK(plan.origin() == Origin::forced);
    CHECK(plan.workspace_bytes() == candidate.workspace_bytes);
  }
  for (const Candidate& candidate : engine.explain(layer(), {.kernel = "direct"}).candidates) {
    CHECK(candidate.kernel.starts_with("direct/"));
  }
  for (const char* kernel : {"dir", "direct/gen", "direct/general-x", "nonsense/", "clblast"}) {
    const std::string message = refusal(Status::unsupported, [&] { Plan(engine, layer(), {.kernel = kernel}); });
    CHECK(has(message, kernel));
    CHECK(has(message, kPlainKernel));
  }
}

TEST_CASE("plans: candidates come fastest first, within the workspace limit") {
  const Engine engine = Engine::for_target("sm_90", options_with());
  const std::vector<Candidate> all =
      engine.explain(layer("pass=bwd-weights n=64 c=64 k=64 workspace_limit=0")).candidates;
  CHECK(std::is_sorted(all.begin(), all.end(), [](auto& a, auto& b) { return a.modelled_us < b.modelled_us; }));
  for (const Candidate& candidate : all) CHECK(candidate.workspace_bytes == 0);
}

TEST_CASE("plans: plans that share their kernels keep their own names") {
  const Engine engine = Engine::for_target("sm_90", options_with());
  CHECK(Plan(engine, layer("name=first")).problem().name() == "first");
  CHECK(Plan(engine, layer("name=second")).problem().name() == "second");
  CHECK(has(refusal(Status::invalid_problem, [&] { Plan(engine, layer("groups=2")); }), "groups"));
  CHECK(has(refusal(Status::invalid_argument, [&] { Plan(engine, layer(), {.shifts = {0, 0}}); }), "shift"));
}

TEST_CASE_FIXTURE(Rig, "plans: a dynamic plan runs 100 sizes without compiling again") {
  const Engine shared = engine();
  const Plan plan(shared, layer("dynamic=1"));
  const uint64_t compiled = shared.info().programs_compiled;
  for (int64_t size = 0; size < 100; ++size) {
    const Plan resized = plan.resized(size % 3, {1 + size / 10, 1 + size % 10});
    CHECK(resized.kernel() == plan.kernel());
    CHECK(fault_of(*this, resized) == "");
  }
  CHECK(shared.info().programs_compiled == compiled);
  CHECK(has(refusal(Status::invalid_argument, [&] { plan.resized(1, {4}); }), "1 axes"));
  refusal(Status::invalid_problem, [&] { plan.resized(-1, {4, 4}); });
}

TEST_CASE_FIXTURE(Rig, "plans: a resized prologue has scales for each new image, and a reflection must still fit") {
  const Engine shared = engine();
  const Plan plan = plain_plan(shared, "dynamic=1 in_affine=1 nearest=1x2 pad_mode=reflect pixel_shuffle=2");
  const uint64_t compiled = shared.info().programs_compiled;
  for (const int64_t n : {1, 5}) CHECK(fault_of(*this, plan.resized(n, {n + 1, n})) == "");
  CHECK(shared.info().programs_compiled == compiled);
  CHECK(has(refusal(Status::invalid_problem, [&] { plan.resized(1, {1, 4}); }), "wider than the image"));
}

TEST_CASE_FIXTURE(Rig, "dump: an edited kernel is the one that runs") {
  const test::ScratchFolder folder;
  const Engine shared = engine();
  const std::string dumped = plain_plan(shared, "name=edited").dump(folder.path());
  const std::string source = dumped + "/0-direct_general.cl";
  CHECK(has(contents_of(dumped + "/manifest.txt"), "launch 0-direct_general.cl direct_general groups="));
  CHECK(core::read_file(dumped + "/0-direct_general.log"));

  CHECK(fault_of(*this, Plan(shared, layer(), {.from_dump = folder.path()})) == "");
  edit(source, "return sum.blocks + sum.block;", "return sum.blocks + sum.block + 1;");
  const Plan edited(shared, layer(), {.from_dump = dumped});
  CHECK(edited.kernel() == kPlainKernel);
  CHECK(fault_of(*this, edited) != "");
  CHECK(fault_of(*this, edited.resized(3, {7, 7})) != "");
  CHECK(fault_of(*this, plain_plan(shared)) == "");

  edit(source, "block + 1;", "undeclared_word;");
  CHECK(has(refusal(Status::build_failed, [&] { Plan(shared, layer(), {.from_dump = dumped}); }), "undeclared_word"));
}

TEST_CASE("dump: one that does not fit the problem is refused") {
  const test::ScratchFolder folder;
  const Engine engine = Engine::for_target("sm_90", options_with());
  const std::string dumped = plain_plan(engine).dump(folder.path());
  const auto message = [&](Status status, const std::string& words, const PlanOptions& options) {
    return refusal(status, [&] { Plan(engine, layer(words), options); });
  };
  CHECK(has(message(Status::file_error, "k=8", {.from_dump = folder.path()}), "holds no dump"));
  CHECK(has(message(Status::invalid_argument, "k=8", {.from_dump = dumped}), "needs other programs"));
  CHECK(has(message(Status::unsupported, "", {.kernel = "igemm", .from_dump = dumped}), "not the forced kernel"));
  core::remove_file(dumped + "/0-direct_general.cl");
  CHECK(has(message(Status::file_error, "", {.from_dump = dumped}), "missing"));
}

TEST_CASE("dump: a name stays out of paths, sources and the logged command") {
  const test::ScratchFolder folder;
  Journal journal;
  EngineOptions options = options_with("", &journal);
  options.dump_dir = folder.path() + "/dumps";
  const Plan plan(Engine::for_target("sm_90", options), layer().name("../../up $(x)\n#error"),
                  {.kernel = kPlainKernel});

  CHECK(core::list_folder(folder.path()).size() == 1);
  const std::vector<core::FolderEntry> dumps = core::list_folder(*options.dump_dir);
  REQUIRE(dumps.size() == 1);
  CHECK(dumps[0].name.starts_with("______up___x___error-fwd-"));
  const std::string source = contents_of(core::concat(*options.dump_dir, '/', dumps[0].name, "/0-direct_general.cl"));
  CHECK(has(source, "KERNEL direct_general"));
  CHECK(!has(source, "$(x)"));
  CHECK(journal.infos() == core::concat("clconv check name=../../up%20%24%28x%29%0A%23error ", kLayer,
                                        " pass=fwd --kernel direct/general\n"));
}

TEST_CASE("dump: a folder that cannot be written costs a warning") {
  const test::ScratchFolder folder;
  Journal journal;
  EngineOptions options = options_with("", &journal);
  options.dump_dir = folder.path() + "/file";
  core::write_file(*options.dump_dir, "");
  const Plan plan(Engine::for_target("sm_90", options), layer());
  CHECK(has(journal.warnings(), "not dumped"));
  refusal(Status::file_error, [&] { plan.dump(*options.dump_dir); });
}

}  // namespace clconv::app
