// The net-change plan against the row-by-row plan, on a real target, for random histories.
#include <algorithm>
#include <optional>

#include "engines/registry.h"
#include "replicat/apply.h"
#include "tests/contract/engines.h"
#include "tests/support/properties.h"

namespace trailspan::test {
namespace {

// The columns are id, seat, doc and n. Values are few, so that changes keep meeting each other.
using Values = std::array<std::optional<std::string>, 4>;
using Dice = std::array<std::uint8_t, 6>;

struct TableKind {
  const char* name;
  const char* target_columns;
  bool source_has_key = true;
  bool seat_is_unique = false;
  bool has_own_column = false;
};

std::string text(const Values& row) {
  std::vector<std::string> cells;
  for (const auto& value : row) cells.push_back(value.value_or("<null>"));
  return fmt::to_string(fmt::join(cells, "|"));
}

struct Event {
  Operation operation;
  std::string before;
  std::string after;
};

// A source table that follows dice, and logs what it does as a source would.
class SourceModel {
 public:
  explicit SourceModel(const TableKind& kind) : kind_{kind} {}

  std::optional<Event> play(const Dice& dice) {
    const auto pick = [&](std::size_t die, unsigned faces) -> std::optional<std::string> {
      if (dice.at(die) % faces == 0 && die > 2) return std::nullopt;
      return std::to_string(dice.at(die) % faces);
    };
    const unsigned spread = kind_.source_has_key ? 6 : 2;
    Values row{pick(2, spread), pick(3, spread), pick(4, spread), pick(5, spread)};
    const unsigned action = dice[0] % 8;
    if (action < 3 || rows.empty()) {
      if (clashes(row, rows.size())) return std::nullopt;
      rows.push_back(row);
      return Event{Operation::insert, "", encode(row, 0b1111)};
    }
    const std::size_t place = dice[1] % rows.size();
    const Values old = rows[place];
    const std::string old_image = encode(old, kind_.source_has_key ? 0b0001 : 0b1111);
    if (action == 3) {
      rows.erase(rows.begin() + static_cast<std::ptrdiff_t>(place));
      return Event{Operation::remove, old_image, ""};
    }
    if (action != 4) row[0] = old[0];
    if (action % 2 == 0) row[2] = old[2];
    if (clashes(row, place)) return std::nullopt;
    rows[place] = row;
    // An unchanged doc is not sent, and neither is an unchanged key's old image.
    return Event{Operation::update, kind_.source_has_key && row[0] == old[0] ? "" : old_image,
                 encode(row, row[2] == old[2] ? 0b1011 : 0b1111)};
  }

  std::vector<Values> rows;

 private:
  static std::string encode(const Values& row, unsigned sent) {
    std::array<Cell, 4> cells;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const auto& value = row.at(i);
      if ((sent >> i & 1U) != 0) cells.at(i) = value ? Cell{*value} : Cell::null();
    }
    std::string bytes;
    encode_row(cells, bytes);
    return bytes;
  }

  [[nodiscard]] bool clashes(const Values& row, std::size_t own_place) const {
    for (std::size_t i = 0; i < rows.size() && kind_.source_has_key; ++i) {
      const bool same_seat = kind_.seat_is_unique && row[1] && rows[i][1] == row[1];
      if (i != own_place && (rows[i][0] == row[0] || same_seat)) return true;
    }
    return false;
  }

  const TableKind& kind_;
};

Table source_table(const TableKind& kind, const std::string& schema, const std::string& name) {
  Table table{.name = {schema, name}};
  for (const char* column : {"id", "seat", "doc", "n"}) {
    table.columns.push_back({.name = column,
                             .type = ValueType::int32,
                             .old_value_logged = !kind.source_has_key || table.columns.empty()});
  }
  if (kind.source_has_key) table.key = {0};
  return table;
}

// One target table for each plan.
class Bench {
 public:
  Bench(const std::string& engine, const TableKind& kind)
      : kind_{kind},
        database_{create_database(engine, Side::target)},
        target_{engine_for({database_->url()}).open_target({database_->url()})},
        tables_{source_table(kind, database_->schema(), "fast"),
                source_table(kind, database_->schema(), "plain")} {
    for (const Table& table : tables_) {
      database_->execute(fmt::format("CREATE TABLE {} ({})", table.name.name, kind.target_columns));
    }
    target_->claim({.group = "PLANS"});
  }

  void reset(const std::vector<Values>& rows) {
    for (const Table& table : tables_) {
      std::string script = fmt::format("DELETE FROM {};", table.name.name);
      for (const Values& row : rows) {
        script +=
            fmt::format("INSERT INTO {} VALUES ({}, {}, {}, {}{});", table.name.name,
                        row[0].value_or("NULL"), row[1].value_or("NULL"), row[2].value_or("NULL"),
                        row[3].value_or("NULL"), kind_.has_own_column ? ", 1" : "");
      }
      database_->execute(script);
    }
  }

