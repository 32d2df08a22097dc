#include "replicat/versions.h"

#include <fmt/core.h>

namespace trailspan::replicat {
namespace {

template <typename Number>
Number read_number(const Column& column, Cell cell) {
  return Number{std::stoll(to_text(column, cell.value()))};
}

template <typename Value>
Cell binary_cell(Value value, Batch& memory) {
  std::string bytes;
  ByteWriter{bytes}.fixed(value);
  return Cell{memory.keep(bytes)};
}

}  // namespace

Site site_number(std::string_view site) {
  return site.empty() ? Site{} : ByteReader{site, "a site"}.fixed<Site>();
}

Versions::Versions(const ConflictPlan::VersionTable& table, std::span<const RowChange> rows,
                   Target& target, Batch& memory)
    : route_{table.route}, target_{target}, memory_{memory} {
  const std::size_t clock = table.key.size();
  std::vector<RowChange> keys;
  for (const RowChange& row : rows) {
    const std::span<Cell> cells = memory.allocate_row(table.table.columns.size());
    std::ranges::transform(table.key, cells.begin(), [&](std::size_t i) { return row.before[i]; });
    slots_.push_back({cells});
    keys.push_back({cells.data()});
  }
  const LockedRows locked = target.lock(route_, std::move(keys));
  std::vector<Cell> cells(table.table.columns.size());
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const std::optional<std::string>& row = locked.rows[i];
    if (!row) continue;
    decode_row({*row}, cells);
    slots_[i].is_stored = true;
    slots_[i].entry.version = read_number<Version>(locked.columns[clock], cells[clock]);
    if (cells[clock + 1].has_value())
      slots_[i].entry.site = read_number<Site>(locked.columns[clock + 1], cells[clock + 1]);
  }
}

void Versions::set(std::size_t row, Entry entry) {
  slots_.at(row).entry = entry;
  slots_.at(row).is_changed = true;
}

void Versions::write() {
  const std::size_t clock = route_.key.size();
  std::vector<RowSet> sets = empty_sets();
  for (const auto& [cells, entry, is_stored, is_changed] : slots_) {
    if (!is_changed) continue;
    cells[clock] = binary_cell(entry.version, memory_);
    cells[clock + 1] = binary_cell(entry.site.value(), memory_);
    cells[clock + 2] = binary_cell(static_cast<std::uint8_t>(entry.is_deleted), memory_);
    sets[is_stored ? 0 : 1].rows.push_back({is_stored ? cells.data() : nullptr, cells.data()});
  }
  std::erase_if(sets, [](const RowSet& set) { return set.rows.empty(); });
  const auto rejection = sets.empty() ? std::nullopt : target_.apply(sets);
  if (!rejection) return;

  const RowSet& rejected = sets[rejection->set];
  std::vector<RowChange> keys;
  keys.reserve(rejected.rows.size());
  for (const RowChange& row : rejected.rows) keys.push_back({row.after});
  const auto is_there = [](const std::optional<std::string>& row) { return row.has_value(); };
  if (rejected.shape.operation == Operation::insert &&
      std::ranges::any_of(target_.lock(route_, std::move(keys)).rows, is_there))
    throw Yielded{"another session of the target has just written the same row"};
  write_each();
}

// A collation may take several keys for one, whose latest version must be the one to stay.
void Versions::write_each() {
  std::erase_if(slots_, [](const Slot& slot) { return !slot.is_changed; });
  std::ranges::sort(slots_, {}, [](const Slot& slot) { return slot.entry.version; });
  for (const Slot& slot : slots_) {
    std::vector<RowSet> sets = empty_sets();
    sets[0].rows.push_back({slot.cells.data(), slot.cells.data()});
    sets[1].rows.push_back({nullptr, slot.cells.data()});
    if (!target_.apply({sets.data(), 1})) continue;
    if (const auto rejection = target_.apply({&sets[1], 1})) {
      throw Error{{.failed = fmt::format("cannot store versions in {}", route_.target.text()),
                   .cause = rejection->error}};
    }
  }
}

// For updates, and for inserts.
std::vector<RowSet> Versions::empty_sets() const {
  const std::size_t clock = route_.key.size();
  return {{&route_, {Operation::update, {clock, clock + 1, clock + 2}}},
          {&route_, {Operation::insert, route_.copied_columns()}}};
}

}  // namespace trailspan::replicat
