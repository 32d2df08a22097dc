#include "engines/postgres/coverage.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/log.h"
#include "engines/postgres/position.h"

namespace trailspan::postgres {
namespace {

constexpr const char* kPublicationsAreWhole = R"(
  SELECT count(*) = 2 FROM pg_publication
  WHERE pubinsert AND pubtruncate AND NOT pubviaroot
    AND (pubname = 'trailspan_new_tables'
         OR pubname = 'trailspan_tables' AND pubupdate AND pubdelete))";

// The first replicat publishes a table that is yet to come.
constexpr const char* kKnowsReplicats = R"(
  SELECT checkpoints IS NULL OR trailspan.is_listed(checkpoints)
  FROM to_regclass('trailspan.checkpoints') AS checkpoints)";

// A table that was dropped counts, since its last changes may still be in the log.
constexpr const char* kKnownNames = R"(
  SELECT nspname::text, coalesce(relname::text, ''), coalesce(relpersistence = 'u', false)
  FROM pg_namespace n LEFT JOIN pg_class ON relnamespace = n.oid AND relkind IN ('r', 'p')
  UNION
  SELECT name ->> 0, name ->> 1, false
  FROM trailspan.definitions, LATERAL (SELECT definition::jsonb -> 'name') AS d (name))";

}  // namespace

void check_coverage(Connection& connection, const mapping::Rules& rules) {
  if (!connection.execute(kPublicationsAreWhole).flag()) {
    throw broken_history(connection,
                         "the publication trailspan_tables or trailspan_new_tables was dropped or "
                         "altered");
  }
  if (!rules.replicated.takes_all() && !connection.execute(kKnowsReplicats).flag()) {
    throw Error{
        {.failed = fmt::format("cannot leave out what replicats write to {}", connection.name()),
         .cause = "their table trailspan.checkpoints is not being logged",
         .remedy = "Run REGISTER EXTRACT as a user who owns that table, or take their changes "
                   "too with GETREPLICATES."}};
  }
  const Result rows = connection.execute("SELECT * FROM trailspan.unlogged_tables()");
  for (int row = 0; row < rows.rows(); ++row) {
    const TableName table{rows.text(row, 0), rows.text(row, 1)};
    std::optional<TableName> root;
    if (rows.flag(row, 2)) root = {rows.text(row, 3), rows.text(row, 4)};
    if (!rules.taken_as(table, root)) continue;
    throw Error{
        {.failed = fmt::format("cannot capture table {} from {}", table.text(), connection.name()),
         .cause = "its changes are not being logged",
         .remedy = fmt::format("Run ADD TRANDATA {}, and copy the rows that it holds to the "
                               "target; or leave it out with TABLEEXCLUDE.",
                               table.text())}};
  }
}

void check_rules(Connection& connection, const mapping::Rules& rules) {
  const Result rows = connection.execute(kKnownNames);
  std::vector<TableName> names;
  for (int row = 0; row < rows.rows(); ++row) {
    const TableName& name = names.emplace_back(TableName{rows.text(row, 0), rows.text(row, 1)});
    if (!rows.flag(row, 2) || !rules.selects(name)) continue;
    const Error unlogged{{.failed = fmt::format("table {} cannot be captured", name.text()),
                          .cause = "it is UNLOGGED",
                          .remedy = "Run ALTER TABLE ... SET LOGGED, or add a TABLEEXCLUDE."}};
    if (!rules.matching(name).front()->source.is_wildcard()) throw Error{unlogged};
    log::warning(log::Event::capture, unlogged.what());
  }
  for (const mapping::Rule& rule : rules.included) {
    const mapping::TablePattern& wanted = rule.source;
    // A wildcard may rightly match nothing yet, but its schema has to be there.
    const auto is_meant = [&](const TableName& name) {
      return wanted.table.is_wildcard() ? wanted.schema.matches(name.schema) : wanted.matches(name);
    };
    if (wanted.schema.is_wildcard() || std::ranges::any_of(names, is_meant)) continue;
    Error error{{.failed = fmt::format("cannot capture {}", wanted.spelling()),
                 .cause = fmt::format("{} has no such {}", connection.name(),
                                      wanted.table.is_wildcard() ? "schema" : "table"),
                 .remedy = "Correct the name, or create it."}};
    error.add_context(rule.place);
    throw Error{error};
  }
}

}  // namespace trailspan::postgres
