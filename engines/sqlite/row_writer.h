// Writes rows of one shape to one table, with one prepared statement.
#pragma once

#include <optional>
#include <vector>

#include "engines/api/target.h"
#include "engines/sqlite/layout.h"

namespace trailspan::sqlite {

class RowWriter {
 public:
  RowWriter(SqliteFile& database, const Layout& table, const Route& route, const Shape& shape);

  // The rejection's `set` is left for the caller to fill in.
  std::optional<Rejection> write(const RowSet& set);
  // For a shape that only locks.
  LockedRows read(const RowSet& set);

 private:
  struct Parameter {
    const Cell* RowChange::* image;
    std::size_t source_column;
    Affinity affinity;
    bool is_rowid;
    std::string buffer{};
  };

  std::string build(const Layout& table, const Shape& shape);
  void bind(const RowChange& row);

  const Route& route_;
  std::vector<Parameter> parameters_;
  SqliteStatement statement_;
  std::vector<Dynamic> values_;
};

}  // namespace trailspan::sqlite
