#include <algorithm>
#include <set>

#include "api/rig.hpp"
#include "base/text.hpp"
#include "problem/fields.hpp"
#include "problem/reals.hpp"
#include "runtime/files.hpp"
#include "support/scratch_folder.hpp"

namespace clconv::app {
namespace {

struct Stores : Rig {
  Engine next_engine() { return engine(options_with(folder.path(), &journal)); }

  /// The first file of a subfolder of the cache whose name ends so.
  std::string file_in(const std::string& subfolder, std::string_view ending) const {
    for (const core::FolderEntry& entry : core::list_folder(folder.path() + '/' + subfolder)) {
      if (entry.name.ends_with(ending)) return core::concat(folder.path(), '/', subfolder, '/', entry.name);
    }
    FAIL("there is no such file");
    return "";
  }

  test::ScratchFolder folder;
  Journal journal;
};

/// A tuning table for the engine's device in which the plain kernel has won.
std::string table_for(const Engine& engine, const std::string& words, const std::string& kernel = kPlainKernel) {
  return core::concat(engine.export_tuning().substr(0, engine.export_tuning().find("\nproblem")), "\nproblem ",
                      layer(words).text(), "\nverified ", kernel, " 1\n");
}

bool is_tuned(const Engine& engine, const std::string& words = "") {
  return engine.explain(layer(words)).origin == Origin::tuned;
}

/// Plans that share their kernels also share the text of their id.
const void* shared_id(const Plan& plan) {
  clconv_plan_info info = CLCONV_PLAN_INFO_INIT;
  REQUIRE(clconv_plan_get_info(plan.get(), &info) == CLCONV_SUCCESS);
  return info.kernel;
}

// One change for each field, to a layer that has every optional part.
constexpr const char* kFullLayer = "c=4 bias=1 residual=pre act=leaky_relu ";
constexpr std::array kChanges = {"n=3",
                                 "c=8",
                                 "k=8",
                                 "groups=2",
                                 "in=5x6",
                                 "filter=3x1",
                                 "stride=2",
                                 "dilation=2",
                                 "upsample=2",
                                 "pad=0",
                                 "pad_end=0",
                                 "transposed=1",
                                 "output_pad=1 transposed=1 stride=2",
                                 "op=shift pad=0",
                                 "edge=keep op=shift pad=0",
                                 "pass=bwd-data",
                                 "type=f16",
                                 "out_type=f32 type=f16",
                                 "layout=nhwc",
                                 "filter_layout=rsck",
                                 "x_strides=128x30x5x1",
                                 "w_strides=40x9x3x1",
                                 "y_strides=128x30x5x1",
                                 "residual_strides=128x30x5x1",
                                 "align=4",
                                 "bias=0",
                                 "bias_type=f16",
                                 "scales=1",
                                 "residual=post",
                                 "act=relu",
                                 "math=strict",
                                 "deterministic=0",
                                 "workspace_limit=0",
                                 "work_groups=7",
                                 "dynamic=1",
                                 "constant_w=1",
                                 "pad_mode=reflect",
                                 "nearest=2",
                                 "pixel_shuffle=2",
                                 "in_affine=1",
                                 "in_act=clip",
                                 "w_type=u8 type=i8 out_type=f32",
                                 "x_zero=1 type=i8 out_type=f32",
                                 "w_zero=1 type=i8 out_type=f32",
                                 "y_zero=1 type=i8 out_type=i8",
                                 "act_param=0.5",
                                 "act_param2=2 act=clip",
                                 "in_act_param=-1 in_act=clip",
                                 "in_act_param2=2 in_act=clip"};
static_assert(kChanges.size() == core::kFieldCount + core::kRealKeys.size());

}  // namespace

TEST_CASE_FIXTURE(Stores, "program cache: a second engine loads what the first compiled, and still dumps it") {
  CHECK(fault_of(*this, plain_plan(next_engine())) == "");
  const Engine second = next_engine();
  const Plan plan = plain_plan(second);
  CHECK(fault_of(*this, plan) == "");
  CHECK(second.info().programs_compiled == 0);
  CHECK(second.info().programs_loaded == 1);
  CHECK(core::list_folder(plan.dump(folder.path())).size() == 4);  // source, log, binary and manifest
  CHECK(journal.warnings() == "");
}

TEST_CASE_FIXTURE(Stores, "program cache: a damaged entry costs a warning, and is replaced") {
  plain_plan(next_engine());
  const std::string path = file_in("programs", ".clconv");
  std::string bytes = core::read_file(path).value_or("");
  bytes.at(bytes.size() - 100) ^= 1;
  core::write_file(path, bytes, core::Access::owner_only);

  const Engine second = next_engine();
  CHECK(fault_of(*this, plain_plan(second)) == "");
  CHECK(second.info().programs_compiled == 1);
  CHECK(has(journal.warnings(), "is damaged"));
  const Engine third = next_engine();
  plain_plan(third);
  CHECK(third.info().programs_loaded == 1);
}

TEST_CASE_FIXTURE(Stores, "stores: a cache folder that cannot be written costs a plan a warning, and fails tuning") {
  const std::string file = folder.path() + "/file";
  core::write_file(file, "");
  const Engine stranded = engine(options_with(file, &journal));
  CHECK(fault_of(*this, plain_plan(stranded)) == "");
  CHECK(has(refusal(Status::file_error, [&] { stranded.import_tuning(table_for(stranded, "")); }), "not stored"));
  CHECK(is_tuned(stranded));
  CHECK(has(journal.warnings(), "nothing is added to the cache"));
  CHECK(has(refusal(Status::file_error, [&] { stranded.tune(layer(), {.top = 1}); }), "not stored"));

  core::remove_file(file);
  stranded.tune(layer(), {.top = 1});
  CHECK(is_tuned(engine(options_with(file))));
}

TEST_CASE_FIXTURE(Stores, "tuning: a running engine takes up another's results, and keeps its other plans") {
  const Engine running = next_engine();
  const Plan before(running, layer()), other = plain_plan(running, "n=3");
  CHECK(before.origin() == Origin::modelled);
  next_engine().import_tuning(table_for(engine(), ""));
  const Plan after(running, layer());
  CHECK(after.origin() == Origin::tuned);
  CHECK(after.kernel() == kPlainKernel);
  CHECK(fault_of(*this, before) == "");
  CHECK(shared_id(plain_plan(running, "n=3")) == shared_id(other));
}

TEST_CASE_FIXTURE(Stores, "tuning: it stops when asked, resumes in another engine, and changes later plans") {
  std::vector<TuneProgress> seen;
  const auto follow = [&](bool go_on) {
    return [&seen, go_on](const TuneProgress& now) { return seen.push_back(now), go_on; };
  };
  const Engine first = next_engine();
  CHECK(Plan(first, layer()).origin() == Origin::modelled);
  first.tune(layer(), {.seconds = 1000, .progress = follow(false)});
  REQUIRE(seen.size() == 1);
  CHECK(seen[0].failure == "");
  CHECK(seen[0].best_kernel == seen[0].kernel);
  CHECK(seen[0].measured_us > 0);
  CHECK(Plan(first, layer()).origin() == Origin::tuned);

  const Engine second = next_engine();
  second.tune(layer(), {.seconds = 1000, .progress = follow(true), .top = 1});
  CHECK(seen.size() == 1);
  second.tune(layer(), {.seconds = 0, .progress = follow(true)});
  REQUIRE(seen.size() == std::min<size_t>(2, seen[0].candidates));
  CHECK(seen.back().tried == seen.size());
  CHECK((seen.size() == 1 || seen[1].kernel != seen[0].kernel));
  const Plan plan(second, layer());
  CHECK(plan.kernel() == seen.back().best_kernel);
  CHECK(fault_of(*this, plan) == "");
  CHECK(has(refusal(Status::invalid_argument, [&] { second.tune(layer(), {.seconds = -1}); }), "-1 seconds"));
}

TEST_CASE_FIXTURE(Stores, "tuning: an export serves the same device under any driver, and no other device") {
  const Engine source = engine();
  source.import_tuning(table_for(source, ""));
  const std::string shipped = core::replace_all(source.export_tuning(), "\ndriver ", "\ndriver old ");
  const Engine absent = Engine::for_target("sm_75", options_with("", &journal));
  CHECK(absent.import_tuning(shipped) == 0);
  CHECK(has(journal.warnings(), "not importing a tuning table for"));

  CHECK(next_engine().import_tuning(table_for(absent, "k=8") + shipped + "problem c=0.5\nverified a/b 1\n") == 1);
  CHECK(is_tuned(next_engine()));
  CHECK(!is_tuned(next_engine(), "k=8"));
  refusal(Status::invalid_argument, [&] { source.import_tuning("hello"); });
  CHECK(has(refusal(Status::invalid_argument, [&] { source.import_tuning(shipped + '\0' + shipped); }), "zero byte"));
}

TEST_CASE("tuning: an entry that no longer applies gives way, and explain says so") {
  const Engine engine = Engine::for_target("sm_90", options_with());
  engine.import_tuning(table_for(engine, "", "direct/retired"));
  CHECK(Plan(engine, layer()).origin() == Origin::modelled);
  CHECK(has(core::join(engine.explain(layer()).refusals, "\n"), "the tuned direct/retired"));
  engine.import_tuning(table_for(engine, ""));
  CHECK(Plan(engine, layer()).kernel() == kPlainKernel);
  CHECK(Plan(engine, layer()).origin() == Origin::tuned);
}

TEST_CASE_FIXTURE(Stores, "tuning: a damaged file keeps its sound entries, and a newer one is left untouched") {
  next_engine().import_tuning(table_for(engine(), ""));
  const std::string path = file_in("tuning", ".txt");
  const std::string sound = core::read_file(path).value_or("");
  core::write_file(path, sound + "proble\x01\nverified direct/gen");
  CHECK(is_tuned(next_engine()));
  CHECK(has(journal.warnings(), "2 damaged lines"));

  core::write_file(path, core::replace_all(sound, "\ndevice ", "\ndevice other "));
  CHECK(!is_tuned(next_engine()));
  CHECK(has(journal.warnings(), "ignoring a table"));

  const std::string newer = core::replace_all(sound, "clconv-tuning 1", "clconv-tuning 2");
  core::write_file(path, newer);
  const Engine careful = next_engine();
  CHECK(!is_tuned(careful));
  CHECK(has(refusal(Status::file_error, [&] { careful.import_tuning(sound); }), "newer clconv"));
  CHECK(is_tuned(careful));
  CHECK(core::read_file(path) == newer);
  CHECK(has(journal.warnings(), "newer clconv"));
}

TEST_CASE("keys: a change of any one field shares neither a plan nor a tuning entry") {
  const Engine engine = Engine::for_target("sm_90", options_with());
  std::vector<std::string> layers = {kFullLayer};
  for (const char* change : kChanges) layers.push_back(core::concat(kFullLayer, change));
  std::vector<Plan> plans;
  for (const std::string& words : layers) {
    CHECK_MESSAGE(!is_tuned(engine, words), words);
    engine.import_tuning(table_for(engine, words, engine.explain(layer(words)).candidates.at(0).kernel));
    CHECK_MESSAGE(is_tuned(engine, words), words);
  }

  std::set<const void*> distinct;
  for (const std::string& words : layers) {
    CHECK_MESSAGE(distinct.insert(shared_id(plans.emplace_back(engine, layer(words)))).second, words);
  }
}

TEST_CASE_FIXTURE(Stores, "keys: with both stores warm, a changed field gives the right result" * test::slow()) {
  const Engine first = next_engine();
  first.import_tuning(table_for(first, kFullLayer));
  CHECK(fault_of(*this, Plan(first, layer(kFullLayer))) == "");
  const Engine warm = next_engine();
  REQUIRE(is_tuned(warm, kFullLayer));
  for (const char* change : kChanges) {
    const std::string words = core::concat(kFullLayer, change);
    CHECK_MESSAGE(fault_of(*this, plain_plan(warm, words)) == "", words);
  }
  CHECK(warm.info().programs_loaded > 0);
}

}  // namespace clconv::app
