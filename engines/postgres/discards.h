// The rows of trailspan.discards.
#pragma once

#include "engines/api/target.h"
#include "engines/postgres/connection.h"

namespace trailspan::postgres {

// See Target.
std::vector<StoredDiscard> read_discards(Connection& connection, const std::string& owner,
                                         std::int64_t after);
void write_discard(Connection& connection, const std::string& owner, const StoredDiscard& discard);
std::uint64_t delete_discards(Connection& connection, const std::string& owner,
                              const DiscardFilter& filter);

}  // namespace trailspan::postgres
