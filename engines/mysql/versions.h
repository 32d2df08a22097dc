// What a two-way site keeps for each table with a primary key: a table that says when each row was
// last written, and the triggers that fill it.
//
// Both follow DDL only a moment later. A trigger that no longer fits its table gives way, so the
// application's write goes through, and is replicated without a version.
#pragma once

#include <optional>
#include <string>

#include "engines/api/source.h"
#include "engines/mysql/definition.h"

namespace trailspan::mysql {

TableName versions_of(const TableName& table);
// As SHOW CREATE TABLE would give it. Empty if the table can have no versions.
std::string versions_body(const Definition& table);

// Makes the database a site. Can be repeated, and must be after DDL.
void keep_versions(const DatabaseAddress& address, const CaptureName& capture,
                   const mapping::Rules& tables);
void drop_versions(const DatabaseAddress& address, const CaptureName& capture);
void require_no_cascade(const Definition& table);
void require_own_numbers(Connection& connection, int site);

// For a target; see Target. The first makes the table, if the site's extract has yet to.
std::optional<TableName> find_versions(Connection& connection, const Definition& table);
void pass_version(Connection& connection, Version version);
void forget_versions(Connection& connection, Version before);

}  // namespace trailspan::mysql
