#include "replicat/conflicts.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "common/expression/decimal.h"
#include "replicat/compared_values.h"
#include "replicat/versions.h"

namespace trailspan::replicat {
namespace {

using expression::Decimal;
using mapping::Conflict;
using mapping::Resolution;
using snapshot::Form;

// Empty if there is no such row.
using Values = std::vector<Value>;

std::string_view name_of(Conflict conflict) {
  return mapping::kConflictNames.at(static_cast<std::size_t>(conflict));
}

Conflict conflict_of(Operation operation, bool exists) {
  if (operation == Operation::insert) return Conflict::insert_row_exists;
  if (operation == Operation::update)
    return exists ? Conflict::update_row_exists : Conflict::update_row_missing;
  return exists ? Conflict::delete_row_exists : Conflict::delete_row_missing;
}

}  // namespace

// The changes to one destination, in order, against what its rows hold at each step.
class ConflictResolver::Run {
 public:
  Run(ConflictResolver& owner, const Destination& destination, Batch& batch)
      : owner_{owner}, destination_{destination}, batch_{batch} {}

  void expect(const PendingChange& change) {
    for (const Cell* row : {change.row.before, change.row.after}) {
      if (row != nullptr && places_.try_emplace(row).second) keys_.push_back({row});
    }
  }

  // In the order of their keys, so that two replicats seldom lock each other out.
  void lock() {
    std::ranges::sort(keys_, {}, [&](RowChange row) { return row.before[route_.key[0]].value(); });
    for (std::size_t i = 0; i < keys_.size(); ++i) places_[keys_[i].before] = i;
    locked_ = owner_.target_.lock(route_, keys_);
    if (plan_.versions) {
      lock_versions(*plan_.versions);
      join_spellings();
    }
    for (std::size_t i = 0; i < width_; ++i)
      forms_.push_back(
          snapshot::common_form(plan_.received->columns[i], locked_.columns[i], false));
    std::vector<Cell> cells(width_);
    for (const std::optional<std::string>& row : locked_.rows) {
      Values& values = rows_.emplace_back();
      if (!row) continue;
      decode_row({*row}, cells);
      values.reserve(width_);
      for (std::size_t i = 0; i < width_; ++i) values.push_back({&locked_.columns[i], cells[i]});
    }
  }

  void finish() {
    if (versions_) versions_->write();
  }

  void take(PendingChange change, std::vector<PendingChange>& out) {
    out_ = &out;
    const Cell* const before = change.row.before = prepare(change.row.before, nullptr);
    const Cell* const after = change.row.after = prepare(change.row.after, before);
    if (plan_.goes_by_version && change.version != Version::none) return take_by_version(change);
    if (before == nullptr) return insert(change);
    if (after == nullptr) return remove(change);
    if (by_key_(before, after)) return update(change);
    if (fits(values_of(before), change.row, plan_.on_update) && values_of(after).empty()) {
      values_of(after) = std::exchange(values_of(before), {});
      return write(change, change.row);
    }
    // The other site knows the two keys as two rows.
    remove(with(change, {before, nullptr}));
    insert(with(change, {nullptr, after}));
  }

 private:
  // A row that was missing may have come before its version was locked.
  void lock_versions(const ConflictPlan::VersionTable& table) {
    const Versions& versions = versions_.emplace(table, keys_, owner_.target_, batch_);
    std::vector<RowChange> doubtful;
    for (std::size_t i = 0; i < keys_.size(); ++i) {
      if (!locked_.rows[i] && versions.at(i).version != Version::none) doubtful.push_back(keys_[i]);
    }
    if (doubtful.empty()) return;
    LockedRows again = owner_.target_.lock(route_, doubtful);
    for (std::size_t i = 0; i < doubtful.size(); ++i)
      locked_.rows[places_.at(doubtful[i].before)] = std::move(again.rows[i]);
  }

  // A collation may take several keys for one.
  void join_spellings() {
    boost::unordered_flat_map<std::string_view, std::size_t> first;
    for (std::size_t i = 0; i < keys_.size(); ++i) {
      if (const std::optional<std::string>& row = locked_.rows[i])
        places_[keys_[i].before] = first.try_emplace(*row, i).first->second;
    }
  }

