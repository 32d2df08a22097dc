// Mapped and filtered tables, through the stream, LOAD, VERIFY and REPAIR.
#include "common/base/bytes.h"
#include "common/base/text.h"
#include "tests/contract/engine_pair.h"
#include "tests/support/bank.h"

namespace trailspan::test {
namespace {

constexpr const char* kPeople =
    "CREATE TABLE people (id INTEGER PRIMARY KEY, name VARCHAR(40), n INTEGER, secret VARCHAR(40))";

struct MappedPair : EnginePair {
  [[nodiscard]] std::string table(const std::string& name, const std::string& options) const {
    return fmt::format("TABLE {}.{}, {};\n", source->schema(), name, options);
  }
  void log_whole_rows(const std::string& name) {
    pipeline.options().trandata =
        fmt::format("ADD TRANDATA {}.{}, ALLCOLS", source->schema(), name);
  }
  void load() {
    pipeline.add();
    home.command("START EXTRACT *\nLOAD REPLICAT rep");
  }
  Rows caught_up(const std::string& name) {
    pipeline.wait_until_caught_up();
    return target->rows(name);
  }
  [[nodiscard]] std::string trail(const std::string& name) const {
    return read_text(home.path() / "dirdat" / (name + "000000000"));
  }
};

TEST_CASE_METHOD(MappedPair, "mapping: unlike tables are loaded, followed, verified and repaired") {
  source->execute(
      "CREATE TABLE orders (id INTEGER PRIMARY KEY, site VARCHAR(5), price NUMERIC(8,2), day "
      "VARCHAR(8), note VARCHAR(9)); INSERT INTO orders VALUES (1, 'eu', 10.5, '20300102', 'a'), "
      "(2, 'us', 1, '20300103', 'b'), (3, 'eu', NULL, NULL, NULL)");
  target->execute(
      "CREATE TABLE sales (code INTEGER PRIMARY KEY, cents BIGINT, gross DOUBLE PRECISION, day "
      "DATE, label VARCHAR(20), seen TIMESTAMP)");
  log_whole_rows("orders");
  pipeline.options().maps = map("orders", "sales", R"(, WHERE (site = 'eu'),
      COLMAP (code = id + 100, cents = price * 100, gross = @ROUND(price / 3, 2), seen = @DATENOW(),
              day = @DATE('YYYY-MM-DD', 'YYYYMMDD', day), label = @STRCAT(@STRUP(site), '-', note)))");
  const auto sales = [&] {
    pipeline.wait_until_caught_up();
    return target->query(
        "SELECT code, cents, gross, day, label FROM sales WHERE seen IS NOT NULL ORDER BY code");
  };
  load();
  CHECK(sales() == Rows{"101|1050|3.5|2030-01-02|EU-a", "103|<null>|<null>|<null>|<null>"});

  source->execute("UPDATE orders SET site = 'eu' WHERE id = 2");
  source->execute("UPDATE orders SET site = 'us' WHERE id = 3");
  source->execute("UPDATE orders SET id = 4, price = 2 WHERE id = 1");
  source->execute("INSERT INTO orders VALUES (5, 'eu', 1, NULL, 'e'), (6, NULL, 1, NULL, 'f')");
  source->execute("DELETE FROM orders WHERE id >= 5");
  const Rows expected{"102|100|0.33|2030-01-03|EU-b", "104|200|0.67|2030-01-02|EU-a"};
  CHECK(sales() == expected);
  CHECK_THAT(home.command("VERIFY REPLICAT rep"),
             Contains("orders: 2 rows.") && Contains("cannot be computed again: seen."));

  target->execute(
      "UPDATE sales SET cents = 1 WHERE code = 102; UPDATE sales SET code = 103 WHERE code = 104");
  CHECK_THAT(home.command("VERIFY REPLICAT rep, REPAIR"),
             Contains("(code = 102): cents is 100 on the source and 1 on the target") &&
                 Contains("(code = 103): extra") && Contains("Repaired 3 rows"));
  CHECK(sales() == expected);
}

TEST_CASE_METHOD(MappedPair,
                 "mapping: what an extract or a pump leaves out reaches no later trail") {
  const bool is_pump = GENERATE(false, true);
  source->execute(kPeople);
  source->execute(
      "INSERT INTO people VALUES (1, 'ada', 1, 'SECRET1'), (2, 'HIDDEN2', 0, 'SECRET2')");
  target->execute(
      "CREATE TABLE folk (id INTEGER PRIMARY KEY, name VARCHAR(40), n INTEGER, size INTEGER, "
      "stamp VARCHAR(40), token VARCHAR(40))");
  log_whole_rows("people");
  const std::string statement = table("people", R"(TARGET mart.folk, COLSEXCEPT (secret),
      COLMAP (USEDEFAULTS, size = @STRLEN(secret), stamp = @DATENOW()), WHERE (n > 0),
      TOKENS (TK-OP = @GETENV('GGHEADER', 'OPTYPE')))");
  if (!is_pump) pipeline.options().tables = statement;
  pipeline.options().maps =
      fmt::format("MAP mart.folk, TARGET {}.folk, COLMAP (USEDEFAULTS, token = @TOKEN('tk-op'));",
                  target->schema());
  pipeline.add();
  if (is_pump) {
    home.write_parameters(
        "pmp", fmt::format("EXTRACT pmp\nRMTHOST 127.0.0.1, MGRPORT {}\nRMTTRAIL ./dirdat/bb\n{}",
                           home.port(), statement));
  }
  home.command("START EXTRACT *\nLOAD REPLICAT rep");
  source->execute("INSERT INTO people VALUES (3, 'bob', 1, 'SECRET33'), (4, 'HIDDEN4', 0, NULL)");
  source->execute("UPDATE people SET name = 'HIDDEN5', n = 0 WHERE id = 1");
  source->execute("UPDATE people SET name = 'eve', n = 2 WHERE id = 2");
  pipeline.wait_until_caught_up();
  CHECK(target->query("SELECT id, name, n, size, token FROM folk ORDER BY id") ==
        Rows{"2|eve|2|7|SQL COMPUPDATE", "3|bob|1|8|INSERT"});

  CHECK_THAT(home.command("VERIFY REPLICAT rep"),
             Contains("is equal to mart.folk: 2 rows.") && Contains("again: stamp, token."));
  target->execute("DELETE FROM folk WHERE id = 3");
  CHECK_THAT(home.command("VERIFY REPLICAT rep, REPAIR"), Contains("Repaired 1 row"));
  CHECK(target->value("SELECT size FROM folk WHERE id = 3") == "8");

  const std::string bytes = trail(is_pump ? "bb" : "aa");
  CHECK(occurrences(bytes, "bob") > 0);
  for (const char* hidden : {"SECRET", "HIDDEN", "secret"}) CHECK(occurrences(bytes, hidden) == 0);
  CHECK_THAT(
      output_of({program("logdump"), "--home", home.path(), "-c",
                 "open dirdat/bb usertoken on n all json on pos first n all"}),
      Contains("User tokens:\n  TK-OP = 'INSERT'\n") && Contains(R"("tokens":{"TK-OP":"INSERT"})"));
}

TEST_CASE_METHOD(MappedPair,
                 "mapping: one table feeds a copy, a history and a copy that forgets nothing") {
  pipeline.on_both(kPeople);
  target->execute(
      "CREATE TABLE history (id INTEGER, n INTEGER, op VARCHAR(20), image VARCHAR(6)); CREATE "
      "TABLE kept (id INTEGER PRIMARY KEY, n INTEGER, gone INTEGER DEFAULT 0)");
  log_whole_rows("people");
  pipeline.options().maps =
      map("people", "people") + "GETUPDATEBEFORES\n" +
      map("people", "history", R"(, INSERTALLRECORDS, COLMAP (USEDEFAULTS,
          op = @GETENV('GGHEADER', 'OPTYPE'), image = @GETENV('GGHEADER', 'BEFOREAFTERINDICATOR')))") +
      "IGNOREDELETES\n" + map("people", "kept", ", COLMAP (USEDEFAULTS)") +
      "ALLOWDUPTARGETMAP GETDELETES IGNOREINSERTS IGNOREUPDATES UPDATEDELETES\n" +
      map("people", "kept", ", COLMAP (USEDEFAULTS, gone = 1)");
  pipeline.start();
  for (const char* change :
       {"INSERT INTO people VALUES (2, 'a', 5, NULL)",
        "INSERT INTO people VALUES (1, 'b', NULL, NULL)", "UPDATE people SET n = 6 WHERE id = 2",
        "DELETE FROM people WHERE id = 2"})
    source->execute(change);

