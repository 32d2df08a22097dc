// How an engine spells the DDL that cannot be spelt for all, and what it knows of its own objects.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "common/model/ddl.h"
#include "engines/api/outline.h"

namespace trailspan {

enum class Occupant : std::uint8_t { none, relation, other };

// What hangs on one of a target's tables, under a name that only the target knows.
struct Attachment {
  enum class Kind : std::uint8_t { key, unique, index, foreign_key, referrer, trigger };

  Kind kind = Kind::index;
  std::vector<std::string> columns{};
  std::string drop{};  // empty if it goes only with the table
  std::string make{};  // of a trigger
};

// The target's name for a pair of names in the source's SQL. Nothing if the first is no schema.
using NameMap = std::function<std::optional<TableName>(const TableName&)>;

struct Dialect {
  std::string engine;
  std::function<std::string(const TableName&)> name;
  std::function<std::string(const Outline&, std::size_t column)> column_type;
  // What makes a column number new rows by itself; nothing if it cannot.
  std::function<std::optional<std::string>(const Table&, std::size_t column)> counter;
  // What must run before the table can be created.
  std::function<std::vector<std::string>(const TableName&)> make_room;
  std::function<std::vector<std::string>(const DdlObject&, const TableName& from,
                                         const TableName& to)>
      rename;
  std::function<Occupant(const TableName&)> find;
  std::function<std::vector<Attachment>(const TableName&)> attachments;
  // Null if the names in this engine's SQL cannot be told from its other words.
  std::function<std::string(std::string_view sql, const NameMap&)> translate{};
  // A table's keys, and its columns' types and rules, can be changed once it is there.
  bool alters_in_place = false;
  // For that, a column is written out whole, after MODIFY COLUMN.
  bool restates_columns = false;
  // DDL cannot be rolled back, and may run only when all writes have been committed.
  bool commits = false;
  // What follows DEFAULT, given standard SQL. Null if that will do.
  std::function<std::string(const Column&, const std::string& value)> spell_default{};
};

}  // namespace trailspan
