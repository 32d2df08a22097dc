// `trailspan replicate --two-way` between two servers of MariaDB or MySQL.
#include <future>
#include <random>

#include "tests/support/mysql_scenario.h"

namespace trailspan::test {
namespace {

constexpr const char* kTable =
    "CREATE TABLE t (id INT PRIMARY KEY, v TEXT); INSERT INTO t VALUES (1, 'a'), (2, 'a'), (3, "
    "'a')";

struct MysqlTwoWay : MysqlScenario {
  Outcome replicate() {
    return home.trailspan({"replicate", "--two-way", source->url(), target->url()});
  }

  void start(const std::string& tables = kTable) {
    source->execute(tables);
    REQUIRE_THAT(replicate().output,
                 Contains("Both sites are live") && Contains("TRUNCATE a table"));
  }

  void settle() { home.command("WAIT REPLICAT rep\nWAIT REPLICAT rep_b"); }

  // Neither site hears of the other's writes until both are done. Returns what both then hold.
  Rows race(const std::string& first, const std::string& second, const std::string& table = "t") {
    home.command("STOP REPLICAT *");
    source->execute(first);
    target->execute(second);
    home.command("START REPLICAT *");
    settle();
    CHECK(difference(*source, *target, {table}) == kEqual);
    return source->rows(table);
  }

