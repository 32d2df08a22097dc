// What capture.sql records about a table each time DDL changes it. pgoutput describes only the
// columns that it sends; this adds keys, partitions, and changes that no row event shows.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engines/postgres/position.h"
#include "engines/postgres/types.h"

namespace trailspan::postgres {

struct DefinedColumn {
  std::string name{};
  std::uint32_t number = 0;
  Oid type = 0;
  std::int32_t modifier = -1;
  bool nullable = true;
  bool generated = false;
};

struct DefinedForeignKey {
  std::vector<std::string> columns{};
  ForeignKey rest{};
};

// For a partition, the columns and keys are its root's, so that all partitions look alike.
struct Definition {
  Oid id = 0;
  TableName name{};
  Oid root_id = 0;
  std::optional<TableName> root{};
  std::string partition{};  // the condition that its rows meet
  bool captured = false;    // its changes are being logged
  bool entered = false;     // and were not just before
  bool has_rows = false;    // or may have
  bool is_versioned = false;
  std::vector<DefinedColumn> columns{};
  std::vector<std::string> key{};
  std::vector<DefinedForeignKey> foreign_keys{};
};

Definition parse_definition(std::string_view json);
// SQL's words for one of the catalog's codes.
std::string foreign_key_action(char code);

// As they were at `lsn`. Later ones arrive in the log, as rows of trailspan.definitions.
std::vector<Definition> load_definitions(Connection& connection, Lsn lsn);

}  // namespace trailspan::postgres
