// Which columns of two definitions of a table are the same.
#pragma once

#include <optional>
#include <vector>

#include "common/model/table.h"

namespace trailspan {

// For each new column, the old one that it continues.
using ColumnTrace = std::vector<std::optional<std::size_t>>;

// By their ids if they have any, and else by name. A new name in the place of a vanished one is
// then taken for a rename.
ColumnTrace trace_columns(const Table& before, const Table& after);

// Whether some new columns are the old ones, in the same order.
bool continues(const ColumnTrace& trace, const ColumnList& before, const ColumnList& after);

}  // namespace trailspan
