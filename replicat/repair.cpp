#include "replicat/repair.h"

#include <algorithm>
#include <map>

namespace trailspan::replicat {
namespace {

// A row of the source that the target lacks, or has with other values.
struct Fix {
  std::vector<Cell> cells{};
  std::optional<ColumnList> wrong_columns{};  // nothing if the row is missing
};

// The same for a row of the snapshot and of a change, whatever their columns' order and encoding.
// Nothing if the cells do not tell it.
std::optional<std::string> key_text(const Table& table, std::span<const Cell> cells,
                                    const std::vector<std::string>& key) {
  std::string text;
  for (const std::string& name : key) {
    const auto column = std::ranges::find(table.columns, name, &Column::name);
    if (column == table.columns.end()) return std::nullopt;
    const Cell cell = cells[static_cast<std::size_t>(column - table.columns.begin())];
    if (!cell.sent()) return std::nullopt;
    snapshot::append_canonical(text, *column, cell, snapshot::form_of(*column));
  }
  return text;
}

class Fixes {
 public:
  explicit Fixes(const snapshot::Comparison& comparison)
      : table_{comparison.pairing().source.table} {
    for (const std::size_t column : comparison.pairing().key)
      key_.push_back(table_.columns[column].name);
    for (const snapshot::Difference& difference : comparison.differences()) {
      const auto& [source, target] = difference.images;
      if (!source) {
        extra.push_back({target->row});
        continue;
      }
      Fix fix{std::vector<Cell>(table_.columns.size())};
      decode_row({source->row}, fix.cells);
      if (target) fix.wrong_columns = comparison.differing_columns(*source, *target);
      by_key.emplace(key_text(table_, fix.cells, key_).value(), std::move(fix));
    }
  }

  void follow(const Record& record, Router& router, const mapping::Rule* rule) {
    const TableName* const name = table_of(record);
    if (name == nullptr || *name != table_.name) return;
    const auto* change = std::get_if<Change>(&record);
    if (change != nullptr && (key_.empty() || follow_mapped(*change, router, rule))) return;
    by_key.clear();
    extra.clear();
  }

  std::multimap<std::string, Fix> by_key;
  std::vector<Row> extra;  // rows of the target

 private:
  // Each is false if it cannot tell which row is meant.
  bool follow_mapped(const Change& change, Router& router, const mapping::Rule* rule) {
    const std::vector<const Destination*>& all = router.destinations(*change.table);
    const auto destination = std::ranges::find(all, rule, &Destination::rule);
    try {
      return destination != all.end() &&
             std::ranges::all_of((*destination)->map(change, occasion_),
                                 [&](const Change& mapped) { return follow(mapped); });
    } catch (const expression::EvaluationError&) {
      return false;
    }
  }

  bool follow(const Change& change) {
    const Table& table = *change.table;
    before_.resize(table.columns.size());
    after_.resize(table.columns.size());
    decode_row(change.before, before_);
    decode_row(change.after, after_);
    const auto old_key = key_text(table, before_, key_);
    const auto new_key = key_text(table, after_, key_);
    if (!old_key && !new_key) return false;

    const bool stays =
        change.operation == Operation::update && (!old_key || !new_key || old_key == new_key);
    const auto fix = by_key.find(old_key ? *old_key : *new_key);
    if (stays && fix != by_key.end() && fix->second.wrong_columns) {
      std::erase_if(*fix->second.wrong_columns, [&](std::size_t wrong) {
        const auto column =
            std::ranges::find(table.columns, table_.columns[wrong].name, &Column::name);
        return column == table.columns.end() ||
               after_[static_cast<std::size_t>(column - table.columns.begin())].sent();
      });
      return true;
    }
    for (const auto& key : {old_key, new_key}) {
      if (key) by_key.erase(*key);
    }
    return true;
  }

  const Table& table_;
  std::vector<std::string> key_;
  expression::Occasion occasion_;  // no column that is compared depends on it
  std::vector<Cell> before_;
  std::vector<Cell> after_;
};

}  // namespace

std::size_t repair(const Session& session, const snapshot::Comparison& comparison,
                   const Destination& destination, const trail::Position& compared_at) {
  Fixes fixes{comparison};
  session.reader.read_again(compared_at, [&](const Record& record) {
    fixes.follow(record, session.router, destination.rule);
  });

  Applier& applier = session.applier;
  applier.flush();
  applier.forget_discards(comparison.pairing().source.table.name);
  applier.begin({}, session.reader.position());
  if (!fixes.extra.empty()) {
    const Destination& own = session.router.own_destination(comparison.pairing().target);
    for (const Row row : fixes.extra)
      applier.take_mapped(own, {Operation::remove, own.route.source, row});
    applier.flush();
  }
  std::string buffer;
  for (auto& [key, fix] : fixes.by_key) {
    if (fix.wrong_columns && fix.wrong_columns->empty()) continue;
    for (std::size_t i = 0; fix.wrong_columns && i < fix.cells.size(); ++i) {
      if (std::ranges::count(*fix.wrong_columns, i) +
              std::ranges::count(destination.route.key, i) ==
          0)
        fix.cells[i] = {};
    }
    applier.take_mapped(destination, {fix.wrong_columns ? Operation::update : Operation::insert,
                                      destination.route.source,
                                      {},
                                      encode_row(fix.cells, buffer)});
  }
  applier.flush();
  return fixes.extra.size() + fixes.by_key.size();
}

}  // namespace trailspan::replicat
