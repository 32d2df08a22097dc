// The TABLE and MAP statements of one group, and what they say about a given table.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/expression/parser.h"
#include "common/mapping/conflict_rules.h"
#include "common/mapping/ddl_rules.h"
#include "common/mapping/error_rules.h"
#include "common/mapping/pattern.h"
#include "common/mapping/replicated.h"

namespace trailspan::mapping {

// The switches that ask for whole old rows.
struct OldValues {
  bool update_befores = false;
  bool all_columns = false;
  bool whole_updates = false;
  bool whole_deletes = false;

  [[nodiscard]] bool are_wanted() const {
    return update_befores || all_columns || whole_updates || whole_deletes;
  }
};

struct Operations {
  bool inserts = true;
  bool updates = true;
  bool deletes = true;

  [[nodiscard]] bool all() const { return inserts && updates && deletes; }
  [[nodiscard]] bool has(Operation operation) const {
    if (operation == Operation::insert) return inserts;
    return operation == Operation::update ? updates : deletes;
  }
};

// An entry of COLMAP or of TOKENS.
struct Assignment {
  NamePattern name{};
  expression::Expression value{};
};

struct ColumnMap {
  bool uses_defaults = false;
  std::vector<Assignment> columns{};
};

// COLS, or COLSEXCEPT.
struct ColumnChoice {
  std::vector<NamePattern> columns{};
  bool are_kept = false;
};

// FILTER or WHERE.
struct Filter {
  expression::Expression condition{};
  Operations operations{};      // the others pass
  std::optional<int> raises{};  // a row that does not pass is then an error of this number
};

struct Rule {
  TablePattern source{};
  TablePattern target{};  // empty for a TABLE that keeps its name
  std::vector<NamePattern> key_columns{};
  bool truncates = true;
  bool handles_collisions = false;
  bool compares = false;  // see Route; only UNDO sets it
  OldValues old_values{};
  std::string place{};  // "dirprm/rep.prm:3:1"
  std::string group{};

  Operations operations{};
  std::vector<Filter> filters{};
  std::optional<ColumnChoice> column_choice{};
  std::optional<ColumnMap> column_map{};
  std::vector<Assignment> tokens{};

  // MAP only
  bool inserts_all_records = false;
  bool inserts_updates = false;
  bool inserts_deletes = false;
  bool updates_deletes = false;
  bool inserts_missing_updates = false;
  bool allows_same_target = false;  // as an earlier MAP of the same source
  ErrorRules errors{};
  ConflictRules conflicts{};
  std::shared_ptr<const Rule> exception{};  // from MAPEXCEPTION or EXCEPTIONSONLY

  [[nodiscard]] bool has_target() const { return !target.table.text.empty(); }
  // What an operation is applied as.
  [[nodiscard]] Operation applied_as(Operation operation) const;
  // Its target is a history, and nothing there is ever overwritten or removed.
  [[nodiscard]] bool only_inserts() const;
  [[nodiscard]] bool takes_truncates() const;
  [[nodiscard]] bool shapes_columns() const { return column_choice || column_map; }
  // Of a TABLE: the source's own definition is not that of the table in the trail.
  [[nodiscard]] bool redefines() const { return shapes_columns() || has_target(); }
  // A table's rows come out fewer, or with other columns.
  [[nodiscard]] bool shapes_rows() const;
  // A filter has @RANGE, so other groups may take the rest of a table's rows.
  [[nodiscard]] bool splits() const;
  // Every change passes just as it is, so it needs no Mapper.
  [[nodiscard]] bool is_plain() const;
  // Puts the statement's place in front of the message.
  [[nodiscard]] Error error(Explanation explanation) const;

  // The target's name for one source table: each `*` stands for the source's name.
  [[nodiscard]] TablePattern target_for(const TableName& table) const;
  // What to call it if it has to be created.
  [[nodiscard]] TableName new_target_for(const TableName& table) const;
};

struct Rules {
  std::vector<Rule> included{};
  std::vector<TablePattern> excluded{};
  Replicated replicated{};
  int two_way_site = 0;  // 1 or 2 if the source is to keep a version for each row
  std::vector<DdlClause> ddl{};
  std::vector<TablePattern> sequences{};

  [[nodiscard]] bool excludes(const TableName& table) const;
  // Rules that name the table come before wildcards; otherwise they keep the file's order.
  [[nodiscard]] std::vector<const Rule*> matching(const TableName& table) const;
  [[nodiscard]] bool selects(const TableName& table) const { return !matching(table).empty(); }
  // The name under which a table's rows are taken, if they are. A partition's count as its root's.
  [[nodiscard]] std::optional<TableName> taken_as(const TableName& table,
                                                  const std::optional<TableName>& root) const;
  // The first that may take a table of the schema, with wildcards first; null if none does.
  [[nodiscard]] const Rule* for_schema(const std::string& schema) const;
  // Of MAPs: the name of an object that goes with its schema.
  [[nodiscard]] TableName in_target_schema(const TableName& name) const;
  [[nodiscard]] bool splits(const TableName& table) const;
  [[nodiscard]] bool selects_sequence(const TableName& sequence) const;
  [[nodiscard]] bool selects_truncate(const TableName& table) const;

  static Rules of(std::span<const TablePattern> tables);
  static Rules of(std::span<const TableName> tables);
};

}  // namespace trailspan::mapping
