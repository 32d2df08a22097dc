// Turns what a source tells of its DDL into records: the rows that ddl.sql writes or, where no
// event trigger could be installed, the columns that pgoutput announces.
#pragma once

#include <map>
#include <set>

#include "common/mapping/rules.h"
#include "common/model/record.h"
#include "engines/postgres/definition.h"

namespace boost::json {
class value;
}

namespace trailspan::postgres {

class DdlLog {
 public:
  DdlLog(Connection& control, Types& types, const mapping::Rules& rules);

  // For a row of trailspan.ddl. The gaps come even if DDL is not replicated.
  std::vector<Record> read(std::string_view changes);
  // For the first row of a table since it was announced, in the transaction with that id.
  // `defined` is what trailspan.definitions has said of it so far.
  std::vector<Record> before_rows(Oid relation, const Table& table, const Definition& defined,
                                  std::uint32_t transaction);

 private:
  std::vector<Record> read_changes(const boost::json::value& all);
  std::vector<Record> read_creation(Oid relation, std::uint32_t transaction);
  std::vector<Record> observe(const Table& table, const Definition& defined);

  Connection& control_;
  Types& types_;
  const mapping::Rules& rules_;
  bool has_hook_;
  std::set<std::string> read_early_;
  std::map<TableName, const Table*> observed_;
};

}  // namespace trailspan::postgres
