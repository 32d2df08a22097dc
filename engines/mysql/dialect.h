#pragma once

#include "engines/api/dialect.h"
#include "engines/mysql/connection.h"

namespace trailspan::mysql {

// It uses the connection.
Dialect make_dialect(Connection& connection);

}  // namespace trailspan::mysql
