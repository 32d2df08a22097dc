// Outlines of PostgreSQL's tables, from the facts that outline.sql gives.
#pragma once

#include <boost/json/fwd.hpp>

#include "engines/api/outline.h"
#include "engines/postgres/types.h"

namespace trailspan::postgres {

extern const char* const kOutlineSql;

Outline make_outline(Types& types, const TableName& name, const boost::json::array& facts);

// `table` is a snapshot's, whose id is its OID.
Outline read_outline(Connection& connection, Types& types, const Table& table);

}  // namespace trailspan::postgres
