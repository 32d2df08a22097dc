#include "replicat/planner.h"

#include <algorithm>
#include <map>

#include <boost/unordered/unordered_flat_map.hpp>

namespace trailspan::replicat {
namespace {

// Reuses the vectors of `shape`, since it is worked out for every row.
void find_shape(const Route& route, RowChange row, Shape& shape) {
  shape.written.clear();
  shape.null_keys.clear();
  shape.compared.clear();
  shape.operation = Operation::update;
  if (row.before == nullptr) shape.operation = Operation::insert;
  if (row.after == nullptr) shape.operation = Operation::remove;

  const bool has_key = row.before != nullptr && route.key_kind != KeyKind::whole_row;
  if (has_key) {
    std::ranges::copy_if(route.key, std::back_inserter(shape.null_keys),
                         [&](std::size_t column) { return row.before[column].is_null(); });
  }
  if (has_key && route.compares) shape.compared = compared_columns(route, row);
  if (row.after == nullptr) return;
  const bool keeps_key = has_key && ByKey{&route.key}(row.before, row.after);
  for (std::size_t column = 0; column < route.target_columns.size(); ++column) {
    if (row.after[column].sent() && !route.target_columns[column].empty() &&
        !(keeps_key && std::ranges::count(route.key, column) > 0)) {
      shape.written.push_back(column);
    }
  }
  // It is still an update, which the target's triggers may count.
  if (shape.written.empty() && keeps_key) shape.written = route.key;
}

// Byte order is near enough to an index's own for neighbours to find its pages still in the cache.
void sort_by_key(std::vector<RowChange>& rows, std::size_t column) {
  const auto key = [&](const RowChange& row) {
    return (row.before != nullptr ? row.before : row.after)[column].value();
  };
  if (!std::ranges::is_sorted(rows, {}, key)) std::ranges::sort(rows, {}, key);
}

// The net change of a run of changes to one destination.
class Round {
 public:
  Round(const Destination& destination, Batch& memory)
      : destination_{destination}, route_{destination.route}, memory_{memory} {}

  // False if the change has to wait for the next round.
  bool add(const PendingChange& change) {
    if (change.destination != &destination_) return false;
    const RowChange& row = change.row;
    // Inserts alone need no index: the target itself rejects a repeated key.
    if (change.operation == Operation::insert && indexed_ == 0) {
      rows_.push_back({row});
      return true;
    }
    for (; indexed_ < rows_.size(); ++indexed_) remember(indexed_);
    bool added = true;
    if (route_.key_kind == KeyKind::whole_row) {
      add_keyless(row);
    } else if (change.operation == Operation::update && !by_key_(row.before, row.after)) {
      added = add_move(row);
    } else {
      added = add_keyed(row);
    }
    indexed_ = rows_.size();
    return added;
  }

  void finish(std::vector<RowSet>& sets) const {
    enum class Phase : std::uint8_t { deletes, absences, updates, inserts };
    std::map<std::pair<Phase, Shape>, std::vector<RowChange>> groups;
    auto group = groups.end();
    std::pair<Phase, Shape> kind;
    for (const Net& net : rows_) {
      RowChange row = net.row;
      kind.first = row.after == nullptr ? Phase::deletes : Phase::updates;
      if (row.before == nullptr) kind.first = Phase::inserts;
      if (row.before == nullptr && row.after == nullptr) {
        if (route_.key_kind == KeyKind::whole_row) continue;
        kind.first = Phase::absences;
        row.before = net.last_seen;
      }
      find_shape(route_, row, kind.second);
      if (kind.first == Phase::absences) kind.second.compared.clear();
      if (group == groups.end() || group->first != kind) group = groups.try_emplace(kind).first;
      group->second.push_back(row);
    }
    for (auto& [key, rows] : groups) {
      if (route_.key_kind == KeyKind::unique) sort_by_key(rows, route_.key.front());
      sets.push_back({&route_, key.second, std::move(rows), key.first == Phase::absences});
    }
  }

 private:
  static constexpr std::size_t kNone = SIZE_MAX;

  // One row's story: `before` is null if it began in this round, and `after` if it is gone.
  struct Net {
    RowChange row{};
    const Cell* last_seen = nullptr;
    bool moved = false;
    std::size_t twin = kNone;  // an earlier row that is equal to it now
  };

