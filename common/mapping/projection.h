// The columns that COLS, COLSEXCEPT and COLMAP make of a source table's.
#pragma once

#include "common/mapping/compiler.h"
#include "common/mapping/lineage.h"

namespace trailspan::mapping {

// The columns that can be written to, if the rows are bound for a table and not for a trail.
using TargetColumns = std::optional<std::vector<std::string>>;

// The column that an entry of COLMAP fills. Throws if there is none.
const std::string& assigned_column(const Assignment& entry, const std::vector<std::string>& target);

class Projection {
 public:
  // What a row is for, which decides what becomes of a value that the source has not sent.
  enum class Purpose : std::uint8_t {
    new_row,     // there is no doing without it
    overwrite,   // the target's stays, as long as that is still right
    find_row,    // it is left out, and so is all that cannot help to find the row
    last_state,  // it is left out
    history,     // it is NULL
  };

  Projection(const Compiler& compiler, const TargetColumns& target);

  // It has the source's name.
  [[nodiscard]] const Table& table() const { return table_; }
  // Of computed columns, only these will be needed to find a row.
  void find_rows_by(const ColumnList& key);
  // False if a row's values do not tell what the column holds.
  [[nodiscard]] bool is_repeatable(std::size_t column) const {
    return fields_[column].is_repeatable;
  }
  // Throws unless the old image can be had whole.
  void require_old_rows(std::string_view user) const;
  void extend(Lineage& lineage) const;

  // Of the frame's row. `sent` is the new image as the source sent it.
  Row encode(Purpose purpose, expression::Frame& frame, std::span<const Cell> sent,
             std::string& buffer) const;

 private:
  struct Field {
    std::optional<expression::ColumnRef> copy{};
    std::optional<expression::Program> program{};  // unless it is a copy
    std::set<std::size_t> inputs{};
    bool is_repeatable = true;
    bool finds_rows = true;
  };

  [[nodiscard]] ColumnList chosen_columns() const;
  void assign(const Assignment& entry, const TargetColumns& target);
  void derive_key();
  // What stands for a value that cannot be had for want of `unsent`.
  [[nodiscard]] Cell do_without(const Column& unsent, std::size_t place, Purpose purpose,
                                const expression::Frame& frame, std::span<const Cell> sent) const;

  Compiler compiler_;
  Table table_;
  std::vector<Field> fields_;  // one per column of table_
};

}  // namespace trailspan::mapping
