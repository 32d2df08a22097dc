// Which of a replicat's writes an extract of its target passes on, on every engine.
#include "tests/contract/one_engine.h"

namespace trailspan::test {
namespace {

// From the source to the target, and from there to a third database.
struct Cascade : OneEngine {
  // What the third has once each of the others has written a row.
  Rows pass(const std::string& extract, const std::string& tag = "",
            const std::string& replicat = "") {
    for (const auto& each : {source, target, third}) each->execute("CREATE TABLE t (n INTEGER)");
    pipeline.options().maps =
        fmt::format("{0}\nMAP {1}.t, TARGET {2}.t;", tag, schema, target->schema());
    onward.options().tables = fmt::format("{}\nTABLE {}.t;", extract, target->schema());
    onward.options().maps = fmt::format("{}\nMAP *.t, TARGET main.t;", replicat);
    onward.start();
    pipeline.start();
    source->execute("INSERT INTO t VALUES (1)");
    target->execute("INSERT INTO t VALUES (2)");
    pipeline.wait_until_caught_up();
    onward.wait_until_caught_up();
    return third->rows("t");
  }

  std::shared_ptr<Database> third = create_database("sqlite", Side::target);
  Pipeline onward{*target, *third};
};

const Rows kOwn{"2"};
const Rows kBoth{"1", "2"};

TEST_CASE_METHOD(Cascade, "a replicat's writes are passed on only if the parameters say so") {
  struct Case {
    std::string extract;
    std::string tag;
    Rows expected;
  };
  const Case each =
      GENERATE(Case{"GETREPLICATES", "", kBoth}, Case{"", "DBOPTIONS SETTAG NULL", kBoth},
               Case{"TRANLOGOPTIONS EXCLUDETAG 00", "", kOwn},
               Case{"TRANLOGOPTIONS EXCLUDETAG 00", "DBOPTIONS SETTAG 0a", kBoth},
               Case{"EXCLUDETAG 01\nEXCLUDETAG 0A", "DBOPTIONS SETTAG 0a", kOwn},
               Case{"GETREPLICATES\nEXCLUDETAG +", "DBOPTIONS SETTAG 0a", kOwn});
  CAPTURE(engine, each.extract, each.tag);
  CHECK(pass(each.extract, each.tag) == each.expected);
}

TEST_CASE_METHOD(Cascade, "a later stage can leave a tag out") {
  CAPTURE(engine);
  CHECK(pass("EXCLUDETAG 00", "DBOPTIONS SETTAG 01", "EXCLUDETAG 01") == kOwn);
}

TEST_CASE_METHOD(Cascade, "by default neither they nor an undo on the target are, with a warning") {
  CAPTURE(engine);
  CHECK(pass("") == kOwn);
  CHECK_THAT(onward.source_home().report("ext"), Contains("add GETREPLICATES"));
  home.command("STOP rep\nUNDO REPLICAT rep, BEGIN 2020-01-01, APPLY");
  CHECK(target->rows("t") == kOwn);
  onward.wait_until_caught_up();  // a delete would find no row
  CHECK(third->rows("t") == kOwn);
}

}  // namespace
}  // namespace trailspan::test