  void remember(std::size_t place) {
    const auto [entry, added] = latest_.try_emplace(rows_[place].row.after, place);
    rows_[place].twin = added ? kNone : std::exchange(entry->second, place);
  }

  bool add_keyed(RowChange row) {
    const auto [entry, added] =
        latest_.try_emplace(row.before != nullptr ? row.before : row.after, rows_.size());
    if (added) {
      rows_.push_back({row});
      return true;
    }
    Net& net = rows_[entry->second];
    const bool exists = net.row.after != nullptr;
    const bool inserts = row.before == nullptr;
    if (net.moved || net.twin != kNone || exists == inserts) return false;
    if (inserts && net.row.before != nullptr && !destination_.writes_every_column) {
      entry->second = rows_.size();
      rows_.push_back({row});
      return true;
    }
    net.last_seen = row.before;
    net.row.after = exists && row.after != nullptr ? merge(net.row.after, row.after) : row.after;
    return true;
  }

  // A move shares a round only with changes to other keys, so its order does not matter.
  bool add_move(RowChange row) {
    if (latest_.contains(row.before) || latest_.contains(row.after)) return false;
    latest_[row.before] = latest_[row.after] = rows_.size();
    rows_.push_back({.row = row, .moved = true});
    return true;
  }

  // Equal rows are interchangeable, so a change takes one that this round made, if there is one.
  void add_keyless(RowChange row) {
    const auto entry = row.before != nullptr ? latest_.find(row.before) : latest_.end();
    std::size_t place = rows_.size();
    if (entry == latest_.end() || entry->second == kNone) {
      rows_.push_back({row});
    } else {
      place = std::exchange(entry->second, rows_[entry->second].twin);
      rows_[place].row.after = row.after;
    }
    if (row.after != nullptr) remember(place);
  }

  // What the later change did not send is still as the earlier one left it.
  const Cell* merge(const Cell* earlier, const Cell* later) {
    const std::size_t columns = route_.target_columns.size();
    const auto is_lost = [&](std::size_t i) { return earlier[i].sent() && !later[i].sent(); };
    std::size_t column = 0;
    while (column < columns && !is_lost(column)) ++column;
    if (column == columns) return later;
    const std::span<Cell> merged = memory_.allocate_row(columns);
    for (std::size_t i = 0; i < columns; ++i) merged[i] = is_lost(i) ? earlier[i] : later[i];
    return merged.data();
  }

  const Destination& destination_;
  const Route& route_;
  Batch& memory_;
  std::vector<Net> rows_;
  ByKey by_key_{&route_.key};
  boost::unordered_flat_map<const Cell*, std::size_t, ByKey, ByKey> latest_{0, by_key_, by_key_};
  std::size_t indexed_ = 0;  // how many of rows_ latest_ knows
};

}  // namespace

std::map<std::size_t, std::vector<const PendingChange*>> by_lane(
    std::span<const PendingChange> changes) {
  std::map<std::size_t, std::vector<const PendingChange*>> lanes;
  for (const PendingChange& change : changes) lanes[change.destination->lane].push_back(&change);
  return lanes;
}

ColumnList compared_columns(const Route& route, RowChange row) {
  ColumnList columns = route.copied_columns();
  std::erase_if(columns, [&](std::size_t i) {
    return !row.before[i].sent() || (row.after != nullptr && !row.after[i].sent()) ||
           std::ranges::count(route.key, i) > 0;
  });
  return columns;
}

RowSet single_row(const Route& route, RowChange row) {
  RowSet set{.route = &route, .rows = {row}};
  find_shape(route, row, set.shape);
  return set;
}

void plan_row_by_row(Changes changes, std::vector<RowSet>& sets) {
  for (const PendingChange* change : changes)
    sets.push_back(single_row(change->destination->route, change->row));
}

void plan_net_change(Changes changes, Batch& memory, std::vector<RowSet>& sets) {
  for (auto next = changes.begin(); next != changes.end();) {
    Round round{*(*next)->destination, memory};
    while (next != changes.end() && round.add(**next)) ++next;
    round.finish(sets);
  }
}

}  // namespace trailspan::replicat
