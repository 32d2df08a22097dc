// One extract, and a pump to each of three homes, whose replicats share one target.
#include <random>

#include "tests/support/scenario.h"

namespace trailspan::test {
namespace {

struct Split : PostgresPair {
  Split() {
    for (Database* each : {&source, &target})
      each->execute("CREATE TABLE t (id int PRIMARY KEY, v text)");
    source.execute("INSERT INTO t SELECT g, 'loaded' FROM generate_series(1, 3000) g");
    home.write_parameters(
        "ext", fmt::format("EXTRACT ext\nSOURCEDB {}\nEXTTRAIL ./dirdat/aa\nDDL\nTABLE public.*;",
                           source.url()));
    home.command("START MANAGER\nADD EXTRACT ext, TRANLOG, BEGIN NOW\nSTART ext");
    const bool splits_at_pump = GENERATE(true, false);
    for (std::size_t i = 0; i < sites.size(); ++i) {
      const std::string pump = fmt::format("pmp{}", i);
      const std::string filter = fmt::format(", FILTER (@RANGE({}, 3))", i + 1);
      home.write_parameters(pump, fmt::format("EXTRACT {}\nRMTHOST 127.0.0.1, MGRPORT {}\nRMTTRAIL "
                                              "./dirdat/bb\nDDL\nTABLE public.*{};",
                                              pump, sites[i].port(), splits_at_pump ? filter : ""));
      sites[i].write_parameters(
          "rep", fmt::format("REPLICAT rep\nTARGETDB {}\nDDL\nMAP public.*, TARGET public.*{};",
                             target.url(), splits_at_pump ? "" : filter));
      sites[i].command("START MANAGER");
      home.pair_with(sites[i], sites[i].port());
      home.command(fmt::format("ADD EXTRACT {0}, EXTTRAILSOURCE ./dirdat/aa\nSTART {0}", pump));
      sites[i].command("ADD REPLICAT rep, EXTTRAIL ./dirdat/bb\nSTART rep\nLOAD REPLICAT rep");
    }
  }

  void check_equal() {
    for (const Home& each : sites) each.command("WAIT rep");
    CHECK(difference(source, target, {"t"}) == kEqual);
  }

  Home home;
  std::array<Home, 3> sites;
};

TEST_CASE_METHOD(Split, "three replicats that split a table by @RANGE end equal to the source") {
  check_equal();
  std::mt19937 random{Catch::rngSeed()};
  CAPTURE(Catch::rngSeed());
  for (const Home& site : sites) {
    site.kill("rep");
    for (int count = 0; count < 200; ++count) {
      source.execute(fmt::format(
          "DELETE FROM t WHERE id = {0}; UPDATE t SET id = {0}, v = v || '+' WHERE id = {1};"
          "INSERT INTO t VALUES ({2}, 'new') ON CONFLICT (id) DO UPDATE SET v = '{3}'",
          random() % 100, random() % 100, random() % 100, random()));
    }
    source.execute("UPDATE t SET id = id + 10000 WHERE id > 100");
    site.command("START rep");
  }
  check_equal();
  for (const Home& each : sites)
    CHECK_THAT(each.command("STATS rep, TOTAL"), !Matches(R"([^]*Total deletes +0\.00[^]*)"));
}

TEST_CASE_METHOD(Split, "no truncate, load or DDL of one range takes the rows of another") {
  CHECK_THAT(sites[0].failing_command("LOAD REPLICAT rep, TABLE public.t"),
             Contains("duplicate key"));
  CHECK(target.rows("t").size() == 3000);
  target.execute("TRUNCATE t");
  for (const Home& each : sites) each.command("LOAD REPLICAT rep, TABLE public.t");
  check_equal();

  source.execute("TRUNCATE t; INSERT INTO t SELECT g, 'later' FROM generate_series(1, 30) g");
  for (const Home& each : sites) CHECK_THAT(each.await_abend("rep"), Contains("Empty that once"));
  CHECK(target.rows("t").size() == 3000);
  target.execute("TRUNCATE t");
  for (const Home& each : sites) each.command("START rep, ACCEPTGAP");
  check_equal();

  target.execute("ALTER TABLE t ADD n int");
  source.execute("ALTER TABLE t ADD n int; UPDATE t SET n = id");
  check_equal();
}

}  // namespace
}  // namespace trailspan::test
