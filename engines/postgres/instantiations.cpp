#include "engines/postgres/instantiations.h"

namespace trailspan::postgres {

std::vector<Instantiation> read_instantiations(Connection& connection, const std::string& owner) {
  const Result rows = connection.execute(
      "SELECT source_schema, source_table, csn, encode(state, 'hex'), encode(rebuild, 'hex') FROM "
      "trailspan.instantiations WHERE owner = $1",
      {owner});
  std::vector<Instantiation> found;
  found.reserve(static_cast<std::size_t>(rows.rows()));
  for (int row = 0; row < rows.rows(); ++row)
    found.push_back({{rows.text(row, 0), rows.text(row, 1)},
                     rows.text(row, 2),
                     from_hex(rows.text(row, 3)),
                     decode_texts(from_hex(rows.text(row, 4)))});
  return found;
}

void write_instantiation(Connection& connection, const std::string& owner,
                         const Instantiation& instantiation) {
  const auto& [source, csn, state, rebuild] = instantiation;
  if (csn.empty() && state.empty()) {
    connection.execute(
        "DELETE FROM trailspan.instantiations WHERE (owner, source_schema, source_table) = ($1, "
        "$2, $3)",
        {owner, source.schema, source.name});
    return;
  }
  connection.execute_often(
      "INSERT INTO trailspan.instantiations VALUES ($1, $2, $3, $4, decode($5, 'hex'), decode($6, "
      "'hex')) ON CONFLICT (owner, source_schema, source_table) DO UPDATE SET (csn, state, "
      "rebuild) = (excluded.csn, excluded.state, excluded.rebuild)",
      {owner, source.schema, source.name, csn, to_hex(state), to_hex(encode_texts(rebuild))});
}

}  // namespace trailspan::postgres
