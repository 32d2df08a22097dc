#include "engines/sqlite/row_matcher.h"

#include <algorithm>
#include <bit>

#include <boost/unordered/unordered_flat_set.hpp>

#include "common/base/text.h"

namespace trailspan::sqlite {
namespace {

constexpr std::size_t kMostInMemory = 32 * kMegabyte;
constexpr std::size_t kMostValuesRemembered = 2'000'000;

// Equal for any two values that one of SQLite's own collations takes for equal.
std::uint64_t add_to_hash(std::uint64_t hash, Cell cell) {
  const auto number = [](double real) {
    return std::to_string(std::bit_cast<std::uint64_t>(real + 0.0));
  };
  return checksum(
      std::visit(Overloaded{[](std::monostate) { return std::string{}; },
                            [&](std::int64_t whole) { return number(static_cast<double>(whole)); },
                            [&](double real) { return number(real); },
                            [](std::string_view text) { return to_lower(trim(text)); },
                            [](Blob blob) { return std::string{blob.bytes}; }},
                 decode_dynamic(cell)),
      hash);
}

}  // namespace

void RowMatcher::add(std::int64_t rowid, Row before, Row after) {
  if (before.bytes == after.bytes) return;
  // Where the rowid is all that tells rows apart and nothing is unique, any order will do.
  if (layout_.unique_indexes.empty() && !renumbered_) {
    emit(before, after);
    return;
  }
  if (!before.bytes.empty()) store(rowid, before, false);
  if (!after.bytes.empty()) store(rowid, after, true);
}

void RowMatcher::store(std::int64_t rowid, Row row, bool is_new) {
  new_cells_.resize(layout_.storage.size());
  decode_row(row, new_cells_);
  Entry entry{.is_new = is_new, .row = std::string{row.bytes}};
  const ColumnList& key = layout_.primary_key;
  if (!key.empty() &&
      std::ranges::all_of(key, [&](std::size_t i) { return new_cells_[i].has_value(); })) {
    entry.key = "k";
    for (const std::size_t column : key) new_cells_[column].encode(ByteWriter{entry.key});
  } else if (renumbered_) {
    entry.key = "r" + entry.row;
  } else {
    ByteWriter{entry.key}.fixed('i').fixed(rowid);
  }
  bytes_ += sizeof entry + entry.key.size() + entry.row.size();
  ++count_;
  entries_.push_back(std::move(entry));
  if (bytes_ > kMostInMemory) spill();
}

void RowMatcher::spill() {
  if (!spilled_) {
    spilled_ = SqliteFile::temporary();
    spilled_->run_script(
        "PRAGMA journal_mode = OFF; PRAGMA cache_size = -16000; "
        "CREATE TABLE entries (key BLOB, is_new INTEGER, row BLOB); BEGIN");
  }
  SqliteStatement insert = spilled_->prepare("INSERT INTO entries VALUES (?, ?, ?)");
  for (const auto& [key, is_new, row] : entries_) {
    insert.run(std::array<Dynamic, 3>{Blob{key}, std::int64_t{is_new ? 1 : 0}, Blob{row}});
  }
  entries_.clear();
  bytes_ = 0;
}

void RowMatcher::finish() {
  if (count_ == 0) return;
  std::ranges::sort(entries_);
  if (spilled_) {
    spill();
    spilled_->run_script("CREATE TABLE sorted AS SELECT * FROM entries ORDER BY key, is_new");
  }

  // With too many to remember, every update of a unique value counts as handing it over.
  boost::unordered_flat_set<std::uint64_t> taken;
  std::uint64_t takers = 0;
  for_each_change([&](Row before, Row after) {
    bool takes = false;
    for_each_unique_change(before, after,
                           [&](std::uint64_t /*old_value*/, std::uint64_t new_value) {
                             if (taken.size() < kMostValuesRemembered) taken.insert(new_value);
                             takes = true;
                           });
    takers += takes ? 1 : 0;
  });
  const auto is_update = [&](Row before, Row after) {
    bool hands_over = false;
    for_each_unique_change(
        before, after, [&](std::uint64_t old_value, std::uint64_t /*new_value*/) {
          hands_over =
              hands_over || taken.size() >= kMostValuesRemembered || taken.contains(old_value);
        });
    return !before.bytes.empty() && !after.bytes.empty() && (takers < 2 || !hands_over);
  };

  for_each_change([&](Row before, Row after) {
    if (!before.bytes.empty() && !is_update(before, after)) emit(before, {});
  });
  for_each_change([&](Row before, Row after) {
    if (is_update(before, after)) emit(before, after);
  });
  for_each_change([&](Row before, Row after) {
    if (!after.bytes.empty() && !is_update(before, after)) emit({}, after);
  });
}

// Entries come by key, the old before the new. Several share a key only if the key is the whole
// row, or if DDL has just made it the key.
void RowMatcher::for_each_change(const Visit& visit) {
  std::string waiting_key;
  std::string waiting;  // an old row, and how many copies of it have no new row yet
  std::uint64_t copies = 0;
  const auto give_up = [&] {
    for (; copies > 0; --copies) visit({waiting}, {});
  };
  const auto take = [&](std::string_view key, bool is_new, std::string_view row) {
    if (key != waiting_key || (!is_new && row != waiting)) give_up();
    if (!is_new) {
      waiting_key = key;
      waiting = row;
      ++copies;
    } else if (copies == 0) {
      visit({}, {row});
    } else {
      --copies;
      if (row != waiting) visit({waiting}, {row});
    }
  };
  for (const auto& [key, is_new, row] : entries_) take(key, is_new, row);
  if (spilled_) {
    spilled_->run("SELECT * FROM sorted", {}, [&](SqliteRow entry) {
      const std::string_view key = std::get<Blob>(entry.value()).bytes;
      const bool is_new = entry.integer() != 0;
      take(key, is_new, std::get<Blob>(entry.value()).bytes);
    });
  }
  give_up();
}

void RowMatcher::for_each_unique_change(
    Row before, Row after, const std::function<void(std::uint64_t, std::uint64_t)>& visit) {
  if (before.bytes.empty() || after.bytes.empty()) return;
  old_cells_.resize(layout_.storage.size());
  decode_row(before, old_cells_);
  decode_row(after, new_cells_);
  std::uint64_t seed = 0;
  for (const UniqueIndex& index : layout_.unique_indexes) {
    std::uint64_t old_value = ++seed;
    std::uint64_t new_value = seed;
    // We cannot tell what an expression, a condition or a foreign collation takes for equal.
    bool changed = !index.is_plain && !index.is_primary;
    for (const std::size_t column : index.columns) {
      changed = changed || old_cells_[column] != new_cells_[column];
      if (!index.is_plain) continue;
      // NULL is nobody's to hand over.
      old_value =
          add_to_hash(old_value + (old_cells_[column].is_null() ? 1 : 0), old_cells_[column]);
      new_value = add_to_hash(new_value, new_cells_[column]);
    }
    if (changed) visit(old_value, new_value);
  }
}

// Short values are sent again, since rows with the same columns sent can be applied together.
Row RowMatcher::without_unchanged(Row before, Row after) {
  constexpr std::size_t kLongValue = 64;
  if (after.bytes.size() < kLongValue) return after;
  recycle(shortened_);
  ByteReader old_cells{before.bytes, "a row"};
  for (ByteReader new_cells{after.bytes, "a row"}; !new_cells.empty();) {
    const Cell cell = Cell::decode(new_cells);
    const bool unchanged = cell == Cell::decode(old_cells);
    (unchanged && cell.value().size() >= kLongValue ? Cell{} : cell).encode(ByteWriter{shortened_});
  }
  return {shortened_};
}

void RowMatcher::emit(Row before, Row after) {
  Change change = Change::between(layout_.table, before, after);
  if (change.operation == Operation::update) change.after = without_unchanged(before, after);
  sink_.write(change);
}

}  // namespace trailspan::sqlite