  CHECK(pipeline.difference({"people"}) == kEqual);
  const Rows history{"2|5|INSERT|AFTER", "1|<null>|INSERT|AFTER", "2|5|SQL COMPUPDATE|BEFORE",
                     "2|6|SQL COMPUPDATE|AFTER", "2|6|DELETE|BEFORE"};
  CHECK(target->query("SELECT * FROM history") == history);
  CHECK(target->rows("kept") == Rows{"1|<null>|0", "2|6|1"});
  CHECK_THAT(home.command("VERIFY REPLICAT rep, REPAIR"),
             Contains("people: 1 row.") && Contains("history is not compared with") &&
                 Contains("kept is not compared with"));

  home.command(fmt::format("LOAD REPLICAT rep, TABLE {}.people", source->schema()));
  CHECK(caught_up("history").size() == history.size() + 1);

  source->execute(source_engine == "sqlite" ? "DELETE FROM people" : "TRUNCATE people");
  CHECK(caught_up("history").size() >= history.size() + 1);
  CHECK(target->rows("people").empty());
}

TEST_CASE_METHOD(MappedPair,
                 "mapping: @RANGE shares out rows that are repaired while they change") {
  create_bank(*source);
  fill_bank(*source, 2000);
  for (const char* name : {"odd", "even"}) {
    target->execute(fmt::format("CREATE TABLE {} (id BIGINT PRIMARY KEY, owed BIGINT)", name));
    pipeline.options().maps +=
        map("accounts", name,
            fmt::format(", FILTER (@RANGE({}, 2)), COLMAP (id = id, owed = -cents)",
                        name[0] == 'o' ? 1 : 2));
  }
  load();
  BankClerk clerk{*source, 20};
  for (int round = 0; round < 2; ++round) {
    clerk.await_progress();
    // One at a time, or it could deadlock with the replicat, which takes the same rows in another
    // order.
    for (int id = 1; id < 100; ++id)
      target->execute(fmt::format("UPDATE odd SET owed = 77777777 WHERE id = {}", id));
    CHECK_THAT(home.command("VERIFY REPLICAT rep, REPAIR"), Contains("Repaired"));
    home.command("VERIFY REPLICAT rep");
  }
  clerk.finish();
  pipeline.wait_until_caught_up();
  CHECK(target->query("SELECT * FROM odd UNION ALL SELECT * FROM even ORDER BY 1") ==
        source->query("SELECT id, -cents FROM accounts ORDER BY 1"));
  CHECK(target->rows("odd").size() > 900);
  CHECK(target->rows("even").size() > 900);

  target->execute("INSERT INTO odd SELECT * FROM even WHERE id < 100");
  CHECK_THAT(home.failing_command("VERIFY REPLICAT rep, REPAIR"), Contains("another replicat's"));
}

TEST_CASE_METHOD(MappedPair,
                 "mapping: a table without a key is found by what can be computed again") {
  source->execute(
      "CREATE TABLE t (a INTEGER, b VARCHAR(5)); INSERT INTO t VALUES (1, 'x'), (1, 'x')");
  target->execute("CREATE TABLE t (a INTEGER, b VARCHAR(5) DEFAULT 'none', op VARCHAR(20))");
  const std::string columns =
      "COLMAP (a = a * 2, b = @STRUP(b), op = @GETENV('GGHEADER', 'OPTYPE'))";
  if (GENERATE(false, true)) {
    pipeline.options().tables = table("t", columns);
  } else {
    pipeline.options().maps = map("t", "t", ", " + columns);
  }
  load();
  source->execute("INSERT INTO t VALUES (2, NULL), (3, 'z')");
  source->execute("UPDATE t SET b = 'y' WHERE a = 2");
  source->execute("DELETE FROM t WHERE a = 3");
  pipeline.wait_until_caught_up();
  CHECK(target->query("SELECT a, b FROM t ORDER BY a") == Rows{"2|X", "2|X", "4|Y"});
  CHECK_THAT(home.command("VERIFY REPLICAT rep"), Contains("t: 3 rows."));
}

TEST_CASE_METHOD(MappedPair,
                 "mapping: a column that is MISSING gets its default, and a bad row stops") {
  source->execute(
      "CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER); INSERT INTO t VALUES (1, 4), (2, NULL)");
  target->execute("CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER DEFAULT 9)");
  pipeline.options().maps =
      map("t", "t", ", COLMAP (USEDEFAULTS, n = @IF(n = @NULL, @COLSTAT(MISSING), 12 / n))");
  load();
  source->execute("UPDATE t SET n = 1 WHERE id = 2");
  pipeline.wait_until_caught_up();
  home.command("STOP REPLICAT rep");
  source->execute("DELETE FROM t WHERE id = 2");
  source->execute("INSERT INTO t VALUES (2, NULL), (3, 6)");
  home.command("START REPLICAT rep");
  source->execute("INSERT INTO t VALUES (4, 0)");
  CHECK_THAT(home.await_abend("rep"),
             Contains(fmt::format("12 / n) for row (id = 4) of {}.t: division by zero",
                                  source->schema())));
  CHECK(target->rows("t") == Rows{"1|3", "2|9", "3|2"});
}

TEST_CASE_METHOD(MappedPair,
                 "mapping: a statement that does not fit its table keeps the group from starting") {
  pipeline.on_both(kPeople);
  pipeline.options().tables = table("people", "COLSEXCEPT (secrets)");
  pipeline.options().maps = map("people", "people", ", COLMAP (USEDEFAULTS, nom = name)");
  pipeline.add();
  CHECK_THAT(home.failing_command("START EXTRACT ext"), Contains("people has no column secrets"));
  CHECK_THAT(home.failing_command("START REPLICAT rep"), Contains("COLMAP cannot fill nom"));
}

TEST_CASE("mapping: an extract does not start until the source logs what its filter needs") {
  PostgresPair databases;
  Pipeline pipeline{
      databases.source, databases.target, {.tables = "TABLE public.people, WHERE (n > 0);"}};
  pipeline.on_both(kPeople);
  pipeline.add();
  const Home& home = pipeline.source_home();
  CHECK_THAT(home.failing_command("START EXTRACT ext"),
             Contains("ADD TRANDATA public.people, ALLCOLS"));
  home.command(fmt::format("DBLOGIN SOURCEDB {}\nADD TRANDATA public.people, ALLCOLS",
                           databases.source.url()));
  pipeline.start();
  databases.source.execute("INSERT INTO people (id, n) VALUES (1, 0), (2, 1)");
  pipeline.wait_until_caught_up();
  CHECK(databases.target.query("SELECT id FROM people") == Rows{"2"});
}

TEST_CASE_METHOD(MappedPair, "mapping: a long value that an update leaves out is still known") {
  // It does not compress, so PostgreSQL stores it apart from its row.
  std::string doc;
  while (doc.size() < 40'000) doc += fmt::format("{:016x}", checksum(doc));
  source->execute("CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER, doc TEXT)");
  target->execute("CREATE TABLE t (id INTEGER PRIMARY KEY, doc TEXT, total INTEGER)");
  log_whole_rows("t");
  pipeline.options().maps =
      map("t", "t", ", WHERE (n > 0), COLMAP (USEDEFAULTS, total = n + @STRLEN(doc))");
  pipeline.start();
  source->execute(fmt::format("INSERT INTO t VALUES (1, 0, '{0}'), (2, 1, '{0}')", doc));
  pipeline.wait_until_caught_up();
  source->execute("UPDATE t SET n = n + 1");
  CHECK(caught_up("t") == Rows{"1|" + doc + "|40001", "2|" + doc + "|40002"});
}

// The rest of the example's fenced block that starts with this comment; empty if there is none.
std::string block(const std::string& example, const std::string& comment) {
  const std::size_t start = example.find("\n-- " + comment);
  if (start == std::string::npos) return {};
  const std::size_t first = example.find('\n', start + 1) + 1;
  return example.substr(first, example.find("```", first) - first);
}

TEST_CASE("mapping: the manual's examples do what it says") {
  const auto [title, table] = GENERATE(
      Catch::Generators::table<std::string, std::string>({{"A renamed schema", "sales.orders"},
                                                          {"A masked copy", "customers"},
                                                          {"An exceptions table", "stock_errors"},
                                                          {"An audit table", "accounts_log"}}));
  const std::string page = read_text(source_folder() / "docs/mapping.md");
  const std::size_t start = page.find("### " + title);
  const std::string example = page.substr(start, page.find("\n#", start) - start);

  PostgresPair databases;
  databases.source.execute(block(example, "The source"));
  databases.target.execute(block(example, "The target"));
  Pipeline pipeline{databases.source,
                    databases.target,
                    {.tables = block(example, "ext.prm"),
                     .maps = block(example, "rep.prm"),
                     .trandata = block(example, "In ggsci")}};
  pipeline.start();
  databases.source.execute(block(example, "Then"));
  pipeline.wait_until_caught_up();
  const std::string rows = block(example, table + " now holds");
  const std::vector<std::string_view> lines = split_lines(trim(rows));
  CHECK(databases.target.rows(table) == Rows{lines.begin(), lines.end()});
  // A row that went to the exceptions is missing from its own table.
  CHECK(pipeline.target_home().ggsci("VERIFY REPLICAT rep").status ==
        (table == "stock_errors" ? 1 : 0));
}

TEST_CASE_METHOD(EnginePair,
                 "mapping: a pump or replicat checks its options before any row has changed") {
  CAPTURE(source_engine, target_engine);
  pipeline.on_both("CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER)");
  pipeline.options().maps = map("t", "t", ", COLMAP (id = id, n = nn + 1)");
  pipeline.add();
  home.command("START EXTRACT *");
  std::ignore = home.ggsci("START rep");
  CHECK_THAT(home.await_abend("rep"), Contains("dirprm/rep.prm:3:") && Contains("nn"));

  home.command("STOP pmp");
  const std::string pump = read_text(home.path() / "dirprm/pmp.prm");
  home.write_parameters("pmp",
                        pump + fmt::format("TABLE {}.t, COLSEXCEPT (secret);", source->schema()));
  std::ignore = home.ggsci("START pmp");
  CHECK_THAT(home.await_abend("pmp"), Contains("has no column secret"));
  pipeline.on_both("ALTER TABLE t ADD COLUMN secret TEXT");
  CHECK_THAT(home.command("START pmp"), Contains("EXTRACT PMP started."));
}

}  // namespace
}  // namespace trailspan::test
