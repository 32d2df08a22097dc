// A set's values, in the forms that its statement takes.
#pragma once

#include <string>
#include <vector>

#include "engines/postgres/statements.h"

namespace trailspan::postgres {

// In binary format.
std::vector<std::string> encode_parameters(const Statement& statement, const RowSet& set);
std::string encode_copy_data(const CopyStatement& copy, const RowSet& set);

}  // namespace trailspan::postgres
