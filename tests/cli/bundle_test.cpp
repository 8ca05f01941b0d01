#include "cli/tool_fixture.hpp"

namespace clconv::cli::testing {

TEST_CASE_FIXTURE(Tool, "bundle: a network and its quick start are planned from the file alone") {
  write("list.txt", "c=3 k=4 in=6x5 filter=3 pad=1 pass=fwd\nc=4 k=4 in=6x5 filter=1 pass=fwd\n");
  const auto afresh = [&](Exit exit, const std::string& command) {
    std::filesystem::remove_all(path("cache"));
    return expect(exit, command);
  };
  const std::string network = "bundle @~/list.txt --network --start quick ";
  CHECK(has(afresh(Exit::success, network + "--out ~/first").out, "and 0 loaded"));
  const Outcome second = afresh(Exit::success, network + "--bundle ~/first --out ~/second");
  CHECK(has(second.out, ": 0 programs compiled from source"));
  CHECK(has(second.err, "passed over 0"));
  CHECK(read("second") == read("first"));

  const std::string general = "bundle c=5 k=7 in=9x4 filter=2 pass=fwd --kernel direct/general-any ";
  CHECK(has(afresh(Exit::success, general + "--bundle ~/first --out ~/third").out, ": 0 programs compiled"));

  write("cut", read("first").substr(0, 100));
  CHECK(has(afresh(Exit::bad_input, "explain LAYER --bundle ~/cut").err, "cut: the bundle is cut short"));
  CHECK(has(afresh(Exit::bad_input, "explain LAYER --bundle ~/absent").err, "cannot read --bundle"));
}

}  // namespace clconv::cli::testing
