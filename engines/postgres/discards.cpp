#include "engines/postgres/discards.h"

#include <fmt/core.h>

namespace trailspan::postgres {

std::vector<StoredDiscard> read_discards(Connection& connection, const std::string& owner,
                                         std::int64_t after) {
  const Result rows = connection.execute(
      "SELECT number, source_table, target_table, row_key, csn, error, encode(change, 'hex') FROM "
      "trailspan.discards WHERE owner = $1 AND number > $2 ORDER BY number LIMIT 100",
      {owner, std::to_string(after)});
  std::vector<StoredDiscard> found;
  found.reserve(static_cast<std::size_t>(rows.rows()));
  for (int row = 0; row < rows.rows(); ++row) {
    found.push_back({rows.integer(row, 0), rows.text(row, 1), rows.text(row, 2),
                     rows.integer(row, 3), rows.text(row, 4), rows.text(row, 5),
                     from_hex(rows.text(row, 6))});
  }
  return found;
}

void write_discard(Connection& connection, const std::string& owner, const StoredDiscard& discard) {
  // A message may quote a value that is not valid text, which may be just why it was rejected.
  connection.execute_often(
      "INSERT INTO trailspan.discards (owner, source_table, target_table, row_key, csn, error, "
      "change) VALUES ($1, $2, $3, $4, $5, encode(decode($6, 'hex'), 'escape'), decode($7, 'hex'))",
      {owner, discard.source, discard.target, std::to_string(discard.key), discard.csn,
       to_hex(discard.error), to_hex(discard.change)});
}

std::uint64_t delete_discards(Connection& connection, const std::string& owner,
                              const DiscardFilter& filter) {
  std::vector<std::string> values;
  const std::string condition = filter.condition(owner, [&](const std::string& value) {
    values.push_back(value);
    return fmt::format("${}", values.size());
  });
  return connection.execute("DELETE FROM trailspan.discards WHERE " + condition, values).affected();
}

}  // namespace trailspan::postgres
