// Finds a place in the binlog from before an extract was registered.
#pragma once

#include <optional>

#include "common/trail/moment.h"
#include "engines/mysql/position.h"

namespace trailspan::mysql {

// The start of the first transaction at or after the moment, or `now` if there is none. Nothing if
// that has been purged, or if DDL has changed the database's tables since, for we know only how
// they are defined now.
std::optional<Position> find_past(Connection& connection, const CaptureName& capture,
                                  const Position& now, const trail::Moment& moment);

}  // namespace trailspan::mysql
