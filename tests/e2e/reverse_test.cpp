#include <algorithm>

#include "common/trail/moment.h"
#include "tests/contract/engines.h"
#include "tests/support/bank.h"
#include "tests/support/checks.h"
#include "tests/support/pipeline.h"
#include "tests/support/random_workload.h"
#include "tests/support/sample_trail.h"

namespace trailspan::test {
namespace {

// A pipeline whose trail aa is reversed into zz, which replicat BACK applies.
struct Rollback {
  explicit Rollback(const std::string& engine, bool whole_rows = true)
      : engine_name{engine},
        source{create_database(engine, Side::source)},
        target{create_database(engine, Side::target)},
        pipeline{*source,
                 *target,
                 {.trandata = fmt::format("ADD SCHEMATRANDATA {}{}", source->schema(),
                                          whole_rows ? ", ALLCOLS" : ""),
                  .megabytes = 1}} {}

  // A time between all that has been committed and all that will be.
  std::string mark() {
    pipeline.wait_until_caught_up();
    return time_between_commits(engine_name);
  }

  Outcome reverse(std::vector<std::string> options = {}) {
    pipeline.wait_until_caught_up();
    options.insert(options.begin(), {program("reverse"), "--home", home.path(),
                                     "./dirdat/aa*,./dirdat/zz*", "--megabytes", "1"});
    return run({options});
  }

  void take_back(std::vector<std::string> options = {}, Side side = Side::target) {
    const Outcome outcome = reverse(std::move(options));
    INFO(outcome.output);
    REQUIRE(outcome.status == 0);
    home.write_parameters(
        "back", fmt::format("REPLICAT back\nTARGETDB {0}\nMAP {1}.*, TARGET {1}.*;",
                            (side == Side::target ? target : source)->url(), source->schema()));
    home.command("ADD REPLICAT back, EXTTRAIL ./dirdat/zz\nSTART REPLICAT back");
    const std::string last = home.trail_files("zz").back();
    const std::string end = fmt::format("RBA {}\n", file_size(home.path() / "dirdat" / last));
    std::string info;
    wait_until("the reversal is applied", [&] {
      info = home.command("INFO back");
      return (Contains(last) && Contains(end)).match(info) || Contains("ABENDED").match(info);
    });
    REQUIRE_THAT(info, !Contains("ABENDED"));
  }

  void check_refusal(const std::vector<std::string>& options, const std::string& complaint) {
    const std::size_t files = disk().list(home.path() / "dirdat").size();
    const Outcome outcome = reverse(options);
    CHECK(outcome.status == 1);
    CHECK_THAT(outcome.output, StartsWith("ERROR: ") && Contains(complaint));
    CHECK(disk().list(home.path() / "dirdat").size() == files);
  }

