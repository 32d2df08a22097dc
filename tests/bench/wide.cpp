#include "tests/bench/wide.h"

#include <fmt/format.h>

namespace trailspan::test {
namespace {

// The backlog is `count` transactions of `body`, in which i counts them from 1.
Workload repeated(std::string name, std::uint64_t changes, std::vector<std::string> tables,
                  const std::string& schema, int count, const std::string& body) {
  return {std::move(name), changes, std::move(tables),
          [schema](PostgresDatabase& database) { database.execute(schema); },
          [=](PostgresDatabase& database) {
            // The tables are empty when it is planned.
            database.execute("SET enable_seqscan = off; SET jit = off");
            database.execute(fmt::format(
                "DO $$ BEGIN FOR i IN 1..{} LOOP {}; COMMIT; END LOOP; END $$", count, body));
          }};
}

Workload many_columns() {
  std::string columns;
  std::string values;
  for (int i = 0; i < 100; ++i) {
    columns += fmt::format(", n{0} int, t{0} text", i);
    values += fmt::format(", i + {0}, 'word ' || i", i);
  }
  return repeated(
      "columns", 60'000, {"t"}, fmt::format("CREATE TABLE t (id int PRIMARY KEY{})", columns),
      30'000,
      fmt::format("INSERT INTO t VALUES (i{}); UPDATE t SET n7 = n7 + 1 WHERE id = i / 2 + i % 2",
                  values));
}

Workload many_tables() {
  std::string schema;
  std::vector<std::string> tables;
  for (int i = 0; i < 1000; ++i) {
    schema += fmt::format("CREATE TABLE {} (id int PRIMARY KEY, n int, note text);",
                          tables.emplace_back(fmt::format("t{}", i)));
  }
  return repeated(
      "tables", 200'000, tables, schema, 100'000,
      "EXECUTE format('INSERT INTO t%s VALUES ($1, 0, md5($1::text))', i % 1000) USING i;"
      "EXECUTE format('UPDATE t%s SET n = 1 WHERE id = $1', (i + 1) / 2 % 1000) USING (i + 1) / 2");
}

Workload far(std::string name, Workload::Far link) {
  Workload workload = workloads().front();
  workload.name = std::move(name);
  workload.far = link;
  return workload;
}

}  // namespace

const std::vector<Workload>& wide_workloads() {
  static const std::vector<Workload> kAll{
      many_columns(),
      repeated("values", 3000, {"(SELECT id, md5(body) FROM t) AS t"},
               "CREATE TABLE t (id int PRIMARY KEY, body bytea); CREATE TABLE noise AS SELECT "
               "string_agg(sha256(g::text::bytea), '') AS bytes FROM generate_series(1, 3300) g",
               3000, "INSERT INTO t SELECT i, substr(bytes, i, 100000) FROM noise"),
      repeated("uuid", 300'000, {"t"}, "CREATE TABLE t (id uuid PRIMARY KEY, n int, note text)",
               150'000,
               "INSERT INTO t VALUES (md5(i::text)::uuid, 0, 'note ' || i);"
               "UPDATE t SET n = i WHERE id = md5((i / 2 + i % 2)::text)::uuid"),
      repeated("text-keys", 300'000, {"t"},
               "CREATE TABLE t (tenant text, code text, n int, PRIMARY KEY (tenant, code))",
               150'000,
               "INSERT INTO t VALUES ('tenant ' || i % 50, md5(i::text), 0);"
               "UPDATE t SET n = i WHERE (tenant, code) = ('tenant ' || (i / 2 + i % 2) % 50, "
               "md5((i / 2 + i % 2)::text))"),
      // An address changes hands in each transaction.
      repeated("unique", 200'000, {"users", "orders"},
               "CREATE TABLE users (id int PRIMARY KEY, mail text UNIQUE); CREATE TABLE orders (id "
               "int PRIMARY KEY, "
               "buyer int REFERENCES users, code text UNIQUE); INSERT INTO users SELECT g, 'mail ' "
               "|| g FROM "
               "generate_series(1, 50000) g",
               50'000,
               "UPDATE users SET mail = 'old ' || i WHERE id = i; INSERT INTO users VALUES (-i, "
               "'mail ' || i);"
               "INSERT INTO orders VALUES (2 * i, i, md5(i::text)), (2 * i + 1, -i, 'code ' || i)"),
      repeated("keyless", 30'000, {"t"},
               "CREATE TABLE t (n int, note text); ALTER TABLE t REPLICA IDENTITY FULL;"
               "INSERT INTO t SELECT g, 'old' FROM generate_series(1, 2000) g",
               10'000,
               "INSERT INTO t VALUES (i + 2000, 'new'); UPDATE t SET note = 'changed' WHERE n = i "
               "+ 1000; DELETE FROM t WHERE n = i"),
      many_tables(),
      repeated("hot-row", 50'000, {"t"},
               "CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 0)", 50'000,
               "UPDATE t SET n = i"),
      // One change in a hundred is replicated.
      repeated("busy", 20'000, {"t"},
               "CREATE TABLE t (id int PRIMARY KEY); CREATE SCHEMA other; CREATE TABLE other.t (id "
               "int, note text)",
               20'000,
               "INSERT INTO t VALUES (i); INSERT INTO other.t SELECT g, 'elsewhere' FROM "
               "generate_series(1, 99) g"),
      far("far-pump", Workload::Far::pump), far("far-target", Workload::Far::target)};
  return kAll;
}

}  // namespace trailspan::test
