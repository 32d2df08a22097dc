#include "common/model/column_trace.h"

#include <algorithm>

#include "common/base/text.h"

namespace trailspan {
namespace {

std::optional<std::size_t> find(const Table& table, const Column& wanted) {
  const std::vector<Column>& columns = table.columns;
  auto found = wanted.id != 0 ? std::ranges::find(columns, wanted.id, &Column::id)
                              : std::ranges::find(columns, wanted.name, &Column::name);
  if (found == columns.end() && wanted.id == 0) {
    found = std::ranges::find_if(
        columns, [&](const Column& each) { return equal_ignoring_case(each.name, wanted.name); });
  }
  if (found == columns.end()) return std::nullopt;
  return found - columns.begin();
}

}  // namespace

ColumnTrace trace_columns(const Table& before, const Table& after) {
  ColumnTrace trace;
  std::size_t next = 0;  // the old column behind the last one that was found
  for (std::size_t i = 0; i < after.columns.size(); ++i) {
    trace.push_back(&before == &after ? i : find(before, after.columns[i]));
    if (!trace[i] && after.columns[i].id == 0 && next < before.columns.size() &&
        !find(after, before.columns[next]) && std::ranges::count(trace, next) == 0) {
      trace[i] = next;
    }
    if (const auto old = trace[i]) next = *old + 1;
  }
  return trace;
}

bool continues(const ColumnTrace& trace, const ColumnList& before, const ColumnList& after) {
  return std::ranges::equal(before, after,
                            [&](std::size_t old, std::size_t now) { return trace.at(now) == old; });
}

}  // namespace trailspan
