#include "engines/api/version_pairer.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "common/base/text.h"
#include "common/model/value_text.h"

namespace trailspan {
namespace {

// Behind the key.
constexpr std::size_t kVersionColumns = 3;

SqliteFile scratch_file() {
  SqliteFile file = SqliteFile::temporary();
  file.run_script(R"(
    PRAGMA journal_mode = OFF; PRAGMA cache_size = -16000; BEGIN;
    CREATE TABLE waiting (owner INTEGER, key BLOB, definition INTEGER, before BLOB, after BLOB);
    CREATE INDEX by_key ON waiting (owner, key);
    CREATE TABLE lone (owner INTEGER, key BLOB, version INTEGER);
    CREATE INDEX by_owner ON lone (owner))");
  return file;
}

std::int64_t number(VersionPairer::Owner owner) { return static_cast<std::int64_t>(owner); }

}  // namespace

VersionPairer::VersionPairer()
    : file_{scratch_file()},
      insert_{file_.prepare("INSERT INTO waiting VALUES (?, ?, ?, ?, ?)")},
      take_{file_.prepare("DELETE FROM waiting WHERE rowid = (SELECT min(rowid) FROM waiting WHERE "
                          "owner = ? AND key = ?) RETURNING definition, before, after")},
      insert_lone_{file_.prepare("INSERT INTO lone VALUES (?, ?, ?)")},
      leftovers_{file_.prepare("SELECT definition, before, after FROM waiting ORDER BY rowid")},
      clear_{file_.prepare("DELETE FROM waiting"), file_.prepare("DELETE FROM lone")} {}

void VersionPairer::hold(Owner owner, const Change& change) {
  const Table& table = *change.table;
  if (change.operation != Operation::update) return hold(owner, table, change.before, change.after);

  std::vector<Cell> before(table.columns.size());
  std::vector<Cell> after(table.columns.size());
  decode_row(change.before, before);
  decode_row(change.after, after);
  const auto stays = [&](std::size_t i) { return !after[i].sent() || after[i] == before[i]; };
  if (std::ranges::all_of(table.key, stays)) return hold(owner, table, change.before, change.after);
  std::ranges::transform(after, before, after.begin(),
                         [](Cell now, Cell then) { return now.sent() ? now : then; });
  std::string whole;
  hold(owner, table, change.before, {});
  hold(owner, table, {}, encode_row(after, whole));
}

void VersionPairer::hold(Owner owner, const Table& table, Row before, Row after) {
  auto place = std::ranges::find(tables_, &table);
  if (place == tables_.end()) place = tables_.insert(place, &table);
  const std::string key = key_of(table, before.bytes.empty() ? after : before, table.key);
  insert_.run(std::array<Dynamic, 5>{number(owner), Blob{key}, place - tables_.begin(),
                                     Blob{before.bytes}, Blob{after.bytes}});
  is_used_ = true;
}

// As text, since a source may change its encoding between a row and its version.
std::string VersionPairer::key_of(const Table& table, Row row, const ColumnList& columns) {
  cells_.resize(table.columns.size());
  decode_row(row, cells_);
  std::string key;
  for (const std::size_t i : columns)
    Cell{to_text(table.columns[i], cells_[i].value())}.encode(ByteWriter{key});
  return key;
}

Change VersionPairer::read(SqliteRow row, Version version) {
  const Table& table = *tables_.at(static_cast<std::size_t>(row.integer()));
  const Row before{std::get<Blob>(row.value()).bytes};
  Change change = Change::between(table, before, {std::get<Blob>(row.value()).bytes});
  change.version = version;
  return change;
}

void VersionPairer::release(Owner owner, const Table& versions, Row row, const Emit& emit) {
  if (versions.columns.size() <= kVersionColumns)
    ByteReader{row.bytes, "a row's version"}.malformed("it has no key");
  ColumnList columns(versions.columns.size() - kVersionColumns);
  std::iota(columns.begin(), columns.end(), 0);
  const std::string key = key_of(versions, row, columns);
  const std::size_t clock = columns.size();
  const auto version = static_cast<std::int64_t>(
      parse_number(to_text(versions.columns[clock], cells_[clock].value())).value_or(0));

  bool has_waited = false;
  take_.run(std::array<Dynamic, 2>{number(owner), Blob{key}}, [&](SqliteRow waiting) {
    has_waited = true;
    emit(read(waiting, Version{version}));
  });
  if (has_waited) return;
  insert_lone_.run(std::array<Dynamic, 3>{number(owner), Blob{key}, version});
  is_used_ = true;
}

void VersionPairer::release_truncated(Owner owner, const Table& table, const Emit& emit) {
  Table as_text = table;
  for (const std::size_t i : table.key) as_text.columns[i].encoding = Encoding::text;
  const Table& keyed = *keyed_by_text_.insert(std::move(as_text)).first;
  std::vector<Cell> cells(table.columns.size());
  std::string buffer;
  file_.run("SELECT key, version FROM lone WHERE owner = ?", {number(owner)}, [&](SqliteRow lone) {
    ByteReader key{std::get<Blob>(lone.value()).bytes, "a key"};
    for (const std::size_t i : table.key) cells[i] = Cell::decode(key);
    emit({.operation = Operation::remove,
          .table = &keyed,
          .before = encode_row(cells, buffer),
          .version = Version{lone.integer()}});
  });
  file_.run("DELETE FROM lone WHERE owner = ?", {number(owner)});
}

void VersionPairer::finish(const Emit& emit) {
  if (!std::exchange(is_used_, false)) return;
  leftovers_.run({}, [&](SqliteRow waiting) { emit(read(waiting, Version::none)); });
  for (SqliteStatement& each : clear_) each.run();
  tables_.clear();
}

}  // namespace trailspan
