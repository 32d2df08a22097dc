// Every way in which the source may no longer have what extract needs next.
#include "tests/support/scenario.h"

namespace trailspan::test {
namespace {

struct StoppedPipeline : ScenarioWithOwnServers {
  StoppedPipeline() {
    pipeline.on_both("CREATE TABLE t (what text)");
    capture("first");
  }

  void capture(const std::string& what) {
    pipeline.start();
    source.execute(fmt::format("INSERT INTO t VALUES ('{}')", what));
    pipeline.wait_until_caught_up();
    pipeline.stop();
    wait_until("the slot is free", [&] { return slot("active") == "f"; });
  }

  // Takes a backup, goes on, and then puts the backup in the server's place.
  void restore_earlier_state(bool as_promoted_standby, bool capture_meanwhile) {
    own_source.stop();
    own_source.back_up();
    own_source.start();
    if (capture_meanwhile) capture("lost in the restore");
    own_source.stop();
    own_source.restore();
    if (as_promoted_standby) {
      write_text(own_source.data() / "standby.signal", "");
      permissions(own_source.data() / "standby.signal", std::filesystem::perms::all);
    }
    own_source.start();
    if (as_promoted_standby) source.execute("SELECT pg_promote()");
  }

  void expect_refusal(const std::string& cause) {
    const Rows before = target.rows("t");
    CHECK_THAT(start_until_abend("ext"),
               Contains(cause) && Contains("run LOAD REPLICAT group, REPLACE"));
    CHECK(occurrences(home.report("ext"), "  ERROR ") == 2);  // the cause, and PROCESS ABENDING
    CHECK_THAT(home.failing_command("WAIT REPLICAT rep"), Contains("EXTRACT EXT abended"));
    CHECK(target.rows("t") == before);
  }
};

TEST_CASE_METHOD(StoppedPipeline,
                 "a slot that was dropped, recreated, advanced or invalidated stops extract") {
  const std::string name = slot("slot_name");
  source.execute("INSERT INTO t VALUES ('missed')");
  SECTION("dropped") {
    slot("pg_drop_replication_slot(slot_name)");
    expect_refusal("replication slot " + name + " is missing");
    CHECK(source.query("SELECT FROM pg_replication_slots").empty());
  }
  SECTION("recreated") {
    slot("pg_drop_replication_slot(slot_name)");
    home.command("REGISTER EXTRACT ext");
    expect_refusal("was recreated or advanced");
  }
  SECTION("advanced") {
    slot("pg_replication_slot_advance(slot_name, pg_current_wal_flush_lsn())");
    expect_refusal("was recreated or advanced");
  }
  SECTION("invalidated") {
    source.execute("ALTER SYSTEM SET max_slot_wal_keep_size = 0");
    source.execute("SELECT pg_reload_conf()");
    wait_until("the log is gone", [&] {
      source.execute("INSERT INTO t VALUES ('missed'); SELECT pg_switch_wal()");
      source.execute("CHECKPOINT");
      return slot("wal_status") == "lost";
    });
    expect_refusal("has lost its log");
  }
}

TEST_CASE_METHOD(
    StoppedPipeline,
    "a source that lacks captured commits stops extract, even once its log has grown") {
  const auto outgrow = [&](int rows) {
    source.execute(
        fmt::format("INSERT INTO t SELECT 'new history' FROM generate_series(1, {})", rows));
  };
  SECTION("restored from a backup") {
    restore_earlier_state(false, true);
    outgrow(GENERATE(0, 2000, 300'000));
    expect_refusal("restored from a backup");
  }
  SECTION("a lagging standby was promoted") {
    restore_earlier_state(true, true);
    outgrow(2000);
    expect_refusal("it is on timeline 2, which lacks what was captured from timeline 1");
  }
}

TEST_CASE_METHOD(StoppedPipeline,
                 "a promoted standby that has all captured commits, and the slot, carries on") {
  restore_earlier_state(true, false);
  capture("on the new timeline");
  capture("after another restart");
  CHECK(target.rows("t") == Rows{"after another restart", "first", "on the new timeline"});
}

TEST_CASE_METHOD(StoppedPipeline, "outside edits of the publications are noticed") {
  SECTION("its actions") {
    source.execute("ALTER PUBLICATION trailspan_tables SET (publish = 'insert')");
    expect_refusal("was dropped or altered");
  }
  SECTION("the whole of it") {
    source.execute("DROP PUBLICATION trailspan_tables; CREATE TABLE still_possible (n int)");
    expect_refusal("was dropped or altered");
  }
}

}  // namespace
}  // namespace trailspan::test
