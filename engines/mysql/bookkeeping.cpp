#include "engines/mysql/bookkeeping.h"

#include <fmt/format.h>

#include "engines/mysql/notes.h"

namespace trailspan::mysql {
namespace {

constexpr const char* kInstantiations = R"((
  db varbinary(255), owner varbinary(255), source_schema varbinary(1000), source_table varbinary(1000),
  csn blob NOT NULL, state longblob NOT NULL, rebuild longblob NOT NULL,
  PRIMARY KEY (db, owner, source_schema, source_table)) ENGINE = InnoDB ROW_FORMAT = DYNAMIC)";

constexpr const char* kDiscards = R"((
  number bigint AUTO_INCREMENT PRIMARY KEY, db varbinary(255) NOT NULL, owner varbinary(255) NOT NULL,
  source_table blob NOT NULL, target_table blob NOT NULL, row_key bigint NOT NULL, csn blob NOT NULL,
  error longblob NOT NULL, content longblob NOT NULL, KEY (row_key)) ENGINE = InnoDB)";

constexpr const char* kCheckpoints = R"((
  db varbinary(255), group_name varchar(64) CHARACTER SET ascii, trail bigint unsigned,
  format smallint NOT NULL, epoch bigint NOT NULL, seqno bigint NOT NULL, rba bigint NOT NULL,
  checksum bigint unsigned NOT NULL, csn varchar(255) CHARACTER SET ascii NOT NULL,
  updated datetime NOT NULL, ddl longblob NOT NULL,
  PRIMARY KEY (db, group_name, trail)) ENGINE = InnoDB)";

std::string owned_by(const std::string& owner) {
  return "db = database() AND owner = " + quote_bytes(owner);
}

}  // namespace

bool has_own_tables(Connection& connection) { return has_own_table(connection, "checkpoints"); }

void create_missing_tables(Connection& connection) {
  if (has_own_tables(connection)) return;
  create_own_table(connection, kNotesTable.name, kNotesBody);
  create_own_table(connection, "instantiations", kInstantiations);
  create_own_table(connection, "discards", kDiscards);
  create_own_table(connection, "checkpoints", kCheckpoints);
}

std::vector<Instantiation> read_instantiations(Connection& connection, const std::string& owner) {
  std::vector<Instantiation> found;
  if (!has_own_tables(connection)) return found;
  for (const auto& row :
       connection
           .execute("SELECT source_schema, source_table, csn, state, rebuild FROM "
                    "trailspan.instantiations WHERE " +
                    owned_by(owner))
           .rows)
    found.push_back({{row[0], row[1]}, row[2], row[3], decode_texts(row[4])});
  return found;
}

void write_instantiation(Connection& connection, const std::string& owner,
                         const Instantiation& instantiation) {
  const auto& [source, csn, state, rebuild] = instantiation;
  if (csn.empty() && state.empty()) {
    connection.execute(
        fmt::format("DELETE FROM trailspan.instantiations WHERE {} AND source_schema = {} AND "
                    "source_table = {}",
                    owned_by(owner), quote_bytes(source.schema), quote_bytes(source.name)));
    return;
  }
  connection.execute(fmt::format(
      "REPLACE INTO trailspan.instantiations VALUES (database(), {}, {}, {}, {}, {}, {})",
      quote_bytes(owner), quote_bytes(source.schema), quote_bytes(source.name), quote_bytes(csn),
      quote_bytes(state), quote_bytes(encode_texts(rebuild))));
}

std::vector<StoredDiscard> read_discards(Connection& connection, const std::string& owner,
                                         std::int64_t after) {
  std::vector<StoredDiscard> found;
  if (!has_own_tables(connection)) return found;
  const Result rows = connection.execute(
      fmt::format("SELECT number, source_table, target_table, row_key, csn, error, content FROM "
                  "trailspan.discards WHERE {} AND number > {} ORDER BY number LIMIT 100",
                  owned_by(owner), after));
  for (const auto& row : rows.rows)
    found.push_back(
        {std::stoll(row[0]), row[1], row[2], std::stoll(row[3]), row[4], row[5], row[6]});
  return found;
}

void write_discard(Connection& connection, const std::string& owner, const StoredDiscard& discard) {
  connection.execute(fmt::format(
      "INSERT INTO trailspan.discards VALUES (NULL, database(), {}, {}, {}, {}, {}, {}, {})",
      quote_bytes(owner), quote_bytes(discard.source), quote_bytes(discard.target), discard.key,
      quote_bytes(discard.csn), quote_bytes(discard.error), quote_bytes(discard.change)));
}

std::uint64_t delete_discards(Connection& connection, const std::string& owner,
                              const DiscardFilter& filter) {
  return connection
      .execute("DELETE FROM trailspan.discards WHERE db = database() AND " +
               filter.condition(owner, quote_bytes))
      .matched;
}

}  // namespace trailspan::mysql
