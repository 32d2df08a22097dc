// The rows of trailspan.instantiations. Each call runs inside the caller's transaction.
#pragma once

#include "engines/api/target.h"
#include "engines/postgres/connection.h"

namespace trailspan::postgres {

std::vector<Instantiation> read_instantiations(Connection& connection, const std::string& owner);
void write_instantiation(Connection& connection, const std::string& owner,
                         const Instantiation& instantiation);

}  // namespace trailspan::postgres
