// Creates tables from their outlines, in the SQL that all engines share.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "engines/api/target.h"

namespace trailspan {

struct NewTable {
  TableName name{};  // on the target
  Outline outline{};
};

struct Creation {
  std::map<std::size_t, std::string> failures{};  // by the table's place; the others were created
  std::vector<std::string> omitted{};             // a line for each thing that was not carried over
};

// In the target's open transaction.
Creation create_tables(Target& target, std::span<const NewTable> tables);

}  // namespace trailspan
