#include "tests/support/sqlite_capture.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include <stdexcept>

#include "common/model/dynamic.h"
#include "common/trail/reader.h"
#include "engines/sqlite/engine.h"
#include "engines/sqlite/source.h"

namespace trailspan::test {
namespace {

std::string selected_value(sqlite3_stmt* statement, int column) {
  const auto bytes = [&](const void* data) {
    return std::string_view{static_cast<const char*>(data),
                            static_cast<std::size_t>(sqlite3_column_bytes(statement, column))};
  };
  switch (sqlite3_column_type(statement, column)) {
    case SQLITE_INTEGER:
      return fmt::format("i{}", sqlite3_column_int64(statement, column));
    case SQLITE_FLOAT:
      return fmt::format("r{:a}", sqlite3_column_double(statement, column));
    case SQLITE_TEXT:
      return fmt::format("t{}", bytes(sqlite3_column_text(statement, column)));
    case SQLITE_BLOB:
      return "b" + to_hex(bytes(sqlite3_column_blob(statement, column)));
    default:
      return "null";
  }
}

// What `row` does not send is as in `earlier`.
std::string captured_row(const Table& table, Row row, Row earlier = {}) {
  std::vector<Cell> cells(table.columns.size());
  std::vector<Cell> old_cells(cells.size());
  decode_row(row, cells);
  decode_row(earlier, old_cells);
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (!cells[i].sent()) cells[i] = old_cells[i];
  }
  std::string text;
  for (const Cell& cell : cells) {
    if (!cell.sent()) continue;
    text += std::visit(Overloaded{[](std::monostate) { return std::string{"null"}; },
                                  [](std::int64_t whole) { return fmt::format("i{}", whole); },
                                  [](double real) { return fmt::format("r{:a}", real); },
                                  [](std::string_view each) { return fmt::format("t{}", each); },
                                  [](Blob blob) { return "b" + to_hex(blob.bytes); }},
                       decode_dynamic(cell)) +
            "|";
  }
  return text;
}

}  // namespace

TypedTables typed_tables(SqliteDatabase& database) {
  TypedTables tables;
  for (const std::string& table :
       database.query("SELECT name FROM sqlite_schema WHERE rootpage > 0 AND type = 'table' "
                      "AND name NOT GLOB 'sqlite_*' AND name NOT GLOB '_trailspan_*'")) {
    const std::string sql = database.value(fmt::format(
        R"(SELECT 'SELECT "' || group_concat(name, '", "') || '" FROM "{0}"' FROM pragma_table_xinfo('{0}') WHERE hidden <> 2)",
        table));
    sqlite3_stmt* statement = nullptr;
    if (sqlite3_prepare_v2(database.raw(), sql.c_str(), -1, &statement, nullptr) != SQLITE_OK) {
      throw std::runtime_error{sqlite3_errmsg(database.raw())};
    }
    while (sqlite3_step(statement) == SQLITE_ROW) {
      std::string row;
      for (int i = 0; i < sqlite3_column_count(statement); ++i)
        row += selected_value(statement, i) + "|";
      tables[table].insert(row);
    }
    sqlite3_finalize(statement);
  }
  return tables;
}

void Replica::write(const Record& record) {
  if (const auto* begin = std::get_if<Begin>(&record)) open_ = begin->is_net ? "~" : "";
  if (std::holds_alternative<Gap>(record)) open_ += 'G';
  if (std::holds_alternative<Commit>(record) && !open_.empty())
    transactions.push_back(std::exchange(open_, {}));
  const auto* change = std::get_if<Change>(&record);
  if (change == nullptr) return;
  open_ += std::string_view{" IUD"}.at(static_cast<std::size_t>(change->operation));
  const std::string& name = change->table->name.name;
  std::multiset<std::string>& rows = tables[name];
  if (change->operation != Operation::insert) {
    const std::string old = captured_row(*change->table, change->before);
    if (!rows.extract(old))
      throw std::runtime_error{fmt::format("{} has no row {:.200}", name, old)};
  }
  if (change->operation != Operation::remove)
    rows.insert(captured_row(*change->table, change->after, change->before));
  if (rows.empty()) tables.erase(name);
}

SteppedCapture::Session::Session(SteppedCapture& owner)
    : store{owner.files, owner.trail_}, writer{store, {.start = owner.options_.start}} {
  SourceOptions options = owner.options_;
  options.start = writer.durable().source();
  source = sqlite::make_source(options, owner.files);
}

SteppedCapture::SteppedCapture(SqliteDatabase& database, bool takes_replicated)
    : options_{.address = {database.url()},
               .capture = {"test", folder_.path()},
               .tables = {.included = {{.source = {{"main"}, {"*"}}}},
                          .replicated = {takes_replicated}}} {
  const auto setup = sqlite::engine().open_setup(options_.address);
  setup->register_capture(options_.capture, options_.tables, [](const std::string& /*line*/) {});
  options_.start = setup->position_now(options_.capture, {});
  replica.tables = typed_tables(database);
}

void SteppedCapture::step() {
  if (!session_) session_.emplace(*this);
  session_->source->read(session_->writer);
  if (session_->writer.has_unsynced_commit())
    session_->source->acknowledge(session_->writer.sync());
  follow();
}

void SteppedCapture::follow() {
  const auto head = trail::read_head(files, trail_);
  if (!head) return;
  trail::Reader reader{files, trail_, read_.value_or(trail::Position{head->end.trail})};
  while (const auto record = reader.next()) follower->write(*record);
  read_ = reader.position();
}

}  // namespace trailspan::test
