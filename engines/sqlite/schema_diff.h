// Works out the DDL between two states of a database, whose log holds only pages.
//
// A guess at the ALTER TABLEs is tried on an empty copy of the old tables. If that does not give
// the new definition to the letter, the table was rebuilt, and so it is on a target: it is emptied,
// made anew, and sent whole.
#pragma once

#include <map>
#include <set>

#include "common/model/ddl.h"
#include "engines/sqlite/layout.h"

namespace trailspan::sqlite {

// A table in both states, or in just one.
struct TablePair {
  const Layout* before = nullptr;
  const Layout* after = nullptr;
  PageNumber root = 0;  // after
};

struct SchemaChange {
  std::vector<DdlObject> before_rows{};
  std::vector<DdlObject> after_rows{};  // new indexes, which the old rows may not fit
  std::set<std::string> rebuilt{};      // by their new names
};

SchemaChange diff_schemas(const std::vector<SchemaObject>& before,
                          const std::vector<SchemaObject>& after, std::span<const TablePair> tables,
                          const Pages& pages);

}  // namespace trailspan::sqlite
