// Looks at both databases, and works out what a pipeline needs there. It changes nothing.
#pragma once

#include <string>
#include <vector>

#include "engines/api/create_tables.h"
#include "tools/trailspan/operands.h"

namespace trailspan::tool {

struct Plan {
  std::vector<std::string> problems{};  // each with its remedy
  std::size_t tables = 0;
  std::vector<std::string> limits{};  // what two ways cannot guarantee for these tables
  std::string schema_version{};       // the source's, from before the rest was worked out
  // The missing tables: within one engine by its own definitions, and else by their outlines.
  SchemaRequest request{};
  SchemaCopy schema{};
  std::vector<NewTable> new_tables{};
};

struct Intent {
  mapping::Rules captured{};
  mapping::Rules mapped{};
  bool is_new = true;  // the pipeline has yet to be added
  bool may_overwrite = false;
};

Plan preflight(const Operands& operands, const Intent& intent);

}  // namespace trailspan::tool
