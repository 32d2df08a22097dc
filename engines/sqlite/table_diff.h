// The changes between two states of one table, from the pages that they do not share.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "common/model/record.h"
#include "engines/sqlite/layout.h"
#include "engines/sqlite/page_map.h"

namespace trailspan::sqlite {

struct TableState {
  Tree tree;
  const Layout& layout;
  std::set<Subtree> parts;  // to compare; as many before as after
};

// Old rows are read as if they had the new columns, so a plain ALTER TABLE changes no row.
// `renumbered` says that the schema changed too, after which rowids may differ for no reason.
void diff_table(const std::optional<TableState>& before, const TableState& after, bool renumbered,
                PageMap& map, RecordSink& sink);

// Every row of one state of a table.
void for_each_row(const Pages& pages, const Layout& layout, PageNumber root,
                  const std::function<void(Row)>& take);

}  // namespace trailspan::sqlite
