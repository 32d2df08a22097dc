// A set's values, in the forms that its statement takes.
#pragma once

#include <string>
#include <vector>

#include "engines/postgres/statements.h"

namespace trailspan::postgres {

// Each throws a Rejection for a value that is plainly unfit. Parameters are in binary format.
std::vector<std::string> encode_parameters(const Statement& statement, const RowSet& set);

// COPY is the fastest way in, but it cannot share a round trip.
bool is_worth_copying(const RowSet& set);

// COPY's data, a piece at a time, so that the server reads one while we encode the next.
class CopyEncoder {
 public:
  CopyEncoder(const Statement& statement, const RowSet& set) : statement_{statement}, set_{set} {}

  // Valid until the next call; empty after the last.
  std::string_view next();

 private:
  const Statement& statement_;
  const RowSet& set_;
  std::size_t row_ = 0;
  std::string piece_;
};

// The server does not say which column it could not read a value for, so this tries those of the
// set's first row one by one. Empty if none is at fault. It may leave the transaction aborted.
std::string find_unfit_column(Connection& connection, const Statement& statement,
                              const RowSet& set);

}  // namespace trailspan::postgres
