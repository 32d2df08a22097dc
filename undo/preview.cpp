#include "undo/preview.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.h"
#include "common/model/value_text.h"

namespace trailspan::undo {
namespace {

constexpr std::size_t kMostColumnsShown = 8;

// "id = 1, name = 'ada'"
std::string list(const Table& table, Row row, const ColumnList& only = {}) {
  std::vector<Cell> cells(table.columns.size());
  decode_row(row, cells);
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < cells.size() && parts.size() <= kMostColumnsShown; ++i) {
    if (!cells[i].sent() || (!only.empty() && std::ranges::count(only, i) == 0)) continue;
    parts.push_back(
        parts.size() == kMostColumnsShown
            ? "..."
            : fmt::format("{} = {}", table.columns[i].name, describe(table.columns[i], cells[i])));
  }
  return join(parts, ", ");
}

class Lines final : public RecordSink {
 public:
  void write(const Record& record) override {
    const auto* change = std::get_if<Change>(&record);
    if (change == nullptr) return;
    const Table& table = *change->table;
    const std::string found = list(table, change->before, table.key);
    const std::string written = list(table, change->after);
    if (change->operation == Operation::insert) {
      lines.push_back(fmt::format("insert into {}: {}", table.name.text(), written));
    } else if (change->operation == Operation::update) {
      lines.push_back(fmt::format("update {} ({}): {}", table.name.text(), found, written));
    } else {
      lines.push_back(fmt::format("delete from {} ({})", table.name.text(), found));
    }
  }

  std::vector<std::string> lines;
};

}  // namespace

std::vector<std::string> preview(Reversal& reversal, std::uint64_t most_changes) {
  Lines sink;
  reversal.write_to(sink, most_changes);
  if (const std::uint64_t all = reversal.summary().changes(); all > most_changes)
    sink.lines.push_back(fmt::format("... and {}", counted(all - most_changes, "other change")));
  return std::move(sink.lines);
}

}  // namespace trailspan::undo
