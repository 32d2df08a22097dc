// What the databases hand us: pgoutput's messages, and SQLite's pages.
#include <fmt/core.h>

#include <numeric>

#include "common/base/text.h"
#include "engines/postgres/decoder.h"
#include "engines/postgres/setup.h"
#include "engines/sqlite/database_diff.h"
#include "tests/fuzz/reading.h"
#include "tests/fuzz/targets.h"
#include "tests/support/postgres.h"
#include "tests/support/sqlite.h"

namespace trailspan::test {
namespace {

mapping::Rules everything(int two_way_site = 0) {
  return {.included = {{.source = mapping::TablePattern::everything(),
                        .old_values = {.all_columns = true}}},
          .two_way_site = two_way_site,
          .ddl = {{.scope = mapping::DdlScope::mapped}}};
}

// The decoder asks a server about types.
struct Captured {
  Captured() {
    database->execute(
        "CREATE TABLE t (id int PRIMARY KEY, word text, price numeric, seen timestamptz)");
    postgres::make_setup({database->url()})
        ->register_capture({"trailspan_fuzz"}, rules, [](const std::string&) {});
    definitions = postgres::load_definitions(connection, postgres::Lsn{UINT64_MAX});
  }
  static Captured& get() {
    static Captured captured;
    return captured;
  }

  PostgresServer server;
  std::unique_ptr<PostgresDatabase> database = server.create_database();
  postgres::Connection connection{{database->url()}, "fuzz"};
  postgres::Types types{connection};
  mapping::Rules rules = everything(1);
  std::vector<postgres::Definition> definitions;
};

// Each message is a blob.
void parse_pgoutput(std::string_view input) {
  Captured& source = Captured::get();
  postgres::CapturedTables tables{source.rules, source.types, source.definitions};
  postgres::DdlLog ddl{source.connection, source.types, source.rules};
  postgres::Decoder decoder{source.connection, tables, ddl, {}, "site"};
  Reading sink;
  for (ByteReader in{input, "the input"}; !in.empty() && decoder.decode(in.blob(), sink);) {
  }
}

Inputs make_pgoutput() {
  Captured& source = Captured::get();
  Inputs inputs;
  for (const char* sql :
       {"INSERT INTO t VALUES (1, 'a', 2.5, now()), (2, NULL, NULL, NULL)",
        "UPDATE t SET id = id * 3; DELETE FROM t WHERE id = 6", "TRUNCATE t",
        "SELECT pg_logical_emit_message(true, 'trailspan.marker', '7')",
        "CREATE TABLE u AS SELECT 1.5::float8 AS n", "ALTER TABLE u ADD m uuid"}) {
    source.database->execute(sql);
    const postgres::Result messages = source.connection.execute(
        "SELECT encode(data, 'hex') FROM pg_logical_slot_get_binary_changes('trailspan_fuzz', "
        "NULL, NULL, "
        "'proto_version', '1', 'publication_names', 'trailspan_tables,trailspan_new_tables', "
        "'binary', 'true', 'messages', 'true')");
    ByteWriter out{inputs.emplace_back()};
    for (int row = 0; row < messages.rows(); ++row) {
      const std::string hex = messages.text(row);
      out.varint(hex.size() / 2);
      for (std::size_t i = 0; i < hex.size(); i += 2)
        out.fixed(static_cast<std::uint8_t>(parse_number(hex.substr(i, 2), 16).value()));
    }
  }
  return inputs;
}

class Image final : public sqlite::Pages {
 public:
  static constexpr std::size_t kPageSize = 512;

  explicit Image(std::string_view bytes) : bytes_{bytes} {}
  [[nodiscard]] std::size_t page_size() const override { return kPageSize; }
  [[nodiscard]] sqlite::PageNumber page_count() const override {
    return static_cast<sqlite::PageNumber>(bytes_.size() / kPageSize);
  }
  // A copy, so that reading past its end is noticed.
  std::string_view read(sqlite::PageNumber page, std::string& buffer) const override {
    check_range(*this, page);
    return buffer = std::string{bytes_.substr((page - 1) * kPageSize, kPageSize)};
  }

 private:
  std::string_view bytes_;
};

// The first is where each run starts.
Inputs make_databases() {
  SqliteDatabase database{"PRAGMA page_size = 512"};
  Inputs inputs;
  for (const char* sql :
       {"CREATE TABLE t (id INTEGER PRIMARY KEY, a UNIQUE, b); CREATE TABLE w (k TEXT PRIMARY KEY, "
        "n) WITHOUT ROWID;"
        "INSERT INTO t VALUES (1, 'x', zeroblob(700)), (2, 2.5, NULL); INSERT INTO w VALUES ('k', "
        "1)",
        "INSERT INTO t SELECT id + 2, id, zeroblob(200) FROM t; UPDATE t SET a = 'y' WHERE id = 1",
        "DELETE FROM t WHERE id = 1; INSERT INTO w VALUES (hex(zeroblob(200)), -1), ('l', 9e9)",
        "ALTER TABLE t ADD c DEFAULT 3; ALTER TABLE w RENAME TO v; CREATE INDEX i ON v (n)"}) {
    database.execute(sql);
    inputs.push_back(read_text(database.path()));
  }
  return inputs;
}

void parse_pages(std::string_view input) {
  static const std::string kStart = make_databases().front();
  const Image before{kStart};
  const Image after{input};
  if (after.page_count() == 0) return;
  std::vector<sqlite::PageNumber> written(after.page_count());
  std::iota(written.begin(), written.end(), 1);
  Reading sink;
  sqlite::DatabaseDiff{everything(), before}.diff(before, after, written, false, sink);
}

}  // namespace

const FuzzTarget kPgoutputFuzz{"pgoutput", parse_pgoutput, make_pgoutput};
const FuzzTarget kPageFuzz{"pages", parse_pages, make_databases};

}  // namespace trailspan::test