  // The rows afterwards, or nothing if the target rejected a change.
  std::optional<Rows> apply(replicat::Method method, const std::vector<Event>& events,
                            const std::string& columns = "*") {
    const Table& table = tables_.at(method == replicat::Method::net_change ? 0 : 1);
    replicat::Batch batch;
    for (const auto& [operation, before, after] : events) {
      batch.add(*router_.destinations(table).at(0), {operation, &table, {before}, {after}});
    }
    try {
      replicat::BatchWriter{*target_, method}.apply(batch);
    } catch (const replicat::Rejected&) {
      target_->roll_back();
      return std::nullopt;
    }
    target_->commit({}, "", Durability::lazy);
    return database_->rows(fmt::format("(SELECT {} FROM {}) AS t", columns, table.name.name));
  }

 private:
  const TableKind& kind_;
  std::shared_ptr<Database> database_;
  std::unique_ptr<Target> target_;
  std::array<Table, 2> tables_;
  mapping::Rules rules_{.included = {{.source = {{"*"}, {"*"}}, .target = {{"*"}, {"*"}}}}};
  process::Statistics statistics_;
  replicat::Router router_{rules_, *target_, statistics_};
};

std::vector<Event> play(SourceModel& model, const std::vector<Dice>& history) {
  std::vector<Event> events;
  for (const Dice& dice : history) {
    if (auto event = model.play(dice)) events.push_back(std::move(*event));
  }
  return events;
}

auto random_history() {
  return rc::gen::container<std::vector<Dice>>(rc::gen::resize(100, rc::gen::arbitrary<Dice>()));
}

constexpr std::array<TableKind, 5> kTableKinds{{
    {"a primary key", "id INTEGER PRIMARY KEY, seat INTEGER, doc INTEGER, n INTEGER"},
    {.name = "a second unique key",
     .target_columns = "id INTEGER PRIMARY KEY, seat INTEGER UNIQUE, doc INTEGER, n INTEGER",
     .seat_is_unique = true},
    {.name = "a column that only the target has",
     .target_columns =
         "id INTEGER PRIMARY KEY, seat INTEGER, doc INTEGER, n INTEGER, own INTEGER DEFAULT 0",
     .has_own_column = true},
    {"a key that the target does not enforce", "id INTEGER, seat INTEGER, doc INTEGER, n INTEGER"},
    {"no key", "id INTEGER, seat INTEGER, doc INTEGER, n INTEGER", false},
}};

TEST_CASE("set-based apply leaves the same rows as row-by-row apply, and as the source") {
  const std::string engine = GENERATE(from_range(engine_names()));
  const TableKind kind = GENERATE(from_range(kTableKinds));
  CAPTURE(engine, kind.name);
  Bench bench{engine, kind};
  check_property([&] {
    SourceModel model{kind};
    play(model, *random_history());
    bench.reset(model.rows);
    const std::vector<Event> events = play(model, *random_history());

    const std::optional<Rows> fast = bench.apply(replicat::Method::net_change, events);
    const std::optional<Rows> plain = bench.apply(replicat::Method::row_by_row, events);
    RC_ASSERT(fast.has_value() && plain.has_value());
    RC_ASSERT(fast.value() == plain.value());

    Rows expected;
    std::ranges::transform(model.rows, std::back_inserter(expected), text);
    std::ranges::sort(expected);
    RC_ASSERT(bench.apply(replicat::Method::net_change, {}, "id, seat, doc, n").value() ==
              expected);
  });
}

TEST_CASE("on a target that has drifted, both ways stop or both go on") {
  const std::string engine = GENERATE(from_range(engine_names()));
  const TableKind kind = GENERATE(kTableKinds[0], kTableKinds[2], kTableKinds[4]);
  CAPTURE(engine, kind.name);
  Bench bench{engine, kind};
  check_property([&] {
    SourceModel model{kind};
    play(model, *random_history());
    SourceModel drifted = model;
    play(drifted, {*rc::gen::resize(100, rc::gen::arbitrary<Dice>())});
    bench.reset(drifted.rows);
    const std::vector<Event> events = play(model, *rc::gen::scale(0.3, random_history()));

    const std::optional<Rows> fast = bench.apply(replicat::Method::net_change, events);
    const std::optional<Rows> plain = bench.apply(replicat::Method::row_by_row, events);
    RC_ASSERT(fast.has_value() == plain.has_value());
    RC_ASSERT(fast.value_or(Rows{}) == plain.value_or(Rows{}));
  });
}

}  // namespace
}  // namespace trailspan::test
