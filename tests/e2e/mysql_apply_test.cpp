// MySQL as a target, and as either side of a migration.
#include "tests/support/bank.h"
#include "tests/support/mysql_scenario.h"

namespace trailspan::test {
namespace {

TEST_CASE_METHOD(MysqlScenario,
                 "a trigger on the target is refused until it looks for the replicat") {
  pipeline.on_both(
      "CREATE TABLE t (id INT PRIMARY KEY, n INT, at TIMESTAMP NULL ON UPDATE CURRENT_TIMESTAMP); "
      "CREATE TABLE audit (id INT);"
      "CREATE TRIGGER noter AFTER INSERT ON t FOR EACH ROW INSERT INTO audit VALUES (NEW.id) /* "
      "@trailspan_replicat */");
  pipeline.start();
  source->execute("INSERT INTO t VALUES (1, 1, '2030-01-01'); UPDATE t SET n = 2, at = at");
  CHECK_THAT(home.await_abend("rep"), Contains("trigger noter would fire a second time"));
  target->execute(
      "DROP TRIGGER noter; CREATE TRIGGER noter AFTER INSERT ON t FOR EACH ROW IF "
      "@trailspan_replicat IS "
      "NULL THEN INSERT INTO audit VALUES (NEW.id); END IF");
  home.command("START rep");
  CHECK(pipeline.difference({"t", "audit"}) == kEqual);
  CHECK(target->rows("audit") == Rows{"1"});
}

TEST_CASE_METHOD(MysqlScenario,
                 "an update of many rows never makes a missing one, or takes another for it") {
  const char* const other_key = GENERATE("", "UNIQUE");
  pipeline.on_both(
      fmt::format("CREATE TABLE t (id INT PRIMARY KEY, seat INT {}, n INT); INSERT INTO t VALUES "
                  "(1, 1, 0), (2, 2, 0), (3, 3, 0)",
                  other_key));
  pipeline.start();
  target->execute("UPDATE t SET id = 9 WHERE id = 2");
  source->execute("UPDATE t SET n = 1");
  CHECK_THAT(home.await_abend("rep"),
             Contains("cannot update row (id = 2)") && Contains("no such row"));
  CHECK(target->rows("t") == Rows{"1|1|0", "3|3|0", "9|2|0"});
}

TEST_CASE_METHOD(MysqlScenario,
                 "a table without transactions, or a row that is too large, is refused") {
  const GlobalSetting packet{target_server, "max_allowed_packet", "1048576"};
  source->execute("CREATE TABLE t (doc LONGBLOB)");
  target->execute("CREATE TABLE t (doc LONGBLOB) ENGINE = MyISAM");
  pipeline.start();
  source->execute("INSERT INTO t VALUES (repeat('x', 20000000))");
  CHECK_THAT(home.await_abend("rep"), Contains("MyISAM has no transactions"));
  target->execute("ALTER TABLE t ENGINE = InnoDB");
  CHECK_THAT(start_until_abend("rep"), Contains("max_allowed_packet"));
  target->execute("SET GLOBAL max_allowed_packet = 67108864");
  home.command("START rep");
  CHECK(pipeline.difference({"t"}) == kEqual);
}

TEST_CASE_METHOD(MysqlScenario, "a target that crashes under load ends equal") {
  MysqlServer own{flavour, {"--innodb-flush-log-at-trx-commit=0"}};
  const auto database = own.create_database();
  create_bank(*source);
  source->execute(
      "INSERT INTO branches VALUES (1, 'a', 0), (2, 'b', 0); INSERT INTO accounts (id) VALUES (1), "
      "(2)");
  REQUIRE(home.trailspan({"replicate", source->url(), database->url()}).status == 0);
  BankClerk clerk{*source, 2};
  wait_until("some of it is applied", [&] { return database->rows("payments").size() > 50; });
  own.crash();
  own.start();
  clerk.finish();
  pipeline.wait_until_caught_up();
  CHECK(difference(*source, *database, kBankTables) == kEqual);
}

TEST_CASE_METHOD(MysqlScenario,
                 "rows that go by LOAD DATA arrive unchanged, and none is bent or passed over") {
  const GlobalSetting uploads{target_server, "local_infile", "ON"};
  const char* const table =
      "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, a TEXT, b VARCHAR({}) CHARSET latin1, e "
      "ENUM('2', '1', 'NULL'), "
      "f FLOAT, d DOUBLE, n DECIMAL(9,3), at TIMESTAMP(3) NULL, span TIME, doc JSON)";
  source->execute(fmt::format(fmt::runtime(table), 20));
  target->execute(fmt::format(fmt::runtime(table), 9));
  source->execute(R"x(
    CREATE TABLE texts (a TEXT); SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO';
    INSERT INTO texts VALUES (NULL), ('NULL'), (''), (''''), (''','), (''')('''), ('\\N'), ('\\'), ('a\nb\0\t'), (' é😀 '))x");
  pipeline.options().tables = "TABLE app.t;";
  pipeline.start();
  const auto insert = [&](int first, const char* word) {
    source->execute(fmt::format(
        "INSERT INTO t SELECT {} + row_number() OVER () - 1, x.a, {}, elt(1 + length(y.a) % 3, "
        "'2', '1', 'NULL'), 7.6543217, "
        "1e-300, -0.5, '2030-01-02 03:04:05.6', '-100:00:01', '[1]' FROM texts x, texts y, texts z",
        first, word));
  };
  const auto loads = [&] { return target->value("SHOW GLOBAL STATUS LIKE 'Com_load'"); };
  const std::string before = loads();
  insert(0, "'é'");
  CHECK(pipeline.difference({"t", "(SELECT id, f + 0e0 FROM t) AS exact"}) == kEqual);
  CHECK(loads() != before);

  const bool is_too_long = GENERATE(true, false);
  if (!is_too_long) target->execute("INSERT INTO t (id) VALUES (1500)");
  insert(1000, is_too_long ? "'ten letters'" : "'a'");
  CHECK_THAT(home.await_abend("rep"), Contains(is_too_long ? "too long" : "Duplicate entry"));
  CHECK(target->value("SELECT count(*) FROM t WHERE id <> 1500") == "1000");
}

TEST_CASE_METHOD(MysqlScenario,
                 "a target's user needs only what the manual lists, and TLS checks the server") {
  const TemporaryFolder keys;
  output_of({"bash", "-c", R"(
    cd "$1" && for each in cert other; do
      openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1 -keyout $each.key -out $each
    done)",
             "-", keys.path()});
  const std::string certificate = keys.path() / "cert";
  MysqlServer server{flavour, {"--ssl-cert=" + certificate, "--ssl-key=" + certificate + ".key"}};
  const auto database = server.create_database();
  database->execute(
      "CREATE USER apply@'127.0.0.1' IDENTIFIED BY 'p' REQUIRE SSL; GRANT ALL ON app.* TO "
      "apply@'127.0.0.1';"
      "GRANT ALL ON trailspan.* TO apply@'127.0.0.1'");
  source->execute("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)");
  const auto replicate = [&](const std::string& authority) {
    return home
        .trailspan(
            {"replicate", source->url(), database->url_for("apply:p") + "?ssl-ca=" + authority})
        .output;
  };
  CHECK_THAT(replicate(keys.path() / "other"),
             Contains("cannot connect") && Contains("Nothing was changed"));
  REQUIRE_THAT(replicate(certificate), Contains("The target is live"));
  source->execute("ALTER TABLE t ADD n INT; INSERT INTO t VALUES (2, 2)");
  home.command("WAIT rep\nVERIFY REPLICAT rep");
  CHECK(difference(*source, *database, {"t"}) == kEqual);
}

TEST_CASE_METHOD(MysqlScenario,
                 "a database is copied under another name, with its own definitions") {
  const auto copy = source_server.create_database();
  source->execute(
      "CREATE TABLE a (id INT PRIMARY KEY, twice INT AS (id * 2)); CREATE TABLE b (a INT, FOREIGN "
      "KEY (a) "
      "REFERENCES a (id)); INSERT INTO a (id) VALUES (1); CREATE VIEW v AS SELECT 1");
  CHECK_THAT(home.trailspan({"replicate", source->url(), copy->url()}).output,
             Contains("The target is live") && Contains("Not carried over: view v"));
  source->execute(
      "CREATE TABLE c (a INT, FOREIGN KEY (a) REFERENCES a (id)); INSERT INTO c VALUES (1)");
  pipeline.wait_until_caught_up();
  CHECK(difference(*source, *copy, {"a", "b", "c"}) == kEqual);
  for (const std::string table : {"a", "b", "c"})
    CHECK(copy->value("SHOW CREATE TABLE " + table) == source->value("SHOW CREATE TABLE " + table));
}

TEST_CASE_METHOD(MysqlScenario,
                 "a migration to PostgreSQL and back loses no write, and fences the old side") {
  PostgresPair postgres;
  const auto application = source_server.create_database(MysqlDatabase::Manner::standard);
  create_bank(*application);
  fill_bank(*application, 2000);
  const auto switch_under_writes = [&](Database& live, Database& next,
                                       const std::string& replicat) {
    {
      const BankClerk clerk{live, 2000};
      home.command("VERIFY REPLICAT " + replicat);
      CHECK_THAT(home.command("SWITCHOVER REPLICAT " + replicat), Contains("Writes were paused"));
      // On MySQL it may have lost a deadlock with the making of the fence.
      CHECK_THROWS_WITH(clerk.await_progress(),
                        Contains("not the live side") ||
                            Contains(is_mariadb() ? "not the live side" : "Deadlock found"));
      CHECK_THROWS_WITH(live.execute("DELETE FROM payments"), Contains("not the live side"));
    }
    CHECK(difference(live, next, kBankTables) == kEqual);
  };
  REQUIRE(home.trailspan({"replicate", application->url(), postgres.target.url()}).status == 0);
  switch_under_writes(*application, postgres.target, "rep");
  switch_under_writes(postgres.target, *application, "rep_b");
  BankClerk{*application, 2000}.finish();
  home.command("WAIT rep");
  CHECK(home.trailspan({"verify", application->url(), postgres.target.url()}).status == 0);
  CHECK(application->query("SHOW TRIGGERS").empty());
  CHECK(home.trailspan({"remove"}).status == 0);
}

}  // namespace
}  // namespace trailspan::test
