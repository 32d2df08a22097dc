#include "replicat/cascader.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "engines/api/matching.h"
#include "replicat/ddl_copies.h"

// NOLINTBEGIN(misc-no-recursion): each step removes or changes the rows that have led to it.
namespace trailspan::replicat {
namespace {

using Action = Cascade::Action;
using Link = Cascade::Link;

ColumnList places_of(const std::vector<std::string>& names, const Table& table) {
  const std::vector<std::string> known = names_of(table.columns);
  ColumnList places;
  for (const std::string& name : names) {
    const std::optional<std::size_t> place = mapping::resolve({name}, known);
    if (!place) {
      throw Error{{.failed = fmt::format("cannot follow a cascade through {}", table.name.text()),
                   .cause = fmt::format("the target has no plain column {} there", name),
                   .remedy = "Add the column, or load the table again."}};
    }
    places.push_back(*place);
  }
  return places;
}

std::vector<Cell> cells_of(Row row, std::size_t count) {
  std::vector<Cell> cells(count);
  decode_row(row, cells);
  return cells;
}

// The row, with these of its cells taken from a key.
std::string with_key(std::vector<Cell> cells, const ColumnList& places, Row key) {
  const std::vector<Cell> values = cells_of(key, places.size());
  for (std::size_t i = 0; i < places.size(); ++i) cells[places[i]] = values[i];
  std::string row;
  encode_row(cells, row);
  return row;
}

std::string key_of(Row row, const Table& table, const ColumnList& places) {
  const std::vector<Cell> cells = cells_of(row, table.columns.size());
  std::string key;
  for (const std::size_t place : places) cells[place].encode(ByteWriter{key});
  return key;
}

void retype(Table& table, const ColumnList& places, const std::vector<Column>& key) {
  for (std::size_t i = 0; i < places.size(); ++i) {
    Column& column = table.columns[places[i]];
    column = {column.name, 0, key[i].type, key[i].encoding, {}, true, true};
  }
}

}  // namespace

// As the target holds them.
struct Cascader::Children {
  Table table{};
  std::vector<std::string> rows{};
};

bool Cascader::close(const Gap& gap, const TableStates& states) {
  if (gap.cascade.empty() || session_.target.publisher() != nullptr) return false;
  if (Cascade cascade = Cascade::decode(gap.cascade); !cascade.links.empty()) {
    cascade_ = std::move(cascade);
    find_copies(states);
    Parents deleted{cascade_.key};
    for (const auto& [before, after] : cascade_.parents) {
      after.empty() ? deleted.before.push_back(before)
                    : follow(cascade_.links.front(), {cascade_.key, {before}, after});
    }
    follow(cascade_.links.front(), deleted);
  }
  return copies_.erase(gap.table) > 0;
}

void Cascader::find_copies(const TableStates& states) {
  copies_.clear();
  const mapping::Rules& rules = session_.worker.settings.tables;
  for (const Link& link : cascade_.links) {
    const auto copies_it = [&](const mapping::Rule* rule) {
      return rule->is_plain() && !may_share_target(rules, *rule, link.child, states);
    };
    if (!link.is_taken || !std::ranges::all_of(rules.matching(link.child), copies_it) ||
        !is_in_step_(link.child))
      continue;
    if (const auto targets = session_.router.targets(link.child); targets.size() == 1)
      copies_[link.child] = targets.front().target;
  }
  for (std::size_t known = 0; std::exchange(known, copies_.size()) != copies_.size();) {
    for (const Link& link : std::span{cascade_.links}.subspan(1)) {
      if (!copies_.contains(link.parent)) copies_.erase(link.child);
    }
  }
}

// A target returns only so many children at a time. Those that have been dealt with no longer
// match, unless it takes the new key for the old.
void Cascader::follow(const Link& link, const Parents& parents) {
  const Action action = parents.after.empty() ? link.on_delete : link.on_update;
  if (action == Action::none || parents.before.empty() || !copies_.contains(link.child)) return;
  for (std::vector<std::string> last;;) {
    Children children = find(link, parents);
    if (children.rows == last && !last.empty()) {
      throw Error{{.failed = fmt::format("cannot follow a cascade to {}", link.child.text()),
                   .cause = "the target cannot tell the new key of many rows from their old one",
                   .remedy = "Load the table again."}};
    }
    if (!children.rows.empty()) change(link, parents, children);
    if (children.rows.size() < LockedRows::kMostAlike) return;
    last = std::move(children.rows);
  }
}

Cascader::Children Cascader::find(const Link& link, const Parents& parents) {
  Table sought = session_.router.own_columns(copies_.at(link.child));
  sought.key = places_of(link.columns, sought);
  retype(sought, sought.key, parents.key);
  const std::size_t width = sought.columns.size();
  std::vector<Cell> cells(parents.before.size() * width);
  std::vector<RowChange> keys;
  for (const std::string& key : parents.before) {
    Cell* const row = &cells[keys.size() * width];
    const std::vector<Cell> values = cells_of({key}, sought.key.size());
    for (std::size_t i = 0; i < values.size(); ++i) row[sought.key[i]] = values[i];
    keys.push_back({row});
  }
  session_.applier.flush();
  LockedRows locked =
      session_.target.lock(session_.router.own_destination(sought).route, std::move(keys));
  Children children{{.name = sought.name, .columns = std::move(locked.columns)},
                    std::move(locked.alike)};
  for (Column& column : children.table.columns) column.old_value_logged = true;
  for (std::optional<std::string>& row : locked.rows) {
    if (row) children.rows.push_back(std::move(*row));
  }
  return children;
}

void Cascader::change(const Link& link, const Parents& parents, const Children& children) {
  const bool is_delete = parents.after.empty();
  const bool follows = (is_delete ? link.on_delete : link.on_update) == Action::follow;
  Table table = children.table;
  const ColumnList places = places_of(link.columns, table);
  std::string new_key = parents.after;
  if (!follows) encode_row(std::vector(places.size(), Cell::null()), new_key);
  if (!is_delete) retype(table, places, parents.key);

  const Destination& destination = session_.router.own_destination(table);
  std::deque<std::string> rows;
  std::vector<Change> changes;
  for (const std::string& child : children.rows) {
    const std::vector<Cell> cells = cells_of({child}, table.columns.size());
    const Row before{is_delete ? child
                               : rows.emplace_back(with_key(cells, places, {parents.before[0]}))};
    const Row after =
        new_key.empty() ? Row{} : Row{rows.emplace_back(with_key(cells, places, {new_key}))};
    session_.applier.take_mapped(destination, changes.emplace_back(Change::between(
                                                  *destination.route.source, before, after)));
  }
  pass_on(link, table, changes);
}

void Cascader::pass_on(const Link& link, const Table& table, std::span<const Change> changes) {
  for (const Link& next : cascade_.links) {
    if (next.parent != link.child || !copies_.contains(next.child)) continue;
    const ColumnList places = places_of(next.parent_columns, table);
    Parents deleted;
    for (const std::size_t place : places) deleted.key.push_back(table.columns[place]);
    for (const Change& change : changes) {
      std::string before = key_of(change.before, table, places);
      if (std::ranges::any_of(cells_of({before}, places.size()), &Cell::is_null)) continue;
      if (change.operation == Operation::remove) {
        deleted.before.push_back(std::move(before));
      } else if (std::string after = key_of(change.after, table, places); after != before) {
        follow(next, {deleted.key, {std::move(before)}, std::move(after)});
      }
    }
    follow(next, deleted);
  }
}

}  // namespace trailspan::replicat
// NOLINTEND(misc-no-recursion)
