// Carries a position from one server's binlog to that of another, which replicates the same
// transactions.
//
// The other numbers its files as it likes, and CSNs must still ascend. So each server may have a
// shift, which every reader of its binlog adds to those numbers. It only ever grows.
#pragma once

#include "engines/mysql/position.h"

namespace trailspan::mysql {

// Fills in which transactions precede its place, and the server's shift.
void complete(Position& position, Connection& connection, const Path& folder);

// Where this server has the first transaction that `last` lacks. Throws unless it has all that
// `last` has, and still has all the others in its binlog.
Position fail_over(const Position& last, Connection& connection, const Path& folder);

std::uint64_t read_shift(Connection& connection);
// Has the CSNs from `place` on be later than that one. Returns the shift.
std::uint64_t shift_past(Connection& connection, const Place& place, std::string_view csn);

}  // namespace trailspan::mysql
