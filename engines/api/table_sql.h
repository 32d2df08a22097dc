// The statements that make a table from its outline, in the SQL that all engines share.
#pragma once

#include "engines/api/dialect.h"

namespace trailspan {

// The target's table for one that a foreign key refers to.
struct Parent {
  TableName name{};
  const Table* source = nullptr;  // if it is at hand
};
using FindParent = std::function<std::optional<Parent>(const TableName& source)>;

// In the order in which they run.
enum class TablePhase : std::uint8_t {
  clear = 1,
  table,
  drop,
  set_aside,
  rename,
  add,
  index,
  refer
};

DdlStep step_at(TablePhase phase, std::string sql, DdlStep::Need need = DdlStep::Need::required);
// For what cannot be carried over.
DdlStep omission(std::string what);

class TableSql {
 public:
  TableSql(const Dialect& dialect, TableName name, const Outline& outline, FindParent find_parent)
      : dialect_{dialect},
        name_{std::move(name)},
        outline_{outline},
        find_parent_{std::move(find_parent)} {}

  void create();
  void add_column(std::size_t place);
  void restate_column(std::size_t place);
  void add_key();
  void add_index(const Outline::Index& index);
  void add_foreign_key(const ForeignKey& key);
  void alter(TablePhase phase, const std::string& clause,
             DdlStep::Need need = DdlStep::Need::required);

  // Empty if the column has no default that can be carried over.
  [[nodiscard]] std::string default_clause(const Outline& outline, std::size_t place) const;

  std::vector<DdlStep> steps;

 private:
  std::string column(std::size_t place);
  [[nodiscard]] std::string key() const;
  // Empty if it has been noted as left out.
  std::string foreign_key(const ForeignKey& key);
  std::string free_index_name();

  const Dialect& dialect_;
  TableName name_;
  const Outline& outline_;
  const Table& table_ = outline_.table;
  FindParent find_parent_;
  int indexes_ = 0;
};

}  // namespace trailspan