  // The key as the row that it has found spells it.
  const Cell* as_stored(const Cell* key, const Values& present) {
    std::span<Cell> stored;
    for (const std::size_t i : route_.key) {
      const Column& column = plan_.table.columns[i];
      const bool is_text = column.type == ValueType::text || column.encoding == Encoding::text;
      if (!is_text || present[i].cell == key[i]) continue;
      if (stored.empty()) std::copy_n(key, width_, (stored = batch_.allocate_row(width_)).begin());
      stored[i] = present[i].cell;
    }
    return stored.empty() ? key : stored.data();
  }

  static PendingChange with(PendingChange change, RowChange row) {
    change.row = row;
    change.operation = row.after == nullptr ? Operation::remove : Operation::update;
    if (row.before == nullptr) change.operation = Operation::insert;
    return change;
  }

  Values& values_of(const Cell* row) { return rows_[places_.at(row)]; }
  [[nodiscard]] Value value(const Cell* row, std::size_t i) const {
    return {&plan_.table.columns[i], row[i]};
  }

  // In the route's terms, and with what an update has left out, since it may have to stand alone.
  const Cell* prepare(const Cell* row, const Cell* earlier) {
    const auto is_whole = [&] { return std::all_of(row, row + width_, std::mem_fn(&Cell::sent)); };
    if (row == nullptr || (plan_.counters.empty() && (earlier == nullptr || is_whole())))
      return row;
    const std::span<Cell> cells = batch_.allocate_row(width_);
    std::copy_n(row, width_, cells.begin());
    for (const std::size_t i : plan_.counters) {
      if (row[i].has_value())
        cells[i] = Cell{batch_.keep(to_text(plan_.received->columns[i], row[i].value()))};
    }
    for (std::size_t i = 0; earlier != nullptr && i < width_; ++i) {
      if (!cells[i].sent()) cells[i] = earlier[i];
    }
    return cells.data();
  }

  [[nodiscard]] bool fits(const Values& present, RowChange row,
                          const ConflictPlan::Compared& compared) const {
    const auto holds = [&](std::size_t i) {
      return !row.before[i].sent() || are_equal(present[i], value(row.before, i), forms_[i]);
    };
    const auto holds_or_stays = [&](std::size_t i) {
      return row.before[i] == row.after[i] || holds(i);
    };
    return !present.empty() && std::ranges::all_of(compared.always, holds) &&
           std::ranges::all_of(compared.if_modified, holds_or_stays);
  }

  void write(const PendingChange& change, RowChange row) {
    out_->push_back(with(change, row));
    if (row.after == nullptr) return values_of(row.before).clear();
    Values& present = values_of(row.after);
    present.resize(width_);
    for (std::size_t i = 0; i < width_; ++i) {
      if (row.after[i].sent() || present[i].column == nullptr) present[i] = value(row.after, i);
    }
  }

  void insert(const PendingChange& change) {
    if (values_of(change.row.after).empty()) return write(change, change.row);
    merge(change, Conflict::insert_row_exists);
  }

  void update(const PendingChange& change) {
    const Values& present = values_of(change.row.before);
    if (fits(present, change.row, plan_.on_update)) return write(change, change.row);
    if (!present.empty()) return merge(change, Conflict::update_row_exists);
    const bool is_whole = std::ranges::all_of(
        route_.copied_columns(), [&](std::size_t i) { return change.row.after[i].sent(); });
    if (!is_whole) return fail(change, Conflict::update_row_missing);
    if (overwrites(change, Conflict::update_row_missing))
      write(change, {nullptr, change.row.after});
  }

  void remove(const PendingChange& change) {
    const Values& present = values_of(change.row.before);
    if (fits(present, change.row, plan_.on_delete) ||
        overwrites(change, conflict_of(Operation::remove, !present.empty())))
      write(change, change.row);
  }

