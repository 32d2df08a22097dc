// Outlines of PostgreSQL's tables, and the types that stand for other engines' columns.
#pragma once

#include "engines/api/target.h"
#include "engines/postgres/connection.h"

namespace trailspan::postgres {

// `table` is a snapshot's, whose id is its OID.
Outline read_outline(Connection& connection, const Table& table);

// Usable for as long as the connection.
Dialect make_dialect(Connection& connection, bool advances_sequences);

}  // namespace trailspan::postgres
