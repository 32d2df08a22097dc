// An extract whose source is replaced by one of its replicas.
#include "engines/mysql/gtids.h"
#include "tests/support/mysql_scenario.h"
#include "tests/support/sqlite.h"

namespace trailspan::test {
namespace {

// With no key, a transaction that comes twice shows.
constexpr const char* kTable = "CREATE TABLE t (n INT)";

struct Failover {
  Failover() {
    replica.admin().execute(fmt::format(
        fmt::runtime(is_mariadb
                         ? "CHANGE MASTER TO master_host = '127.0.0.1', master_port = {}, "
                           "master_user = 'root', master_use_gtid = slave_pos"
                         : "CHANGE REPLICATION SOURCE TO source_host = '127.0.0.1', source_port = "
                           "{}, source_user = 'root', source_auto_position = 1"),
        primary.port()));
    replica.admin().execute("START REPLICA");
    pipeline.on_both(kTable);
    // The replica's files get lower numbers.
    source->execute("FLUSH LOCAL BINARY LOGS; FLUSH LOCAL BINARY LOGS; FLUSH LOCAL BINARY LOGS");
    pipeline.start();
  }

  [[nodiscard]] std::vector<std::string> settings() const {
    if (is_mariadb) return {"--log-slave-updates"};
    return {"--gtid-mode=ON", "--enforce-gtid-consistency=ON"};
  }

  void stop_replica() {
    const std::string executed =
        is_mariadb ? "SELECT @@gtid_binlog_pos" : "SELECT @@global.gtid_executed";
    wait_until("the replica has caught up",
               [&] { return replica.admin().value(executed) == source->value(executed); });
    replica.admin().execute("STOP REPLICA");
  }

  void promote() {
    primary.crash();
    home.write_parameters(
        "ext", fmt::format("EXTRACT ext\nSOURCEDB {}\nEXTTRAIL ./dirdat/aa\nTABLE app.*;",
                           promoted.url()));
    std::ignore = home.ggsci("START ext");
  }

  std::string flavour = GENERATE(from_range(mysql_flavours()));
  bool is_mariadb = flavour == "mariadb";
  MysqlServer primary{flavour, settings()};
  MysqlServer replica{flavour, settings()};
  std::shared_ptr<MysqlDatabase> source = primary.create_database();
  MysqlDatabase promoted{replica.port(), "app"};
  SqliteDatabase target{""};
  Pipeline pipeline{*source, target};
  Home& home = pipeline.source_home();
};

TEST_CASE_METHOD(Failover, "capture goes on at a promoted replica, with nothing lost or doubled") {
  CAPTURE(flavour);
  source->execute("INSERT INTO t VALUES (1)");
  if (is_mariadb) source->execute("SET gtid_domain_id = 7; INSERT INTO t VALUES (2)");
  home.command("LOAD REPLICAT rep, REPLACE");
  source->execute("INSERT INTO t VALUES (3)");
  pipeline.wait_until_caught_up();
  home.command("STOP ext");
  source->execute(
      "INSERT INTO t VALUES (4); ALTER TABLE t MODIFY n BIGINT; INSERT INTO t VALUES (5)");
  stop_replica();
  promoted.execute("FLUSH LOGS; INSERT INTO t VALUES (6)");
  promote();
  pipeline.wait_until_caught_up();
  CHECK(difference(promoted, target, {"t"}) == kEqual);
  CHECK_THAT(home.report("ext"), Contains("Going on by GTID"));

  home.command("KILL ext\nSTART ext\nLOAD REPLICAT rep");
  promoted.execute("INSERT INTO t VALUES (7)");
  home.command("WAIT rep\nVERIFY REPLICAT rep");
  CHECK(difference(promoted, target, {"t"}) == kEqual);
}

TEST_CASE_METHOD(Failover,
                 "a replica that lacks what was captured, or has purged the rest, is refused") {
  const bool is_behind = GENERATE(true, false);
  CAPTURE(flavour, is_behind);
  if (is_behind) stop_replica();
  source->execute("INSERT INTO t VALUES (1)");
  pipeline.wait_until_caught_up();
  home.command("STOP ext");
  source->execute("INSERT INTO t VALUES (2)");
  if (!is_behind) stop_replica();
  promoted.execute(
      "INSERT INTO t VALUES (8); INSERT INTO t VALUES (8); INSERT INTO t VALUES (8); FLUSH LOGS");
  wait_until("its older files are purged", [&] {
    const std::string last = promoted.query("SHOW BINARY LOGS").back();
    return is_behind || promoted.query(fmt::format("PURGE BINARY LOGS TO '{}'; SHOW BINARY LOGS",
                                                   last.substr(0, last.find('|'))))
                                .size() == 1;
  });
  promote();
  CHECK_THAT(home.await_abend("ext"), Contains(is_behind ? "lacks transactions that were captured"
                                                         : "has purged transactions") &&
                                          Contains("LOAD REPLICAT"));
  CHECK(target.rows("t") == Rows{"1"});
}

TEST_CASE("sets of GTIDs are read in both servers' spellings") {
  using mysql::Gtids;
  Gtids set = Gtids::parse("a-1:1-3:7:tag:2,\nb-2:5-6");
  CHECK((set.contains("a-1:2") && set.contains("a-1:tag:2") && set.contains("b-2:5-6")));
  CHECK_FALSE((set.contains("a-1:4") || set.contains("a-1:tag:1") || set.contains("b-2:4-5")));
  set.add("a-1:5,a-1:4,a-1:6");
  CHECK(set == Gtids::parse("a-1:1-7:tag:2,b-2:5-6"));
  std::string bytes;
  set.encode(ByteWriter{bytes});
  ByteReader in{bytes, "a set"};
  CHECK(Gtids::decode(in) == set);

  const Gtids domains = Gtids::parse("[0-1-50,0-2-70,3-1-9]");
  CHECK((domains.contains("0-1-7") && !domains.contains("0-1-60")));
  CHECK(domains.latest() == std::vector<std::string>{"0-2-70", "3-1-9"});
}

}  // namespace
}  // namespace trailspan::test
