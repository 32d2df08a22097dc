// A target's own tables. All databases of a server share them, so each row says whose it is.
#pragma once

#include <string>
#include <vector>

#include "engines/api/target.h"
#include "engines/mysql/connection.h"

namespace trailspan::mysql {

bool has_own_tables(Connection& connection);
// It would commit an open transaction.
void create_missing_tables(Connection& connection);

// See Target.
std::vector<Instantiation> read_instantiations(Connection& connection, const std::string& owner);
void write_instantiation(Connection& connection, const std::string& owner,
                         const Instantiation& instantiation);
std::vector<StoredDiscard> read_discards(Connection& connection, const std::string& owner,
                                         std::int64_t after);
void write_discard(Connection& connection, const std::string& owner, const StoredDiscard& discard);
std::uint64_t delete_discards(Connection& connection, const std::string& owner,
                              const DiscardFilter& filter);

}  // namespace trailspan::mysql
