// A table on the target, as its catalog describes it now.
#pragma once

#include <string>
#include <vector>

#include "engines/api/target.h"
#include "engines/postgres/types.h"

namespace trailspan::postgres {

struct TableDetails {
  struct Attribute {
    std::string name{};
    const Type* type = nullptr;
    bool generated = false;
    bool always_identity = false;
  };

  std::string name{};  // quoted
  std::string only{};  // see only_itself()
  std::vector<Attribute> attributes{};
  std::vector<ColumnList> unique_keys{};
  bool reacts = false;
  std::optional<TableName> versions{};
};

std::string quote_table(const TableName& table);
// For UPDATE, DELETE and TRUNCATE: with its partitions, but without tables that inherit from it,
// whose rows come as changes of their own.
std::string only_itself(Connection& connection, const TableName& table);
TableDetails describe_table(Connection& connection, Types& types, const TableName& table);

// Drops the indexes that can be made again just as they were, and returns the statements for that.
std::vector<std::string> drop_indexes(Connection& connection, const TableName& table);

// The partition of `table` that holds just the rows meeting a source's partition condition, as a
// quoted name. The condition is only compared, never run.
std::optional<std::string> find_partition(Connection& connection, const TableName& table,
                                          const std::string& condition);

}  // namespace trailspan::postgres
