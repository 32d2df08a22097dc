#include "engines/mysql/schema_copy.h"

#include <fmt/format.h>

#include "engines/mysql/definition.h"
#include "engines/mysql/table_change.h"

namespace trailspan::mysql {
namespace {

constexpr const char* kOtherObjects = R"(
  SELECT 'view', table_name FROM information_schema.views WHERE table_schema = database()
  UNION ALL SELECT 'sequence', table_name FROM information_schema.tables
    WHERE table_schema = database() AND table_type = 'SEQUENCE'
  UNION ALL SELECT 'trigger', trigger_name FROM information_schema.triggers
    WHERE trigger_schema = database() AND trigger_name NOT LIKE 'trailspan%'
  UNION ALL SELECT 'routine', routine_name FROM information_schema.routines
    WHERE routine_schema = database()
  UNION ALL SELECT 'event', event_name FROM information_schema.events
    WHERE event_schema = database())";

}  // namespace

SchemaCopy plan_schema_copy(const SchemaRequest& request) {
  Connection source{request.source};
  const std::string database = Url::parse(request.target).database;
  SchemaCopy copy;
  for (const TableName& table : request.missing) {
    if (const auto body = read_table_body(source, table))
      copy.statements.push_back(create_statement({database, table.name}, *body));
  }
  for (const auto& row : source.execute(kOtherObjects).rows)
    copy.omitted.push_back(fmt::format("{} {}", row[0], row[1]));
  return copy;
}

}  // namespace trailspan::mysql
