// Says what has happened to a table, from its definitions before and after.
#pragma once

#include "common/model/ddl.h"
#include "engines/mysql/definition.h"
#include "engines/mysql/statement.h"

namespace trailspan::mysql {

std::string create_statement(const TableName& name, std::string_view body);

DdlObject created(const Definition& table, std::string_view body);
DdlObject dropped(const Definition& table);
DdlObject renamed(const Definition& before, const Definition& after, std::string_view body);
// Unless it was strict, the statement may have changed any value that did not fit.
DdlObject altered(const Definition& before, const Definition& after, const Alteration& alteration,
                  bool was_strict);

}  // namespace trailspan::mysql
