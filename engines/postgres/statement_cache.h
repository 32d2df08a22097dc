// The statements that one target session has prepared, and what it knows of their tables.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "engines/postgres/statements.h"

namespace trailspan::postgres {

class StatementCache {
 public:
  // Running it fails if the table's columns have changed since they were described, and locks them.
  struct Guard {
    std::string name;
    std::uint64_t last_run = 0;  // for the caller's use
  };

  struct Prepared {
    Statement statement;
    std::string name;
    Guard* guard;
  };

  explicit StatementCache(Connection& connection) : connection_{connection} {}

  // Reads the catalog anew. Routes that are first used after this see the table so.
  const TableDetails& describe(const TableName& table);
  // Nothing may be in flight on the connection.
  const Prepared& find(const RowSet& set);
  // Each combination of unsent columns is a statement, so some tables never stop needing new ones.
  // Ends the life of every Prepared.
  void forget_if_too_many();
  // And of all that was described.
  void clear();

 private:
  struct Described {
    Guard guard;
    TableDetails details;
  };
  struct Binding {
    Guard guard;
    StatementBuilder builder;
    std::map<Shape, Prepared> statements{};
  };

  void deallocate(char prefix, std::size_t& count);
  std::string prepare(const std::string& name, const std::string& sql, const TableName& table);

  Connection& connection_;
  std::optional<Types> types_{connection_};
  std::map<TableName, Described> tables_;
  std::map<const Route*, Binding> bindings_;
  std::size_t guards_ = 0;
  std::size_t statements_ = 0;
};

}  // namespace trailspan::postgres