  void take_by_version(const PendingChange& change) {
    if (!versions_) {
      throw Error{{.failed = fmt::format("{} keeps no versions of its rows", route_.target.text()),
                   .remedy = "Start this site's extract, with TWOWAY and a TABLE for it."}};
    }
    const auto [before, after] = change.row;
    const Cell* const key = before != nullptr ? before : after;
    const std::size_t place = places_.at(key);
    const bool exists = !rows_[place].empty();
    const Versions::Entry held = versions_->at(place);
    const Site source = site_number(owner_.source_site_);
    const bool wins = held.site == source || change.version > held.version ||
                      (change.version == held.version &&
                       source > held.site.value_or(site_number(owner_.own_site())));
    const bool is_expected =
        before == nullptr ? !exists : fits(rows_[place], change.row, plan_.on_update);
    if (!wins || !is_expected) {
      report(change, conflict_of(change.operation, exists),
             wins ? "it is the later, and is applied" : "it is the earlier, and is not applied");
    }
    if (!wins) return;

    versions_->set(place, {change.version, source, after == nullptr});
    // The other site had yet to get a new column, and so holds its default.
    const bool starts_anew = !destination_.writes_every_column && !destination_.mapper &&
                             held.version != Version::none && !held.site;
    const Cell* const stored = exists ? as_stored(key, rows_[place]) : nullptr;
    if (stored == key && after != nullptr && !starts_anew) return write(change, {key, after});
    if (exists) out_->push_back(with(change, {stored, nullptr}));
    rows_[place].clear();
    if (after != nullptr) write(change, {nullptr, after});
  }

  // For a conflict in which the row stands or falls as a whole.
  bool overwrites(const PendingChange& change, Conflict conflict) {
    const auto groups = plan_.resolutions.find(conflict);
    if (groups == plan_.resolutions.end()) {
      fail(change, conflict);
      return false;
    }
    const bool wins = groups->second.back().resolution == Resolution::overwrite;
    report(change, conflict, wins ? "it is applied" : "it is not applied");
    return wins;
  }

  void merge(const PendingChange& change, Conflict conflict) {
    const auto groups = plan_.resolutions.find(conflict);
    if (groups == plan_.resolutions.end()) return fail(change, conflict);
    const Cell* const after = change.row.after;
    const Values& present = values_of(after);
    const std::span<Cell> merged = batch_.allocate_row(width_);
    for (const std::size_t i : route_.key) merged[i] = after[i];
    std::vector<std::string> written;
    for (const ConflictPlan::Group& group : groups->second) {
      if (!wins(group, present, after)) continue;
      for (const std::size_t i : group.columns) {
        const bool adds = group.resolution == Resolution::use_delta;
        merged[i] = adds ? add_delta(present[i], change.row.before[i], after[i]) : after[i];
        if (adds && !merged[i].sent()) return fail(change, conflict);
        written.push_back(route_.target_columns[i] + (adds ? " by its difference" : ""));
      }
    }
    report(change, conflict,
           written.empty() ? "it is not applied" : "it is applied to " + join(written, ", "));
    if (!written.empty()) write(change, {merged.data(), merged.data()});
  }

  [[nodiscard]] bool wins(const ConflictPlan::Group& group, const Values& present,
                          const Cell* after) const {
    using enum Resolution;
    const Resolution rule = group.resolution;
    if (rule <= discard || rule == use_delta) return rule == overwrite || rule == use_delta;
    const Value incoming = value(after, group.judge);
    const Value& held = present[group.judge];
    if (incoming.cell.has_value() != held.cell.has_value()) return incoming.cell.has_value();
    const auto order = compare(incoming, held, forms_[group.judge]);
    if (std::is_neq(order)) return std::is_gt(order) == (rule == use_max || rule == use_max_eq);
    if (rule == use_max_eq || rule == use_min_eq) return true;
    if (owner_.source_site_ != owner_.own_site()) return owner_.source_site_ > owner_.own_site();
    // Two tables of one database, which only their rows can tell apart.
    for (const std::size_t i : group.columns) {
      if (const auto by = compare(value(after, i), present[i], forms_[i]); std::is_neq(by))
        return std::is_gt(by);
    }
    return false;
  }

