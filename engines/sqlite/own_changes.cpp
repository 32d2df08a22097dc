#include "engines/sqlite/own_changes.h"

#include <algorithm>
#include <limits>
#include <set>
#include <utility>

#include "engines/sqlite/database_file.h"
#include "engines/sqlite/table_diff.h"

namespace trailspan::sqlite {
namespace {

SqliteFile scratch_rows() {
  SqliteFile rows = SqliteFile::temporary();
  rows.run_script(R"(
    PRAGMA journal_mode = OFF; PRAGMA cache_size = -16000; BEGIN;
    CREATE TABLE rows (name TEXT, key BLOB, number INTEGER, moment INTEGER, row BLOB);
    CREATE INDEX stories ON rows (name, key, number, moment))");
  return rows;
}

// Gives the columns that are not stored their cells. Nothing if the row has other columns.
std::optional<std::string> widen(const Table& table, Row stored) {
  std::string row;
  if (stored.bytes.empty()) return row;
  ByteReader in{stored.bytes, "a logged row"};
  for (const Column& column : table.columns) {
    if (!column.withheld && in.empty()) return std::nullopt;
    (column.withheld ? Cell{} : Cell::decode(in)).encode(ByteWriter{row});
  }
  return in.empty() ? std::optional{row} : std::nullopt;
}

}  // namespace

OwnChanges::OwnChanges(const Pages& before, const Pages& after, LogReader& log, EntryNumber read,
                       const mapping::Rules& rules, RecordSink& sink)
    : sink_{sink},
      rows_{scratch_rows()},
      insert_{rows_.prepare("INSERT INTO rows VALUES (?, ?, ?, ?, ?)")},
      lookup_{rows_.prepare("SELECT 1 FROM rows WHERE name = ? AND key = ? LIMIT 1")} {
  std::vector<SchemaEntry> schema = read_schema(after, FileHeader::read(after));
  std::erase_if(schema, [&](const SchemaEntry& each) {
    return !rules.selects({std::string{kSchema}, each.name});
  });
  log.read(after, read, [&](const LogEntry& entry) {
    if (rules.replicated.takes(entry.tag)) return;
    const bool is_ddl = entry.before.bytes.empty() && entry.after.bytes.empty();
    if (is_ddl) altered_.emplace(entry.table);
    auto logged = tables_.find(entry.table);
    if (logged == tables_.end()) {
      const auto defined = std::ranges::find(schema, entry.table, &SchemaEntry::name);
      if (defined == schema.end()) return;
      logged =
          tables_.emplace(entry.table, Logged{describe_layout(*defined), defined->statements.at(0)})
              .first;
    }
    if (!is_ddl) note_entry(logged->second, entry);
  });
  note_state(before, Moment::shadow);
  note_state(after, Moment::present);
}

void OwnChanges::note_entry(Logged& logged, const LogEntry& entry) {
  const Table& table = logged.layout.table;
  const auto found = widen(table, entry.before);
  const auto left = widen(table, entry.after);
  if (!found || !left) {
    logged.is_usable = false;
    return;
  }
  // A row that is not there has a story too, under the key that it has or will have.
  const std::string old_key = key_of(table, {found->empty() ? *left : *found});
  const std::string new_key = key_of(table, {left->empty() ? *found : *left});
  for (const std::string& key : std::set{old_key, new_key}) {
    note(table, key, {key == old_key ? *found : std::string_view{}}, entry.number, Moment::found);
    note(table, key, {key == new_key ? *left : std::string_view{}}, entry.number, Moment::left);
  }
}

void OwnChanges::note_state(const Pages& pages, Moment moment) {
  const EntryNumber number = moment == Moment::shadow ? 0 : std::numeric_limits<EntryNumber>::max();
  for (const SchemaEntry& entry : read_schema(pages, FileHeader::read(pages))) {
    const auto logged = tables_.find(entry.name);
    if (logged == tables_.end()) continue;
    const Layout layout = describe_layout(entry);
    // A table that was built anew comes whole, whosever its rows are.
    if (layout.table.columns != logged->second.layout.table.columns ||
        (altered_.contains(entry.name) && entry.statements.at(0) != logged->second.sql))
      logged->second.is_usable = false;
    if (!logged->second.is_usable) continue;
    for_each_row(pages, layout, entry.root, [&](Row row) {
      if (is_logged(layout.table, row))
        note(layout.table, key_of(layout.table, row), row, number, moment);
    });
  }
}

void OwnChanges::note(const Table& table, const std::string& key, Row row, EntryNumber number,
                      Moment moment) {
  insert_.run(std::array<Dynamic, 5>{table.name.name, Blob{key}, number,
                                     static_cast<std::int64_t>(moment), Blob{row.bytes}});
}

bool OwnChanges::is_logged(const Table& table, Row row) {
  if (row.bytes.empty()) return false;
  bool is_found = false;
  const std::string key = key_of(table, row);
  lookup_.run(std::array<Dynamic, 2>{table.name.name, Blob{key}},
              [&](SqliteRow /*row*/) { is_found = true; });
  return is_found;
}

std::string OwnChanges::key_of(const Table& table, Row row) {
  if (table.key.empty()) return std::string{row.bytes};
  cells_.resize(table.columns.size());
  decode_row(row, cells_);
  std::string key;
  for (const std::size_t column : table.key) cells_[column].encode(ByteWriter{key});
  return key;
}

void OwnChanges::write_ddl(Ddl ddl) {
  std::erase_if(ddl.objects, [&](const DdlObject& object) {
    return altered_.contains(object.place().name.name);
  });
  if (!ddl.objects.empty()) sink_.write(ddl);
}

void OwnChanges::write(const Record& record) {
  if (const auto* ddl = std::get_if<Ddl>(&record)) return write_ddl(*ddl);
  const auto* change = std::get_if<Change>(&record);
  const auto logged = change != nullptr ? tables_.find(change->table->name.name) : tables_.end();
  if (change == nullptr || logged == tables_.end()) {
    sink_.write(record);
    return;
  }
  if (!logged->second.is_usable) return;

  // An update may leave out the values that it has not changed.
  const Table& table = *change->table;
  std::vector<Cell> old_cells(table.columns.size());
  std::vector<Cell> new_cells(table.columns.size());
  decode_row(change->before, old_cells);
  decode_row(change->after, new_cells);
  std::ranges::transform(new_cells, old_cells, new_cells.begin(),
                         [](Cell now, Cell then) { return now.sent() ? now : then; });
  std::string buffer;
  const Row after = change->operation == Operation::remove ? Row{} : encode_row(new_cells, buffer);
  emit(table, is_logged(table, change->before) ? Row{} : change->before,
       is_logged(table, after) ? Row{} : after);
}

void OwnChanges::finish(const std::function<const Table&(const std::string& name)>& definition) {
  for (const auto& [name, logged] : tables_) {
    const Table& table = definition(name);
    if (!logged.is_usable) {
      sink_.write(
          Gap{table.name,
              "it was altered, and a replicat wrote to it, while its log could not be followed"});
    } else {
      table.key.empty() ? count_copies(table) : tell_stories(table);
    }
  }
}

void OwnChanges::tell_stories(const Table& table) {
  std::optional<std::string> key;
  std::string known;  // the row as the other side has it
  rows_.run("SELECT key, moment, row FROM rows WHERE name = ? ORDER BY key, number, moment",
            {table.name.name}, [&](SqliteRow row) {
              if (std::string next = row.bytes(); std::exchange(key, next) != next)
                emit(table, {std::exchange(known, {})}, {});
              const auto moment = static_cast<Moment>(row.integer());
              std::string value = row.bytes();
              if (moment == Moment::found || moment == Moment::present)
                emit(table, {known}, {value});
              known = moment == Moment::present ? "" : std::move(value);
            });
  emit(table, {known}, {});
}

void OwnChanges::count_copies(const Table& table) {
  rows_.run(
      "SELECT key, sum(CASE WHEN moment IN (?, ?) THEN 1 ELSE -1 END) FROM rows WHERE name = ? AND "
      "row <> x'' GROUP BY key",
      {static_cast<std::int64_t>(Moment::found), static_cast<std::int64_t>(Moment::present),
       table.name.name},
      [&](SqliteRow row) {
        const std::string value = row.bytes();
        const std::int64_t gained = row.integer();
        for (std::int64_t i = 0; i < std::abs(gained); ++i)
          gained > 0 ? emit(table, {}, {value}) : emit(table, {value}, {});
      });
}

void OwnChanges::emit(const Table& table, Row before, Row after) {
  if (before.bytes != after.bytes) sink_.write(Change::between(table, before, after));
}

}  // namespace trailspan::sqlite
