// A table as SHOW CREATE TABLE gives it. The server writes that in one regular form, however the
// table was made, so it is all of the DDL that we ever have to understand in full.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engines/api/outline.h"
#include "engines/mysql/connection.h"
#include "engines/mysql/types.h"

namespace trailspan::mysql {

// What follows the table's name, without its next AUTO_INCREMENT number. Nothing if there is no
// such table.
std::optional<std::string> read_table_body(Connection& connection, const TableName& table);

struct Definition {
  struct Field {
    std::string sql{};  // with its name
    Type type{};
    bool is_generated = false;
    bool updates_itself = false;    // ON UPDATE CURRENT_TIMESTAMP
    bool computes_default = false;  // or has one that the outline cannot give
  };
  // An index or a constraint.
  struct Part {
    enum class Kind : std::uint8_t { key, unique, index, foreign_key, check, other };
    Kind kind = Kind::other;
    std::string name{};
    std::string sql{};
    ColumnList columns{};
    bool is_plain = true;  // a b-tree of whole columns

    [[nodiscard]] std::string drop_clause() const;
  };

  Outline outline{};
  std::vector<Field> fields{};  // one per column
  std::vector<Part> parts{};
  std::string storage{};  // such as InnoDB
  std::string options{};
  std::string partitioning{};
  // The binlog may have columns behind the table's own: hashes, expressions and row times.
  std::size_t most_hidden = 0;
  // In the binlog's row, if the table keeps its history. Only the rows that have not ended count.
  std::optional<std::size_t> row_end{};

  [[nodiscard]] const Table& table() const { return outline.table; }
  [[nodiscard]] std::size_t place_of(std::string_view column) const;  // past the end for none
  [[nodiscard]] bool has_transactions() const { return storage == "InnoDB"; }

  static Definition parse(const TableName& name, std::string engine, std::string_view body);
};

}  // namespace trailspan::mysql