  // NULL counts as zero. Not sent if one of them is no number.
  Cell add_delta(const Value& held, Cell before, Cell after) {
    const auto number = [](bool has_value, std::string_view text) {
      return Decimal::parse(has_value ? text : "0");
    };
    const auto sum = number(held.cell.has_value(), held.cell.has_value() ? held.text() : "");
    const auto from = number(before.has_value(), before.value());
    const auto to = number(after.has_value(), after.value());
    if (!sum || !from || !to) return {};
    if (before == after && held.cell.is_null()) return Cell::null();
    return Cell{batch_.keep((*sum + (*to - *from)).text())};
  }

  // As REPERROR says.
  void fail(const PendingChange& change, Conflict conflict) {
    owner_.attempts_.rescue(
        change, {.error = fmt::format("it is in conflict ({}), and no rule resolves that",
                                      name_of(conflict)),
                 .sqlstate = conflict == Conflict::insert_row_exists ? "23505" : "02000"});
  }

  // With both rows in full, so whichever has lost can be had again.
  void report(const PendingChange& change, Conflict conflict, const std::string& outcome) {
    owner_.statistics_.count_conflict(
        destination_.line, process::kConflictCounts.at(static_cast<std::size_t>(conflict)));
    const Values& present =
        values_of(change.row.before != nullptr ? change.row.before : change.row.after);
    std::array<std::string, 2> bytes;
    const auto image = [&](const Cell* row, std::string& buffer) {
      return row != nullptr ? encode_row({row, width_}, buffer) : Row{};
    };
    std::vector<std::string> held;
    for (const std::size_t i : present.empty() ? ColumnList{} : route_.copied_columns()) {
      held.push_back(
          fmt::format("{} = {}", route_.target_columns[i],
                      present[i].cell.has_value() ? quote_text(present[i].text()) : "NULL"));
    }
    if (owner_.discards_ == nullptr) return;
    owner_.discards_->note_conflict(
        Change::between(plan_.table, image(change.row.before, bytes[0]),
                        image(change.row.after, bytes[1])),
        change.origin->csn,
        fmt::format("{}: {}. The target had {}.", name_of(conflict), outcome,
                    held.empty() ? "no such row" : join(held, ", ")));
  }

  ConflictResolver& owner_;
  const Destination& destination_;
  const Route& route_ = destination_.route;
  const ConflictPlan& plan_ = *destination_.conflicts;
  const std::size_t width_ = route_.target_columns.size();
  Batch& batch_;
  ByKey by_key_{&route_.key};
  std::vector<RowChange> keys_;
  boost::unordered_flat_map<const Cell*, std::size_t, ByKey, ByKey> places_{0, by_key_, by_key_};
  std::vector<Values> rows_;  // in the order of the keys
  std::optional<Versions> versions_;
  LockedRows locked_;
  std::vector<Form> forms_;
  std::vector<PendingChange>* out_ = nullptr;
};

void ConflictResolver::check_race(const PendingChange& change) {
  const Destination& destination = *change.destination;
  if (!destination.conflicts || change.operation != Operation::insert ||
      !target_.lock(destination.route, {{change.row.after}}).rows.at(0))
    return;
  throw Yielded{fmt::format("a row has just been inserted into {} here too",
                            destination.route.target.text())};
}

const std::string& ConflictResolver::own_site() {
  if (!own_site_) own_site_ = target_.site();
  return *own_site_;
}

void ConflictResolver::resolve(Batch& batch) {
  const auto has_rules = [](const PendingChange& change) {
    return change.destination->conflicts != nullptr;
  };
  if (std::ranges::none_of(batch.changes(), has_rules)) return;
  own_site_.reset();  // it changes when the target is first made a source
  std::map<const Destination*, Run> runs;
  for (const PendingChange& change : batch.changes()) {
    if (has_rules(change))
      runs.try_emplace(change.destination, *this, *change.destination, batch)
          .first->second.expect(change);
  }
  for (auto& [destination, run] : runs) run.lock();
  std::vector<PendingChange> resolved;
  resolved.reserve(batch.changes().size());
  for (const PendingChange& change : batch.changes())
    has_rules(change) ? runs.at(change.destination).take(change, resolved)
                      : resolved.push_back(change);
  for (auto& [destination, run] : runs) run.finish();
  batch.replace(std::move(resolved));
}

}  // namespace trailspan::replicat
