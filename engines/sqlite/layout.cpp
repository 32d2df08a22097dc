#include "engines/sqlite/layout.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include <algorithm>
#include <utility>

#include "engines/sqlite/database_file.h"

namespace trailspan::sqlite {
namespace {

constexpr int kVirtualColumn = 2;

// The rules of "Datatypes In SQLite", in their order. INTEGER and NUMERIC store alike.
Affinity affinity_of(const std::string& declared, bool strict) {
  const auto has = [&](const char* part) {
    return to_upper(declared).find(part) != std::string::npos;
  };
  if (has("INT")) return Affinity::numeric;
  if (has("CHAR") || has("CLOB") || has("TEXT")) return Affinity::text;
  if (has("BLOB") || declared.empty() || (strict && has("ANY"))) return Affinity::none;
  return has("REAL") || has("FLOA") || has("DOUB") ? Affinity::real : Affinity::numeric;
}

// What a record reads as for a column that was added after it. Only a constant can be such a
// default.
std::string default_cell(const std::string& expression, Affinity affinity) {
  constexpr std::array kTypes{"BLOB", "TEXT", "NUMERIC", "REAL"};
  std::string cell;
  encode_dynamic(ByteWriter{cell}, {});
  if (expression.empty() || wildcard_match("CURRENT_*", expression)) return cell;
  try {
    SqliteFile scratch = SqliteFile::temporary();
    scratch.run_script("CREATE TABLE t (a); INSERT INTO t VALUES (1)");
    // A bare word stands for itself, which it would not do in parentheses.
    scratch.run(fmt::format("ALTER TABLE t ADD b {} DEFAULT {}",
                            kTypes.at(static_cast<std::size_t>(affinity)), expression));
    scratch.run("SELECT b FROM t", {}, [&](SqliteRow row) {
      cell.clear();
      encode_dynamic(ByteWriter{cell}, row.value());
    });
  } catch (const SqliteError&) {  // NOLINT(bugprone-empty-catch): then no record can lack it.
  }
  return cell;
}

void read_columns(SqliteFile& database, Layout& layout, bool strict) {
  std::vector<std::pair<std::int64_t, std::size_t>> key_places;
  database.run(R"(SELECT name, type, "notnull", dflt_value, pk, hidden FROM pragma_table_xinfo(?))",
               {layout.table.name.name}, [&](SqliteRow row) {
                 Column column{.name = row.bytes(),
                               .type = ValueType::dynamic,
                               .encoding = Encoding::binary,
                               .native_type = row.bytes(),
                               .nullable = row.integer() == 0};
                 Layout::Storage storage{.affinity = affinity_of(column.native_type, strict)};
                 storage.missing = default_cell(row.bytes(), storage.affinity);
                 if (const auto place = row.integer())
                   key_places.emplace_back(place, layout.storage.size());
                 const auto hidden = row.integer();
                 storage.generated = hidden >= kVirtualColumn;
                 column.withheld = hidden == kVirtualColumn;
                 column.old_value_logged = !column.withheld;
                 layout.table.columns.push_back(std::move(column));
                 layout.storage.push_back(std::move(storage));
               });
  std::ranges::sort(key_places);
  for (const auto& [place, column] : key_places) layout.primary_key.push_back(column);
}

void read_indexes(SqliteFile& database, Layout& layout) {
  database.run(
      R"(SELECT name, origin = 'pk', partial FROM pragma_index_list(?) WHERE "unique" ORDER BY 2 DESC, 1)",
      {layout.table.name.name}, [&](SqliteRow row) {
        const std::string name = row.bytes();
        UniqueIndex index{.is_primary = row.integer() != 0};
        index.is_plain = row.integer() == 0;
        std::size_t field = 0;
        database.run(
            "SELECT cid, key, upper(coll) IN ('BINARY', 'NOCASE', 'RTRIM') FROM "
            "pragma_index_xinfo(?)",
            {name}, [&](SqliteRow part) {
              const std::int64_t number =
                  part.integer();  // negative for an expression or the rowid
              const auto column = static_cast<std::size_t>(number);
              // A table without rowids is its primary key's index, and stores its columns in that
              // order.
              if (index.is_primary && !layout.has_rowids) layout.storage.at(column).field = field++;
              if (part.integer() == 0) return;
              if (number >= 0) index.columns.push_back(column);
              if (part.integer() == 0 || number < 0 || layout.table.columns.at(column).withheld) {
                index.is_plain = false;
              }
            });
        layout.unique_indexes.push_back(std::move(index));
      });
}

void read_foreign_keys(SqliteFile& database, Table& table) {
  database.run(
      R"(SELECT seq, "table", on_update, on_delete, "from", "to" FROM pragma_foreign_key_list(?) ORDER BY id, seq)",
      {table.name.name}, [&](SqliteRow row) {
        if (row.integer() == 0) table.foreign_keys.emplace_back();
        ForeignKey& key = table.foreign_keys.back();
        key.parent = {table.name.schema, row.bytes()};
        key.on_update = row.bytes();
        key.on_delete = row.bytes();
        const auto column = std::ranges::find(table.columns, row.bytes(), &Column::name);
        key.columns.push_back(static_cast<std::size_t>(column - table.columns.begin()));
        key.parent_columns.push_back(row.bytes());  // empty for the parent's primary key
      });
}

// `visit` gets each row's id, its table's name, its root page and its SQL.
template <typename Visit>
void for_each_schema_row(const Pages& pages, const FileHeader& header, Visit visit) {
  RecordReader reader{pages, header};
  for_each_cell(pages, header, 1, [&](const TreeCell& cell) {
    // The type, the name, the table's name, the root page and the SQL.
    const std::span<const Dynamic> row = reader.read(cell);
    const auto* name = row.size() == 5 ? std::get_if<std::string_view>(&row[2]) : nullptr;
    if (name == nullptr) throw damaged("a row of its schema makes no sense");
    const auto* root = std::get_if<std::int64_t>(&row[3]);
    const auto* sql = std::get_if<std::string_view>(&row[4]);
    if (root != nullptr && sql != nullptr)
      visit(cell.rowid, *name, static_cast<PageNumber>(*root), *sql);
  });
}

}  // namespace

void stub_collations(SqliteFile& database) {
  sqlite3_collation_needed(
      database.raw(), nullptr, [](void*, sqlite3* connection, int, const char* name) {
        sqlite3_create_collation(connection, name, SQLITE_UTF8, nullptr,
                                 [](void*, int, const void*, int, const void*) { return 0; });
      });
}

// The application's own functions and collations need only exist, since no row is ever written.
void run_with_stubs(SqliteFile& scratch, const std::string& sql) {
  constexpr std::string_view kUnknown = "no such function: ";
  stub_collations(scratch);
  for (std::string last;;) {
    try {
      scratch.run(sql);
      return;
    } catch (const SqliteError& error) {
      const std::string& cause = error.explanation().cause;
      if (!cause.starts_with(kUnknown) || std::exchange(last, cause) == cause) throw;
      sqlite3_create_function(
          scratch.raw(), cause.substr(kUnknown.size()).c_str(), -1,
          SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS, nullptr,
          [](sqlite3_context*, int, sqlite3_value**) {}, nullptr, nullptr);
    }
  }
}

Layout describe_layout(SqliteFile& database, const std::string& table) {
  Layout layout{
      .table = {.name = {std::string{kSchema}, table}, .engine = std::string{kEngineName}}};
  bool strict = false;
  database.run("SELECT wr, strict FROM pragma_table_list(?) WHERE schema = 'main'", {table},
               [&](SqliteRow row) {
                 layout.has_rowids = row.integer() == 0;
                 strict = row.integer() != 0;
               });
  read_columns(database, layout, strict);
  read_indexes(database, layout);
  read_foreign_keys(database, layout.table);

  std::vector<Column>& columns = layout.table.columns;
  for (std::size_t i = 0, field = 0; layout.has_rowids && i < columns.size(); ++i) {
    if (!columns[i].withheld) layout.storage[i].field = field++;
  }
  // Only the rowid can be a primary key without having an index.
  if (!layout.primary_key.empty() &&
      std::ranges::none_of(layout.unique_indexes, &UniqueIndex::is_primary)) {
    layout.rowid_column = layout.primary_key.front();
    layout.storage[*layout.rowid_column].field.reset();
    columns[*layout.rowid_column].nullable = false;
  }
  if (std::ranges::none_of(layout.primary_key,
                           [&](std::size_t i) { return columns[i].nullable; })) {
    layout.table.key = layout.primary_key;
  }
  return layout;
}

std::vector<SchemaEntry> read_schema(const Pages& pages, const FileHeader& header) {
  std::vector<SchemaEntry> tables;
  std::vector<std::pair<std::string, std::string>> indexes;
  for_each_schema_row(
      pages, header,
      [&](std::int64_t rowid, std::string_view name, PageNumber root, std::string_view sql) {
        if (is_internal(name)) return;
        // SQLite stores these first words in just this spelling.
        if (sql.starts_with("CREATE TABLE ")) {
          tables.push_back({rowid, std::string{name}, root, {std::string{sql}}});
        } else if (sql.starts_with("CREATE UNIQUE INDEX ")) {
          indexes.emplace_back(name, sql);
        }
      });
  for (auto& [table, sql] : indexes) {
    const auto entry = std::ranges::find(tables, table, &SchemaEntry::name);
    if (entry != tables.end()) entry->statements.push_back(std::move(sql));
  }
  return tables;
}

std::vector<SchemaObject> read_objects(const Pages& pages, const FileHeader& header) {
  std::vector<SchemaObject> objects;
  RecordReader reader{pages, header};
  for_each_cell(pages, header, 1, [&](const TreeCell& cell) {
    const std::span<const Dynamic> row = reader.read(cell);
    const auto text = [&](std::size_t i) {
      const auto* found = i < row.size() ? std::get_if<std::string_view>(&row[i]) : nullptr;
      return found != nullptr ? std::string{*found} : std::string{};
    };
    SchemaObject object{to_upper(text(0)), text(1), text(2), text(4)};
    if (object.sql.starts_with("CREATE VIRTUAL ")) object.type = "VIRTUAL TABLE";
    if (!object.sql.empty() && !is_internal(object.table)) objects.push_back(std::move(object));
  });
  return objects;
}

PageNumber find_root(const Pages& pages, const FileHeader& header, std::string_view table) {
  PageNumber found = 0;
  for_each_schema_row(
      pages, header,
      [&](std::int64_t /*rowid*/, std::string_view name, PageNumber root, std::string_view sql) {
        if (name == table && sql.starts_with("CREATE TABLE ")) found = root;
      });
  return found;
}

Layout describe_layout(const SchemaEntry& entry) {
  try {
    SqliteFile scratch = SqliteFile::temporary();
    for (const std::string& sql : entry.statements) run_with_stubs(scratch, sql);
    return describe_layout(scratch, entry.name);
  } catch (const SqliteError& error) {
    throw Error{{.failed = fmt::format("cannot capture table {}.{}", kSchema, entry.name),
                 .cause = fmt::format("SQLite {} does not understand its definition: {}",
                                      sqlite3_libversion(), error.explanation().cause),
                 .remedy = "Leave it out with TABLEEXCLUDE."}};
  }
}

}  // namespace trailspan::sqlite
