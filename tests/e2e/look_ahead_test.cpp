// A large transaction is applied while it is still arriving, and yet only as a whole.
#include "tests/support/sample_trail.h"
#include "tests/support/scenario.h"

namespace trailspan::test {
namespace {

// The test is the extract, so that it can stop in the middle. A pump and a replicat follow it.
struct HalfWritten : PostgresPair {
  HalfWritten() {
    target.execute("CREATE TABLE orders (id int PRIMARY KEY, note text)");
    home.write_parameters(
        "pmp",
        fmt::format("EXTRACT pmp\nRMTHOST 127.0.0.1, MGRPORT {}\nRMTTRAIL ./dirdat/bb\nTABLE *.*;",
                    home.port()));
    home.write_parameters(
        "rep",
        fmt::format("REPLICAT rep\nTARGETDB {}\nMAP shop.*, TARGET public.*;", target.url()));
    trail.add_orders(1);
    home.command(
        fmt::format("START MANAGER\nADD EXTRACT pmp, EXTTRAILSOURCE {}\nADD REPLICAT rep, EXTTRAIL "
                    "./dirdat/bb\nSTART ER *",
                    trail.name().text()));
    await_rows(1);
    write_large_part(100);
    wait_until("the target is at work", [&] { return has_uncommitted_rows(); });
    CHECK(target.rows("orders").size() == 1);
  }

  void write_large_part(int first) {
    trail.begin();
    for (int id = first; id < first + 3000; ++id) trail.insert(id, std::string(1000, 'x'));
    trail.sync();
  }
  bool has_uncommitted_rows() {
    return !target
                .query(
                    "SELECT FROM pg_locks WHERE relation = 'orders'::regclass AND mode = "
                    "'RowExclusiveLock' AND "
                    "pg_relation_size('orders') > 1000000")
                .empty();
  }
  void await_rows(std::size_t count) {
    wait_until("the rows have arrived", [&] { return target.rows("orders").size() == count; });
  }
  void commit() {
    trail.commit();
    trail.sync();
  }

  SampleTrail trail;
  Home home;
};

TEST_CASE_METHOD(HalfWritten, "a transaction that is applied early commits only with its end") {
  SECTION("at once") {}
  SECTION("after a stall, during which its locks are given up") {
    wait_until("the locks are gone", [&] { return !has_uncommitted_rows(); });
  }
  SECTION("after the pump has been killed") {
    home.kill("pmp");
    home.command("START pmp");
  }
  SECTION("after a stop") { home.command("STOP ER *\nSTART ER *"); }
  CHECK(target.rows("orders").size() == 1);
  trail.insert(2, "last");
  commit();
  await_rows(3002);
  wait_until("each row is counted once", [&] {
    return Matches(R"([^]*Total inserts +300[12]\.00[^]*)").match(home.command("STATS rep, TOTAL"));
  });
}

TEST_CASE_METHOD(HalfWritten, "what a new writer cuts off is taken back from the target") {
  trail.reopen();
  write_large_part(5000);
  commit();
  await_rows(3001);
  CHECK(target.value("SELECT min(id) FROM orders WHERE id > 1") == "5000");
}

}  // namespace
}  // namespace trailspan::test
