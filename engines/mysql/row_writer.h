// Makes the model's rows. A load and the binlog both end here, so that a row is the same bytes
// whichever way it has come.
#pragma once

#include <span>
#include <string>

#include "engines/mysql/charsets.h"
#include "engines/mysql/definition.h"

namespace trailspan::mysql {

// Appends a cell. `stored` is the value as the server prints it, but for texts, which are in their
// column's character set, and UUIDs and addresses, which are their bytes.
void append_cell(std::string& row, const Definition& definition, std::size_t column,
                 std::string_view stored, Charsets& charsets);

// Reads some columns of a table by SELECT.
class RowSelection {
 public:
  // There is a cell for each of `columns`. One that is past the table's end is not sent.
  RowSelection(const Definition& definition, ColumnList columns, Charsets& charsets);

  // "SELECT ... FROM table"
  [[nodiscard]] std::string sql() const;
  void append(std::string& row, std::span<const Cell> selected) const;

 private:
  [[nodiscard]] bool is_read(std::size_t column) const;

  const Definition& definition_;
  ColumnList columns_;
  Charsets& charsets_;
};

}  // namespace trailspan::mysql