  std::string engine_name;
  std::shared_ptr<Database> source;
  std::shared_ptr<Database> target;
  Pipeline pipeline;
  Home& home = pipeline.source_home();
};

TEST_CASE("any workload, followed by its reversal, leaves every table as it was") {
  const std::string engine = GENERATE(from_range(engine_names()));
  const unsigned seed = Catch::rngSeed() + GENERATE(range(0U, 4U));
  CAPTURE(engine, seed);
  Rollback rollback{engine};
  const auto tables = [&] {
    Database& target = *rollback.target;
    return std::vector{target.rows("keyed"), target.rows("pairs"), target.rows("keyless")};
  };
  rollback.pipeline.on_both(RandomWorkload::kTables);
  rollback.pipeline.start();
  RandomWorkload workload{seed};
  workload.play(*rollback.source, 30);
  const std::string start = rollback.mark();
  const std::vector<Rows> before = tables();

  workload.play(*rollback.source, 150);
  rollback.pipeline.wait_until_caught_up();
  REQUIRE(tables() != before);
  rollback.take_back({"--begin", start});
  CHECK(tables() == before);
}

TEST_CASE("a transaction that spans files is taken back whole, and a load is left alone") {
  Rollback rollback{GENERATE(from_range(engine_names()))};
  rollback.pipeline.on_both("CREATE TABLE t (id INTEGER PRIMARY KEY, word TEXT)");
  rollback.source->execute(
      with_numbers(40'000) +
      "INSERT INTO t SELECT i, 'a row that was there from the start, number ' || i FROM n");
  const Rows before = rollback.source->rows("t");
  rollback.pipeline.start();
  rollback.home.command("LOAD REPLICAT rep");
  rollback.source->execute(
      "BEGIN; UPDATE t SET word = 'oops'; DELETE FROM t WHERE id % 2 = 0; COMMIT");

  rollback.take_back();
  CHECK(rollback.home.trail_files("zz").size() > 2);
  CHECK(rollback.target->rows("t") == before);
}

TEST_CASE("taking back an update spares what later ones did to other columns and tables") {
  Rollback rollback{GENERATE(from_range(engine_names()))};
  rollback.pipeline.on_both(
      "CREATE TABLE items (id INTEGER PRIMARY KEY, name TEXT, price INTEGER);"
      "CREATE TABLE audit (id INTEGER PRIMARY KEY); INSERT INTO items VALUES (1, 'pen', 5)");
  rollback.pipeline.start();
  rollback.source->execute(
      "BEGIN; UPDATE items SET price = 0; INSERT INTO audit VALUES (1); COMMIT");
  const std::string end = rollback.mark();
  rollback.source->execute("UPDATE items SET name = 'quill'");

  rollback.take_back({"--end", end, "--tables", "*.it*"});
  CHECK(rollback.target->rows("items") == Rows{"1|quill|5"});
  CHECK(rollback.target->rows("audit") == Rows{"1"});
}

TEST_CASE("a reversal that is applied to the source reaches the target as a new change") {
  Rollback rollback{GENERATE(from_range(engine_names()))};
  rollback.pipeline.on_both(
      "CREATE TABLE t (id INTEGER PRIMARY KEY, word TEXT); INSERT INTO t VALUES (1, 'a'), (2, "
      "NULL)");
  rollback.pipeline.start();
  rollback.source->execute("DELETE FROM t");

  rollback.take_back({}, Side::source);
  CHECK(rollback.source->rows("t") == Rows{"1|a", "2|<null>"});
  CHECK(rollback.pipeline.difference({"t"}) == kEqual);
}

TEST_CASE("what the log never held is refused before anything is written") {
  Rollback rollback{"postgres", false};
  rollback.pipeline.on_both(
      "CREATE TABLE t (id INTEGER PRIMARY KEY, word TEXT); CREATE TABLE keyless (a TEXT, b TEXT);"
      "INSERT INTO t VALUES (1, 'kept nowhere')");
  rollback.pipeline.start();
  const auto [statement, complaint] = GENERATE(table<std::string, std::string>({
      {"DELETE FROM t",
       "cannot reverse a delete from public.t: the source did not log the old value of column "
       "word"},
      {"UPDATE t SET word = 'x'", R"(run ADD TRANDATA "public"."t", ALLCOLS)"},
      {"TRUNCATE t", "cannot reverse a truncate of public.t"},
      {"INSERT INTO keyless VALUES ('a', 'b'); ALTER TABLE keyless DROP b; DELETE FROM keyless",
       "column b was dropped"},
  }));
  CAPTURE(statement);
  rollback.source->execute(statement);
  const std::string after = rollback.mark();
  const Rows rows = rollback.target->rows("t");
  rollback.source->execute("INSERT INTO t VALUES (2, 'later')");

  rollback.check_refusal({}, complaint);
  // An insert needs no old values, so the range after the obstacle can be taken back.
  rollback.take_back({"--begin", after});
  CHECK(rollback.target->rows("t") == rows);
}

void check_refusal(const SampleTrail& trail, const std::vector<std::string>& arguments,
                   const std::string& complaint, int status = 1) {
  CAPTURE(arguments);
  const std::size_t files = disk().list(trail.folder()).size();
  const Outcome outcome = trail.run("reverse", arguments);
  CHECK(outcome.status == status);
  CHECK_THAT(outcome.output, StartsWith("ERROR: ") && Contains(complaint));
  CHECK(disk().list(trail.folder()).size() == files);
}

// The CSNs of what reverse writes, given these arguments and the output.
Rows reversed_csns(const SampleTrail& trail, std::vector<std::string> arguments) {
  const std::string output = fmt::format("r{}x", disk().list(trail.folder()).size());
  arguments.push_back(output);
  const Outcome outcome = trail.run("reverse", arguments);
  INFO(outcome.output);
  REQUIRE(outcome.status == 0);
  return trail.dump(fmt::format("open {}; n all", output), {"/csn"});
}

TEST_CASE("rows and transactions swap places, and keep their times and CSNs") {
  SampleTrail trail;
  trail.add_orders(1);
  std::array<std::string, 2> rows;
  const Row old_row = encode_row(std::array{Cell{"1"}, Cell{"old"}}, rows[0]);
  const Row new_row = encode_row(std::array{Cell{"1"}, Cell::null()}, rows[1]);
  trail.begin();
  trail.write(Change{Operation::update, &SampleTrail::orders(), old_row, new_row});
  trail.write(Marker{7});
  trail.write(Change{Operation::remove, &SampleTrail::orders(), new_row});
  trail.commit();
  trail.sync();

  const Outcome outcome = trail.run("reverse", {"aa*,", "bb*"});
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.output, Contains("Reversed 2 transactions into ./bb.") &&
                                 Contains("shop.orders: 1 insert, 1 update, 1 delete"));
  CHECK(trail.dump("open bb; internal on; n all",
                   {"/type", "/transind", "/csn", "/commit_time", "/before", "/after"}) ==
        Rows{R"(insert|first|0/2|2030-01-01T00:00:02.000000Z|-|{"id":"1","note":null})",
             R"(update|last|0/2|2030-01-01T00:00:02.000000Z|{"id":"1","note":null}|{"note":"old"})",
             R"(delete|only|0/1|2030-01-01T00:00:01.000000Z|{"id":"1","note":"note 1."}|-)"});
}

TEST_CASE("a range is chosen by times, CSNs or files, in a reversed trail too") {
  SampleTrail trail{400};
  trail.add_orders(9);
  CHECK(reversed_csns(trail, {"aa", "--csn", "0/4"}) == Rows{"0/4"});
  CHECK(reversed_csns(trail, {"aa", "--begin", "0/8"}) == Rows{"0/9", "0/8"});
  CHECK(reversed_csns(trail, {"aa", "--begin", "2030-01-01 00:00:02.5", "--end",
                              "2030-01-01 00:00:04"}) == Rows{"0/4", "0/3"});
  CHECK(reversed_csns(trail, {"aa000000001", "aa000000002"}) ==
        trail.dump("open aa000000002 pos last pos rev n all\n"
                   "open aa000000001 pos last pos rev n all",
                   {"/csn"}));

  REQUIRE(trail.run("reverse", {"aa", "bb"}).status == 0);
  CHECK(reversed_csns(trail, {"bb", "--begin", "0/3", "--end", "0/5"}) ==
        Rows{"0/3", "0/4", "0/5"});
}

TEST_CASE("a gap, damage or a missing file in the range is refused, and outside it is not") {
  SampleTrail trail{400};
  trail.add_orders(6);
  SECTION("a gap") {
    trail.begin();
    trail.write(Gap{{"shop", "carts"}, "it was replaced"});
    trail.commit();
    trail.add_orders(5);
    check_refusal(trail, {"aa", "bb"}, "CSN 0/7: cannot reverse a gap, where rows of shop.carts");
    CHECK(reversed_csns(trail, {"aa", "--tables", "shop.orders"}).size() == 11);
  }
  SECTION("damage") {
    trail.add_orders(6);
    trail.damage(1, "0/");
    check_refusal(trail, {"aa", "bb"}, "aa000000001 is damaged");
  }
  SECTION("a missing file") {
    trail.add_orders(6);
    disk().remove(trail.name().file(1));
    check_refusal(trail, {"aa", "bb"}, "aa000000001: it is missing");
    check_refusal(trail, {"aa000000000", "aa000000002", "bb"}, "not consecutive files");
  }
  SECTION("a purged file") {
    trail.add_orders(6);
    disk().remove(trail.name().file(0));
    check_refusal(trail, {"aa", "bb", "--begin", "0/1"}, "may reach into files before");
  }
  CHECK(reversed_csns(trail, {"aa", "--begin", "0/11"}) == Rows{"0/12", "0/11"});
}

TEST_CASE("part of a transaction is never reversed") {
  SampleTrail trail{100 * kKilobyte};
  trail.add_orders(1);
  trail.begin();
  for (int id = 0; id < 500; ++id) trail.insert(id, std::string(500, 'x'));
  trail.sync();
  // It is not durable, so it is not yet part of the trail.
  CHECK(reversed_csns(trail, {"aa"}) == Rows{"0/1"});

  trail.commit();
  trail.sync();
  check_refusal(trail, {"aa000000000", "bb"}, "the files end inside the one with CSN 0/2");
  check_refusal(trail, {trail.name().file(trail.files().back()), "bb"}, "began in an earlier file");
}

TEST_CASE("a reversal that fails part way leaves nothing, and one that is killed shows nothing") {
  SampleTrail trail;
  trail.add_orders(2000, std::string(500, 'x'));
  const auto with_small_disk = [&](const std::string& signal_handling) {
    return run({{"sh", "-c", signal_handling + R"(ulimit -c 0; ulimit -f 600; exec "$@")", "sh",
                 program("reverse"), "--home", trail.folder(), "aa", "bb"}});
  };
  const trail::Name output{trail.folder() / "bb"};

  CHECK_THAT(with_small_disk("trap '' XFSZ; ").output, StartsWith("ERROR: cannot write"));
  CHECK(output.list(disk()).empty());
  CHECK(!exists(output.head_file()));

  CHECK(with_small_disk("").status > 128);
  CHECK(file_size(output.file(0)) > 100 * kKilobyte);
  CHECK(trail::read_head(disk(), output).value().end.location.offset < 200);
}

TEST_CASE("a mistaken command line writes nothing") {
  SampleTrail trail;
  trail.add_orders(2);
  check_refusal(trail, {"aa", "aa"}, "files of that name exist");
  check_refusal(trail, {"aa", "aa000000000"}, "files of that name exist");
  check_refusal(trail, {"xx", "bb"}, "there is no such trail or file");
  check_refusal(trail, {"aa", "bb", "--csn", "0/3"}, "there is nothing to reverse");
  check_refusal(trail, {"aa", "bb", "--csn", "0"}, "is not a CSN of this trail");
  check_refusal(trail, {"aa"}, "the trail to read and the trail to write", 2);
  check_refusal(trail, {"aa", "bb", "--end", "noon"}, "'noon' is not a time", 2);
  check_refusal(trail, {"aa", "bb", "--csn", "0/1", "--end", "0/2"}, "cannot be combined", 2);
}

}  // namespace
}  // namespace trailspan::test
