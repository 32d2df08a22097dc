// PostgreSQL's way of spelling DDL, and the types that stand for other engines' columns.
#pragma once

#include "engines/api/dialect.h"
#include "engines/postgres/connection.h"

namespace trailspan::postgres {

// Usable for as long as the connection.
Dialect make_dialect(Connection& connection, bool advances_sequences);

}  // namespace trailspan::postgres
