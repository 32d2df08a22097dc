// Changes the names in SQL that the server itself has written, with only pg_catalog on its search
// path. Every object there is named with its schema, so no grammar is needed to find them.
#pragma once

#include "engines/api/dialect.h"

namespace trailspan::postgres {

// A function's body is a text, and stays as it is.
std::string translate_names(std::string_view sql, const NameMap& map);

}  // namespace trailspan::postgres
