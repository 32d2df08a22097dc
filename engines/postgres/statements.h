// The SQL that applies one shape of rows to one table. Values never appear in it: a statement takes
// the number of rows, then one array per key column, then one per written column.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engines/postgres/target_table.h"

namespace trailspan::postgres {

// How to write a column's values in COPY's data.
struct CopyColumn {
  std::size_t column = 0;
  std::string_view prefix{};
};

struct CopyStatement {
  std::string sql{};
  Format format = Format::text;
  std::vector<CopyColumn> columns{};
};

struct Statement {
  std::string sql{};
  ColumnList key{};  // the columns whose old values have an array
  // It returns the rows that it affected and the different input rows that did so. Otherwise a
  // unique key makes those the same, and its command tag tells the number.
  bool counts_itself = false;
  // A faster way to insert many rows, if no value needs converting.
  std::optional<CopyStatement> copy{};
  std::vector<const Type*> types{};  // of the target, by source column
};

class StatementBuilder {
 public:
  // Throws if the table lacks a column that the route writes.
  StatementBuilder(const Route& route, TableDetails table);

  [[nodiscard]] Statement build(const Shape& shape) const;

 private:
  struct Parts;

  [[nodiscard]] Statement build_sql(const Shape& shape) const;

  [[nodiscard]] const TableDetails::Attribute& attribute(std::size_t column) const;
  [[nodiscard]] std::string name(std::size_t column) const;
  [[nodiscard]] bool needs_no_cast(std::size_t column) const;
  [[nodiscard]] bool is_plain_delete(const Shape& shape) const;
  [[nodiscard]] std::string value(char image, std::size_t column) const;
  [[nodiscard]] bool may_round(std::size_t column) const;
  [[nodiscard]] std::string input(const ColumnList& key, const ColumnList& written) const;
  [[nodiscard]] Parts match_key(const Shape& shape, const ColumnList& key) const;
  [[nodiscard]] std::string stored_image(const ColumnList& columns) const;
  [[nodiscard]] std::string wanted_image(const ColumnList& columns) const;
  [[nodiscard]] Parts match_whole_row(const Shape& shape) const;
  [[nodiscard]] std::string update(const Parts& parts, const ColumnList& written) const;
  [[nodiscard]] std::string update_identity(Parts parts, const ColumnList& written) const;
  [[nodiscard]] std::optional<CopyStatement> copy(const ColumnList& written) const;

  const Route* route_;
  TableDetails table_;
  std::vector<std::size_t> attribute_of_;  // by source column
};

// The source's column as it is sent. An integer is given the target's width, so that it needs no
// cast.
Column as_sent(const Column& source, const Type& target);

}  // namespace trailspan::postgres
