#include "engines/sqlite/table_diff.h"

#include <algorithm>

#include "common/base/stop.h"
#include "common/model/column_trace.h"
#include "engines/sqlite/row_matcher.h"

namespace trailspan::sqlite {
namespace {

// Whether a record that has not changed is also the same row.
bool reads_alike(const TableState& before, const TableState& after, const ColumnTrace& trace) {
  const std::vector<Layout::Storage>& old_storage = before.layout.storage;
  if (before.tree.header.usable_size != after.tree.header.usable_size ||
      before.tree.header.encoding != after.tree.header.encoding ||
      before.layout.has_rowids != after.layout.has_rowids ||
      before.layout.rowid_column != after.layout.rowid_column ||
      old_storage.size() > trace.size()) {
    return false;
  }
  for (std::size_t i = 0; i < old_storage.size(); ++i) {
    if (trace[i] != i || old_storage[i] != after.layout.storage[i]) return false;
  }
  return true;
}

// The rows on some pages of one state, in the columns of `shown`.
class RowCursor {
 public:
  RowCursor(const TableState& state, std::vector<PageNumber> pages, const Layout& shown,
            const ColumnTrace& trace)
      : state_{state}, pages_{std::move(pages)}, shown_{shown}, trace_{trace} {
    advance();
  }

  [[nodiscard]] bool done() const { return !page_; }
  [[nodiscard]] const TreeCell& cell() const { return cell_; }

  void advance() {
    while (!page_ || next_cell_ == page_->cells()) {
      page_.reset();
      if (next_page_ == pages_.size()) return;
      page_.emplace(state_.tree.pages, state_.tree.header, pages_[next_page_++]);
      next_cell_ = 0;
      if (next_page_ % 1000 == 0) throw_if_stop_requested();
    }
    cell_ = page_->cell(next_cell_++);
  }

  Row row() {
    const std::span<const Dynamic> fields = reader_.read(cell_);
    recycle(row_);
    for (std::size_t i = 0; i < trace_.size(); ++i) {
      const auto& column = trace_[i];
      if (shown_.table.columns[i].withheld) {
        Cell{}.encode(ByteWriter{row_});
      } else if (!column || state_.layout.table.columns[*column].withheld) {
        row_ += shown_.storage[i].missing;
      } else {
        append(state_.layout.storage[*column], fields);
      }
    }
    return {row_};
  }

 private:
  void append(const Layout::Storage& storage, std::span<const Dynamic> fields) {
    if (storage.field && *storage.field >= fields.size()) {
      row_ += storage.missing;
      return;
    }
    Dynamic value = storage.field ? fields[*storage.field] : cell_.rowid;
    // To save room, SQLite stores a whole number in a REAL column as an integer.
    if (const auto* whole = std::get_if<std::int64_t>(&value);
        whole != nullptr && storage.affinity == Affinity::real) {
      value = static_cast<double>(*whole);
    }
    encode_dynamic(ByteWriter{row_}, value);
  }

  const TableState& state_;
  std::vector<PageNumber> pages_;
  const Layout& shown_;
  const ColumnTrace& trace_;
  RecordReader reader_{state_.tree.pages, state_.tree.header};
  std::optional<TreePage> page_;
  std::size_t next_page_ = 0;
  std::size_t next_cell_ = 0;
  TreeCell cell_;
  std::string row_;
};

bool is_same_record(const TreeCell& a, const TreeCell& b, const PageMap& map) {
  return a.size == b.size && a.overflow == b.overflow && a.local == b.local &&
         (a.overflow == 0 || map.is_kept(a.overflow));
}

// With rowids, both sides come in their order. Without, every rowid reads as 0 and rows are paired
// as they come: most neighbours cancel out, and the matcher sorts the rest by key.
void compare(RowCursor& old_rows, RowCursor& new_rows, const PageMap* if_alike,
             RowMatcher& matcher) {
  while (!old_rows.done() || !new_rows.done()) {
    const bool take_old =
        !old_rows.done() && (new_rows.done() || old_rows.cell().rowid <= new_rows.cell().rowid);
    const bool take_new =
        !new_rows.done() && (old_rows.done() || new_rows.cell().rowid <= old_rows.cell().rowid);
    if (!take_old || !take_new || if_alike == nullptr ||
        !is_same_record(old_rows.cell(), new_rows.cell(), *if_alike)) {
      matcher.add((take_old ? old_rows : new_rows).cell().rowid, take_old ? old_rows.row() : Row{},
                  take_new ? new_rows.row() : Row{});
    }
    if (take_old) old_rows.advance();
    if (take_new) new_rows.advance();
  }
}

}  // namespace

void diff_table(const std::optional<TableState>& before, const TableState& after, bool renumbered,
                PageMap& map, RecordSink& sink) {
  const TableState& old_state = before ? *before : after;
  // A wrong guess at a rename only costs updates.
  const ColumnTrace trace = trace_columns(old_state.layout.table, after.layout.table);
  const ColumnTrace unchanged = trace_columns(after.layout.table, after.layout.table);
  const bool alike = before && reads_alike(old_state, after, trace);
  const bool keeps_rowids =
      !before || (after.layout.rowid_column && old_state.layout.rowid_column &&
                  trace[*after.layout.rowid_column] == old_state.layout.rowid_column);
  RowMatcher matcher{after.layout, renumbered && !keeps_rowids, sink};

  std::vector<std::vector<PageNumber>> new_pages;
  new_pages.reserve(after.parts.size());
  for (const Subtree& part : after.parts)
    new_pages.push_back(map.walk_new(after.tree, part, alike));
  auto old_part = old_state.parts.begin();
  for (std::vector<PageNumber>& pages : new_pages) {
    RowCursor new_rows{after, std::move(pages), after.layout, unchanged};
    RowCursor old_rows{
        old_state, before ? map.walk_old(old_state.tree, *old_part++) : std::vector<PageNumber>{},
        after.layout, trace};
    compare(old_rows, new_rows, alike ? &map : nullptr, matcher);
  }
  matcher.finish();
}

void for_each_row(const Pages& pages, const Layout& layout, PageNumber root,
                  const std::function<void(Row)>& take) {
  const FileHeader header = FileHeader::read(pages);
  const TableState state{{pages, header, TreeId{1}}, layout, {}};
  const ColumnTrace unchanged = trace_columns(layout.table, layout.table);
  PageMap map;
  map.begin(pages.page_count());
  for (RowCursor rows{state, map.walk_new(state.tree, {root}, false), layout, unchanged};
       !rows.done(); rows.advance())
    take(rows.row());
}

}  // namespace trailspan::sqlite
