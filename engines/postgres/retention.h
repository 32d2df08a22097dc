// How much log the server keeps, and what for.
#pragma once

#include "engines/api/source_setup.h"
#include "engines/postgres/connection.h"

namespace trailspan::postgres {

Retention read_retention(Connection& connection, const CaptureName& capture);

}  // namespace trailspan::postgres
