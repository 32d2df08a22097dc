// The statements that apply one route's sets of rows.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "engines/api/target.h"
#include "engines/mysql/definition.h"

namespace trailspan::mysql {

// How many rows a statement must match or return, if that can go wrong.
using Expectation = std::optional<std::uint64_t>;

struct Request {
  std::string_view sql{};
  Expectation expected{};
  std::string_view upload{};  // the file of a LOAD DATA
};

class RowSql {
 public:
  using Take = std::function<void(const Request&)>;

  // Throws if the table lacks a column of the route.
  RowSql(const Route& route, const Definition& table, bool may_upload);

  // A value that does not fit throws a Rejection.
  void write(const RowSet& set, const Take& take) const;
  // " WHERE ..." for the row with this key.
  [[nodiscard]] std::string where(const Cell* row, const ColumnList& compared = {}) const;
  // For each of the source's columns, the table's; past its end for one that is not written.
  [[nodiscard]] const ColumnList& places() const { return places_; }

 private:
  using Rows = std::span<const RowChange>;

  [[nodiscard]] bool can_upsert(const RowSet& set) const;
  // Each takes rows off the front.
  void insert(Rows& rows, const ColumnList& written, const Take& take) const;
  void upload(Rows& rows, const ColumnList& written, const Take& take) const;
  void upsert(Rows& rows, const Take& take) const;
  void remove(Rows& rows, bool must_be_absent, const Take& take) const;
  void change_one(const RowChange& row, const RowSet& set, const Take& take) const;

  Rows append_insert(std::string& sql, Rows& rows, const ColumnList& columns) const;
  Rows append_keys(std::string& sql, Rows& rows) const;
  void append_tuple(std::string& sql, const Cell* row, const ColumnList& columns) const;
  void append_value(std::string& sql, const Cell* row, std::size_t column) const;
  [[nodiscard]] std::string names(const ColumnList& columns) const;
  [[nodiscard]] const Type& type(std::size_t column) const;

  const Route& route_;
  const Definition& table_;
  std::string name_;
  ColumnList places_;
  ColumnList copied_;
  std::vector<std::string> names_;  // quoted
  bool can_upload_;
  bool is_keyed_by_primary_ = false;
  bool has_other_unique_ = false;
};

}  // namespace trailspan::mysql
