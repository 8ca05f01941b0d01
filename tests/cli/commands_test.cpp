#include <doctest/doctest.h>

#include <csignal>
#include <sstream>
#include <utility>

#include "base/text.hpp"
#include "cli/table.hpp"
#include "cli/tool_fixture.hpp"
#include "runtime/files.hpp"

namespace clconv::cli::testing {
namespace {

TEST_CASE_FIXTURE(Tool, "tool: version, help and devices") {
  CHECK(expect(Exit::success, "--version").out == "clconv " + version() + "\n");
  CHECK(has(expect(Exit::success, "--help").out, "selftest"));
  CHECK(has(expect(Exit::success, "bench --help").out, "--all-kernels"));
  const std::string devices = expect(Exit::success, "devices").out;
  CHECK(has(devices, "portable"));
  CHECK(has(devices, "gfx942"));
}

TEST_CASE_FIXTURE(Tool, "tool: --network makes one sequence of a list, with its repeats") {
  const std::string command = "MIOpenDriver conv -n 2 -c 3 -H 6 -W 5 -k 4 -y 3 -x 3 -F 1\n";
  write("net.txt", core::concat(kLayer, '\n', command, command));
  const std::string list = " --network @~/net.txt --kernel direct/general-any";
  const Outcome checked = expect(Exit::success, "check --repeat 2" + list);
  CHECK(checked.lines().size() == 1 + 5);
  CHECK(has(checked.err, "5 passed, 0 failed, in 5 launches"));

  const std::vector<std::string> timed = expect(Exit::success, "bench --json --quick --start quick" + list).lines();
  REQUIRE(timed.size() == 1);
  CHECK(has(timed[0], R"("calls": 5, "launches": 5, "plan_ms": )"));
  CHECK(has(timed[0], R"("median_us": )"));

  const std::string explained = expect(Exit::success, "explain --network @~/net.txt pass=fwd --target sm_90").out;
  CHECK(has(explained, "3 calls in 1 launch"));
  CHECK(has(expect(Exit::bad_input, "check --all-kernels" + list).err, "--network"));
  CHECK(has(expect(Exit::bad_input, "check --kernel igemm" + list).err, "one --kernel"));

  const std::string dump = expect(Exit::success, "dump --out ~/dump" + list).lines().at(0);
  const std::string raced = expect(Exit::success, "bench --network --json --quick --from-dump ~/dump").out;
  CHECK(has(raced, R"("calls": 5, )"));
  CHECK(has(raced, R"("speedup_noise": )"));
  for (const core::FolderEntry& entry : core::list_folder(dump)) {
    if (has(entry.name, "bwd-data"))
      edit(core::concat(dump, '/', entry.name, "/0-direct_general.cl"), "sum.blocks + sum.block", "1");
  }
  const Outcome spoilt = expect(Exit::failure, "check --from-dump ~/dump" + list);
  CHECK(has(spoilt.err, "FAILED call 1, "));
  CHECK(has(spoilt.err, "4 passed, 1 failed"));
  CHECK(expect(Exit::failure, "bench --json --from-dump ~/dump" + list).out == "");
}

TEST_CASE_FIXTURE(Tool, "tool: bad input is named, and nothing is printed as a result") {
  write("list.txt", "c=1 k=1 in=4 filter=1\nc=1 k=1 in=4 filtre=1\n");
  const std::vector<std::pair<std::string, std::string>> refusals = {
      {"nonesuch", "no command \"nonesuch\""},
      {"--device cpu devices", "options follow their command"},
      {"check", "no problem was given"},
      {"check LAYER filter=9x9", "filter"},
      {"check LAYER groups=2", "groups"},
      {"bench LAYER n=2000000000 in=2000000000x2000000000", "2000000000"},
      {"check @~/list.txt", "list.txt:2"},
      {"check @~/absent.txt", "absent.txt"},
      {"check LAYER --all-kernel", "--all-kernel"},
      {"check LAYER --kernel nonesuch", "nonesuch"},
      {"check LAYER --kernel nonesuch --all-kernels", "applies to none"},
      {"check LAYER --repeat 0", "--repeat"},
      {"check LAYER --device nonesuch", "nonesuch"},
      {"check LAYER --disable nonesuch", "nonesuch"},
      {"check LAYER --from-dump ~/absent", "holds no dump"},
      {"bench LAYER --json --csv", "--csv"},
      {"bench LAYER --trace ~/absent/trace.json", "cannot be written"},
      {"explain LAYER --target nonesuch", "nonesuch"},
      {"dump LAYER", "--out"},
      {"tune LAYER --seconds -1", "--seconds"},
      {"tune LAYER --export ~/absent/store.txt", "cannot be written"},
  };
  for (const auto& refusal : refusals) {
    const Outcome outcome = expect(Exit::bad_input, refusal.first);
    INFO(refusal.first, " gave ", outcome.err);
    CHECK(has(outcome.err, refusal.second));
    CHECK(outcome.out.empty());
  }
}

TEST_CASE_FIXTURE(Tool, "check: covers three passes, and a sweep skips a kernel that does not apply") {
  const Outcome outcome = expect(Exit::success, "check LAYER --kernel direct/general --kernel nonesuch --repeat 2");
  REQUIRE(outcome.lines().size() == 4);
  CHECK(has(outcome.lines()[3], "bwd-weights"));
  CHECK(has(outcome.err, "3 passed, 0 failed, 3 skipped"));
}

TEST_CASE_FIXTURE(Tool, "bench: prints a line of JSON or CSV for each case") {
  const std::string command = "bench LAYER name=%3D1+%22a%22 pass=fwd --kernel direct/general --quick ";
  const std::vector<std::string> json = expect(Exit::success, command + "--json").lines();
  REQUIRE(json.size() == 1);
  CHECK(json[0].starts_with(R"({"name": "=1+\"a\"", "pass": "fwd", "problem": "name=)"));
  for (const char* key : {"kernel", "device", "median_us", "modelled_us", "workspace_bytes", "roofline_share"}) {
    CHECK(has(json[0], core::concat('"', key, "\": ")));
  }
  const std::vector<std::string> csv = expect(Exit::success, command + "--csv").lines();
  REQUIRE(csv.size() == 2);
  CHECK(csv[0].starts_with("name,pass,problem,kernel,device,median_us,"));
  CHECK(csv[1].starts_with(R"("'=1+""a""",fwd,)"));
}

TEST_CASE("table: text stays text") {
  const std::vector<Column> columns = {{"name", 6}, {"time", 0, true}};
  CHECK(aligned_line(columns, {"a\x1b", "-1"}) == "a?        -1");
  CHECK(json_line(columns, {"a\\\n", ""}) == R"({"name": "a\\?", "time": null})");
  CHECK(csv_line(columns, {"a,b", "-1"}) == R"("a,b",-1)");
  for (const char* formula : {"=1", "+1", "-1", "@a", " =1"})
    CHECK(csv_line(columns, {formula}) == core::concat('\'', formula));
  CHECK(core::shell_word("it's here") == R"('it'\''s here')");
}

TEST_CASE_FIXTURE(Tool, "explain: tells a modelled choice from a forced one, for an absent card too") {
  const std::string modelled = expect(Exit::success, "explain LAYER pass=fwd --target gfx942 --all-kernels").out;
  CHECK(has(modelled, "x 2x3x6x5, w 4x3x3x3, y 2x4x6x5"));
  CHECK(has(modelled, "(modelled)"));
  CHECK(has(modelled, "direct/general"));
  CHECK(has(expect(Exit::success, "explain LAYER --kernel direct/general").out, "chosen: direct/general (forced)"));
}

TEST_CASE_FIXTURE(Tool, "explain: takes MIOpenDriver and benchdnn problems among its own options") {
  for (const char* foreign : {"MIOpenDriver conv -n 2 -c 3 -H 6 -W 5 -k 4 -y 3 -x 3 -p 1 -q 1 --top 1 -F 2",
                              "--conv --dir=BWD_D --top 1 mb2ic3oc4ih6iw5kh3kw3ph1pw1"}) {
    const std::string text = expect(Exit::success, core::concat("explain ", foreign)).out;
    CHECK(has(text, "x 2x3x6x5, w 4x3x3x3, y 2x4x6x5"));
    CHECK(has(text, "pass=bwd-data"));
  }
}

TEST_CASE_FIXTURE(Tool, "tune: the winner is stored, and can be carried to another cache") {
  const std::string layer = "c=1 k=1 in=8 filter=1 pass=fwd ";
  CHECK(expect(Exit::success, "tune " + layer + "--seconds 0.01 --export ~/store.txt").lines().size() == 2);
  CHECK(has(expect(Exit::success, "explain " + layer + "--top 1").out, "(tuned)"));
  CHECK(has(expect(Exit::success, "explain " + layer + "--cache-dir ~/other").out, "(modelled)"));
  CHECK(has(expect(Exit::success, "tune --import ~/store.txt --cache-dir ~/other").out, "imported"));
  CHECK(has(expect(Exit::success, "explain " + layer + "--cache-dir ~/other").out, "(tuned)"));
}

TEST_CASE_FIXTURE(Tool, "tune: an import that stores nothing fails") {
  expect(Exit::success, "tune --export ~/none.txt");
  write("one.txt", read("none.txt") + "problem c=1 k=1 in=8 filter=1 pass=fwd\nverified direct/general 1\n");
  write("late_zero.txt", read("one.txt") + std::string(100000, '\n') + '\0');
  CHECK(has(expect(Exit::bad_input, "tune --import ~/one.txt --cache-dir ~/one.txt/below").err, "not stored"));
  CHECK(has(expect(Exit::bad_input, "tune --import ~/none.txt").err, "has no result for"));
  CHECK(has(expect(Exit::bad_input, "tune --import ~/late_zero.txt").err, "is binary"));
}

TEST_CASE_FIXTURE(Tool, "--choose-as: a stand-in says so, and keeps its tuning results to itself") {
  const std::string layer = " c=1 k=1 in=8 filter=1 pass=fwd", as_minimal = layer + " --choose-as minimal";
  CHECK(has(expect(Exit::success, "tune --top 1" + as_minimal).lines().at(0), "stand-in for minimal"));
  CHECK(has(expect(Exit::success, "explain" + as_minimal).out, "(tuned)"));
  CHECK(has(expect(Exit::success, "explain" + layer).out, "(modelled)"));
  CHECK(has(expect(Exit::success, "check" + as_minimal).lines().at(0), "stand-in for minimal"));
  CHECK(has(expect(Exit::success, "bench --quick --json" + as_minimal).lines().at(0), " standing in for minimal\""));
  CHECK(has(expect(Exit::bad_input, "check --kernel igemm/fma-128x128x16-w8x8-s2" + as_minimal).err, "device has 64"));
}

TEST_CASE_FIXTURE(Tool, "tune: Ctrl-C keeps what was found, and starts no further case") {
  struct ImpatientUser : std::stringbuf {
    int sync() override {
      if (has(str(), "tried") && !std::exchange(has_pressed, true)) std::raise(SIGINT);
      return 0;
    }
    bool has_pressed = false;
  } user;
  std::ostream remarks(&user);
  std::ostringstream results;
  Console console(results, remarks, true);
  const std::string layer = "c=1 k=1 in=8 filter=1";
  CHECK(run_tool(arguments_of("tune " + layer + " --seconds 20"), console) == Exit::interrupted);
  CHECK(has(expect(Exit::success, "explain " + layer + " pass=fwd").out, "(tuned)"));
  CHECK(has(expect(Exit::success, "explain " + layer + " pass=bwd-data").out, "(modelled)"));
}

}  // namespace
}  // namespace clconv::cli::testing