  GlobalSetting odd{source_server, "auto_increment_increment", "2"};
  GlobalSetting step{target_server, "auto_increment_increment", "2"};
  GlobalSetting even{target_server, "auto_increment_offset", "2"};
};

TEST_CASE_METHOD(MysqlTwoWay,
                 "the last writer wins between two such servers, and removal is clean") {
  start();
  CHECK(race("UPDATE t SET v = 'lost' WHERE id = 1; DELETE FROM t WHERE id = 2; UPDATE t SET v = "
             "'gone' WHERE id = 3; INSERT INTO t VALUES (4, 'first')",
             "UPDATE t SET v = 'won' WHERE id < 3; DELETE FROM t WHERE id = 3; REPLACE INTO t "
             "VALUES (4, 'second')") == Rows{"1|won", "2|won", "4|second"});
  CHECK_THAT(read_text(home.path() / "dirrpt/REP.dsc"), Contains("v = 'lost'"));
  CHECK(race("UPDATE t SET id = 7 WHERE id = 1", "UPDATE t SET id = 8 WHERE id = 1") ==
        Rows{"2|won", "4|second", "7|won", "8|won"});

  // The rows that a load brings have no versions here.
  home.command("STOP REPLICAT rep");
  source->execute("UPDATE t SET v = 'loaded'");
  home.command("LOAD REPLICAT rep, TABLE app.t");
  CHECK(race("DO 1", "SET timestamp = unix_timestamp() - 30; UPDATE t SET v = 'slow' WHERE id = 2")
            .at(0) == "2|slow");

  CHECK(home.trailspan({"remove"}).status == 0);
  for (const auto& site : {source, target}) {
    CHECK(site->query("SHOW TRIGGERS").empty());
    CHECK(site->query("SHOW TABLES FROM trailspan LIKE 'versions%'").empty());
  }
}

TEST_CASE_METHOD(MysqlTwoWay,
                 "an update that changes nothing wins nothing, and a key has one spelling") {
  start(R"(
    CREATE TABLE t (name VARCHAR(9) PRIMARY KEY, v TEXT, f FLOAT, doc JSON,
                    at TIMESTAMP(6) NULL DEFAULT NULL ON UPDATE CURRENT_TIMESTAMP(6));
    INSERT INTO t VALUES ('a', 'x', 0.1, '[1]', NULL))");
  race("UPDATE t SET v = 'X'",
       "UPDATE t SET v = 'x', doc = '[1]', f = 0.1; INSERT INTO t (name) "
       "VALUES ('a') ON DUPLICATE KEY UPDATE v = 'x'");
  CHECK(target->value("SELECT v FROM t") == "X");
  race("UPDATE t SET at = now(6)", "UPDATE t SET at = now(6)");
  race("INSERT INTO t (name) VALUES ('b'); UPDATE t SET name = 'A' WHERE name = 'a'",
       "INSERT INTO t (name) VALUES ('B'), ('c'); UPDATE t SET name = 'C' WHERE name = 'c'");
  CHECK(source->query("SELECT name FROM t ORDER BY name") == Rows{"A", "B", "C"});
}

TEST_CASE_METHOD(MysqlTwoWay,
                 "versions follow the first site's DDL, and no write fails meanwhile") {
  start();
  home.command("STOP ext");
  source->execute(
      "ALTER TABLE t CHANGE id k BIGINT; INSERT INTO t VALUES (5000000000, 'wide'); ALTER TABLE t "
      "DROP v, ADD n INT; UPDATE t SET n = 1; RENAME TABLE t TO u; UPDATE u SET n = 2; CREATE "
      "TABLE t "
      "(id INT PRIMARY KEY, v TEXT); INSERT INTO t VALUES (1, 'new')");
  home.command("START ext");
  settle();
  settle();
  CHECK(race("UPDATE u SET n = 3", "UPDATE u SET n = 4 WHERE k > 2", "u") ==
        Rows{"1|3", "2|3", "3|4", "5000000000|4"});
  CHECK(race("UPDATE t SET v = 'first'", "UPDATE t SET v = 'second'") == Rows{"1|second"});
}

TEST_CASE_METHOD(MysqlTwoWay,
                 "cascades, and counters that would clash, are refused with the remedy") {
  source->execute(
      "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY); CREATE TABLE c (id INT PRIMARY KEY, t "
      "INT, FOREIGN KEY (t) REFERENCES t (id) ON DELETE CASCADE)");
  target_server.admin().execute("SET GLOBAL auto_increment_offset = 1");
  CHECK_THAT(replicate().output, Contains("its foreign key cascades") &&
                                     Contains("auto_increment_offset = 2") &&
                                     Contains("Nothing was changed"));
  target_server.admin().execute("SET GLOBAL auto_increment_offset = 2");
  for (const auto& site : {source, target}) site->disconnect();
  start("DROP TABLE c");
  CHECK(race("INSERT INTO t VALUES (), ()", "INSERT INTO t VALUES (), ()") ==
        Rows{"1", "2", "3", "4"});
}

// On the four keys from `first`, by a clock that is up to 30 seconds off.
void write_at_random(Database& site, std::mt19937 random, unsigned first) {
  const auto skew = static_cast<int>(random() % 3) * 30 - 30;
  for (int count = 0; count < 300; ++count) {
    const std::array keys{first + random() % 4, first + random() % 4};
    const std::array writes{
        fmt::format("INSERT INTO t VALUES ({}, '{}') ON DUPLICATE KEY UPDATE v = VALUES(v)",
                    keys[0], random() % 3),
        fmt::format("REPLACE INTO t VALUES ({}, '{}')", keys[0], random() % 3),
        fmt::format("UPDATE t SET v = '{}' WHERE id IN ({}, {})", random() % 3, keys[0], keys[1]),
        fmt::format("DELETE FROM t WHERE id = {}", keys[0]),
        fmt::format("UPDATE IGNORE t SET id = {} WHERE id = {}", keys[0], keys[1])};
    try {
      site.execute(fmt::format("SET timestamp = unix_timestamp(sysdate()) + {}; {}", skew,
                               writes.at(random() % writes.size())));
    } catch (const std::runtime_error& error) {
      if (!Contains("Deadlock").match(error.what())) throw;
    }
  }
}

TEST_CASE_METHOD(MysqlTwoWay,
                 "two such servers that write the same keys through kills end identical") {
  start();
  for (unsigned run = 0; run < random_runs(3); ++run) {
    const unsigned seed = Catch::rngSeed() + run;
    CAPTURE(seed);
    std::mt19937 random{seed};
    std::array writers{std::async(std::launch::async, write_at_random, std::ref(*source),
                                  std::mt19937{random()}, 10 * (run + 1)),
                       std::async(std::launch::async, write_at_random, std::ref(*target),
                                  std::mt19937{random()}, 10 * (run + 1))};
    for (int faults = 0; faults < 2; ++faults) {
      home.kill(std::array{"ext", "ext_b", "rep", "rep_b"}.at(random() % 4));
      std::ignore = home.ggsci("START ER *");
    }
    for (auto& each : writers) each.get();
    std::ignore = home.ggsci("START ER *");
    settle();
    REQUIRE(difference(*source, *target, {"t"}) == kEqual);
  }
}

}  // namespace
}  // namespace trailspan::test
